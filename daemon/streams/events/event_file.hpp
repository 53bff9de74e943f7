#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <thread>

#include "daemon/streams/events/event_log.hpp"

namespace fovea {

// Keeps a log's events in a folder from one run to the next, on a thread of its own. A file that
// cannot be read or written becomes an event, and does not stop the daemon.
class EventFile {
 public:
  // Restores the events into `log`, which is empty and outlives it.
  EventFile(EventLog& log, const std::filesystem::path& folder);
  // Saves them once more.
  ~EventFile();

 private:
  void restore();
  void save_until(const std::stop_token& stop);
  void save();

  EventLog& log_;
  const std::filesystem::path path_;
  std::int64_t saved_revision_ = 0;
  std::jthread thread_;
};

}  // namespace fovea
