#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "daemon/service/settings.hpp"
#include "daemon/service/task_pool.hpp"

namespace fovea {

class DeviceSet;
class ServedStream;

// All the streams of one daemon. Any thread may call it. It must outlive any Server that uses it.
class Service {
 public:
  // Opens each stream's source and device, and starts it without waiting for a frame. One that
  // cannot start is logged and stays in the FAILED state with its reason; the others run. `devices`
  // must outlive the service.
  Service(std::vector<StreamSettings> streams, DeviceSet& devices);
  ~Service();

  // Stops the sources, finishes the frames on the devices and joins every thread.
  void stop();

  // New each time the daemon starts.
  const std::string& session_id() const { return session_id_; }
  const std::vector<std::unique_ptr<ServedStream>>& streams() const { return streams_; }
  // Throws UsageError with the nearest valid name.
  ServedStream& find(std::string_view name) const;
  // How long a network thread that has pushed a frame to this stream stays awake.
  std::chrono::microseconds answer_spin(const ServedStream& stream) const {
    return answer_spins_.at(&stream);
  }
  // One line for each stream that is unhealthy; empty when all is well.
  std::vector<std::string> problems() const;

 private:
  void tick_until(const std::stop_token& stop);

  std::string session_id_;
  TaskPool encoders_;
  std::vector<std::unique_ptr<ServedStream>> streams_;
  std::map<const ServedStream*, std::chrono::microseconds> answer_spins_;
  std::jthread ticker_;
};

}  // namespace fovea
