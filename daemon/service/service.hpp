#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/service/settings.hpp"

namespace fovea {

class DeviceSet;
class ServedStream;
class TaskPool;

// All the streams of one daemon. Any thread may call it. It must outlive any Server that uses it.
class Service {
 public:
  // Starts each stream on a thread of its own and returns at once. A stream that cannot start is
  // logged and stays in the FAILED state with its reason; the others run. `devices` must outlive
  // the service.
  Service(std::vector<StreamSettings> streams, DeviceSet& devices);
  ~Service();

  // Stops the sources, finishes the frames on the devices and joins every thread.
  void stop();

  // New each time the daemon starts.
  const std::string& session_id() const { return session_id_; }
  const std::vector<std::unique_ptr<ServedStream>>& streams() const { return streams_; }
  // Throws UsageError with the nearest valid name.
  ServedStream& find(std::string_view name) const;
  // One line for each stream that has failed or whose frames are failing; empty when all is well.
  std::vector<std::string> problems() const;

 private:
  std::string session_id_;
  std::unique_ptr<TaskPool> encoders_;
  std::vector<std::unique_ptr<ServedStream>> streams_;
};

}  // namespace fovea
