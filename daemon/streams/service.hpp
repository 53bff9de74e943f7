#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "daemon/config/stream_settings.hpp"
#include "daemon/streams/host.hpp"

namespace fovea {

class HostedStream;
class Subscriber;

namespace v1 {
class StreamChanges;
}

// All the streams of one daemon. Any thread may call it. It must outlive any Server that uses it.
//
// Hold a stream only for the length of a call: a change waits for every holder before it frees one,
// so that no network thread ever frees a device's memory. A stream's SubscriberList may be kept.
class Service {
 public:
  using Streams = std::vector<std::shared_ptr<HostedStream>>;

  // Opens each stream's source and device, and starts it without waiting for a frame. One that
  // cannot start is logged and stays in the FAILED state with its reason; the others run. `devices`
  // must outlive the service.
  Service(const std::vector<StreamSettings>& streams, DeviceSet& devices,
          HostSettings settings = {});
  ~Service();

  // Stops the sources, finishes the frames on the devices and joins every thread.
  void stop();

  // Makes these the streams, in this order, and blocks until they are. Those that run and are not
  // `touched` are left alone, and so are those whose settings are the same, unless they have
  // failed. If it throws, nothing has changed.
  v1::StreamChanges change(const std::vector<StreamSettings>& wanted,
                           const std::set<std::string>& touched = {});
  // Starts a failed stream again with these settings, if it can now be opened.
  bool retry(const StreamSettings& wanted);
  // As they run, with what clients have done to their stages and sources.
  std::vector<StreamSettings> settings() const;

  // Makes it a member of every stream's subscribers, and of those to come.
  void join(Subscriber& subscriber);
  void leave(Subscriber& subscriber);

  // New each time the daemon starts.
  const std::string& session_id() const { return session_id_; }
  const Host& host() const { return host_; }
  Streams streams() const;
  // Throws UsageError with the nearest valid name.
  std::shared_ptr<HostedStream> find(std::string_view name) const;
  // One line for each stream that is unhealthy; empty when all is well.
  std::vector<std::string> problems() const;

 private:
  // What a change does about one of the streams that are wanted.
  struct Step {
    const StreamSettings* wanted = nullptr;     // Null if the old one is left alone.
    std::shared_ptr<HostedStream> old;          // Null for a new name.
    std::shared_ptr<HostedStream> replacement;  // Null if the old one goes on.
    bool has_new_stages = false;
    bool has_new_live_params = false;
  };

  Step plan(const StreamSettings& wanted, std::shared_ptr<HostedStream> old);
  v1::StreamChanges carry_out(std::vector<Step> steps);
  void retire(Streams streams);
  static void change_running(const std::vector<Step>& steps);
  void install(Streams streams);
  void tick_until(const std::stop_token& stop);

  const std::string session_id_;
  Host host_;

  std::mutex change_mutex_;   // Held throughout a change. It guards the next.
  Streams closing_;           // Stopped, and still waiting for a disk.
  mutable std::mutex mutex_;  // Guards the next two. It is never held for long.
  Streams streams_;
  std::set<Subscriber*> members_;
  std::jthread ticker_;
};

// Whether they differ only in their stages and their sources' live parameters.
bool can_change_while_running(StreamSettings from, const StreamSettings& to);

}  // namespace fovea
