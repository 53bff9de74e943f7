#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "daemon/streams/events/event_file.hpp"

namespace fovea {

class Service;

// Turns the states and counters of a service's streams into events. It reads them on a thread of
// its own, so that the frame path does no work for it.
class EventWatch {
 public:
  // Make it before anything adds an event. The service must outlive it.
  explicit EventWatch(const Service& service);
  ~EventWatch();

  // Notes that the daemon stops, and saves the events. Call it before the streams stop.
  void stop();

 private:
  class StreamWatch;

  void poll();

  const Service& service_;
  std::optional<EventFile> file_;  // None without a state folder.
  std::map<std::string, std::unique_ptr<StreamWatch>> streams_;
  std::jthread thread_;
};

}  // namespace fovea
