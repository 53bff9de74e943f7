#include "daemon/streams/events/event_file.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/sleep.hpp"
#include "daemon/config/state_folder.hpp"
#include "daemon/streams/events/event_json.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

// New events are saved soon. Counts that keep rising are saved seldom, to spare a flash disk.
constexpr std::chrono::seconds kNewEventPeriod{2};
constexpr std::chrono::seconds kUpdatePeriod{60};
constexpr std::size_t kMaxFileBytes = std::size_t{32} << 20;
constexpr const char* kSavingTopic = "saving events";

bool has_stopped_cleanly(const EventList& list) {
  const auto last = std::find_if(list.events.rbegin(), list.events.rend(), [](const Event& event) {
    return event.stream.empty() &&
           (event.kind == EventKind::start || event.kind == EventKind::stop);
  });
  return last != list.events.rend() && last->kind == EventKind::stop;
}

// The file is written or touched every minute, so its time tells when the daemon last ran.
Event crash_event(const fs::path& path) {
  const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(path));
  const std::int64_t time_ms =
      std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
  return {.kind = EventKind::failure,
          .text = "The daemon crashed, was killed or lost power within a minute of this time",
          .first_ms = time_ms,
          .last_ms = time_ms};
}

Event file_failure(const char* summary, const std::exception& error) {
  return {.kind = EventKind::failure,
          .text = fmt::format("{}: {}", summary, error.what()),
          .topic = kSavingTopic,
          .view_text = summary};
}

}  // namespace

EventFile::EventFile(EventLog& log, const fs::path& folder)
    : log_(log), path_(folder / "events.json") {
  restore();
  log_.set_saved(true);
  thread_ = std::jthread([this](const std::stop_token& stop) { save_until(stop); });
}

EventFile::~EventFile() {
  thread_ = {};
  save();
}

void EventFile::restore() try {
  if (std::error_code missing; !fs::exists(path_, missing)) return;
  EventList earlier = parse_events_json(read_file_start(path_, kMaxFileBytes, path_.string()));
  if (!has_stopped_cleanly(earlier)) earlier.events.push_back(crash_event(path_));
  log_.restore(std::move(earlier));
} catch (const std::exception& error) {
  Event failure = file_failure("The earlier events cannot be read", error);
  failure.topic.clear();
  log_.add(std::move(failure));
}

void EventFile::save_until(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "fovea-history");
  std::int64_t saved_id = 0;
  Clock::time_point due;
  while (sleep_for(kNewEventPeriod, stop)) {
    if (log_.last_id() == saved_id && Clock::now() < due) continue;
    saved_id = log_.last_id();
    due = Clock::now() + kUpdatePeriod;
    save();
  }
}

void EventFile::save() try {
  const EventList list = log_.list();
  if (list.revision == saved_revision_) {
    fs::last_write_time(path_, fs::file_time_type::clock::now());
    return;
  }
  replace_private_file(path_, events_json(list));
  saved_revision_ = list.revision;
  log_.set_saved(true);
  log_.end(EventKind::failure, "", kSavingTopic);
} catch (const std::exception& error) {
  log_.set_saved(false);
  log_.hold(file_failure("Events cannot be saved", error));
}

}  // namespace fovea
