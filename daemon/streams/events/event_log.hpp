#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/clock.hpp"

namespace fovea {

enum class EventKind : std::uint8_t { start, stop, outage, failure, change, reload, loss };

constexpr std::array<std::string_view, 7> kEventKindNames{"start",  "stop",   "outage", "failure",
                                                          "change", "reload", "loss"};

struct Event {
  EventKind kind = EventKind::change;
  std::string stream;  // Empty for the daemon itself.
  std::string text;
  std::string topic;       // Repeats have the same kind, stream and topic. Empty stands for `text`.
  std::string view_text;   // If set, the view role gets this in place of `text` and `was`.
  std::string was;         // Of a change: the value before the first of its repeats.
  std::string route;       // Of a change: how it was asked for.
  std::int64_t count = 1;  // How often it happened, or for a loss how many frames.

  // The log sets these. Times are on the wall clock, since the Unix epoch.
  std::int64_t id = 0;
  std::int64_t revision = 0;  // Of the log, when this last changed.
  std::int64_t first_ms = 0;
  std::int64_t last_ms = 0;
  std::int64_t duration_ms = 0;  // Of a condition, with all its repeats.
  bool is_ongoing = false;
};

struct EventList {
  std::vector<Event> events;  // In the order in which they began.
  std::int64_t since_ms = 0;  // No event after this time is missing.
  std::int64_t revision = 0;
  std::size_t total = 0;  // Of the log, which may hold more than were asked for.
  bool is_saved = false;
};

// What has happened lately, with repeats merged. When it is full, the stream and kind with the most
// events lose their oldest. Thread-safe. It allocates, so it is not for the frame path.
class EventLog {
 public:
  static constexpr std::size_t kMaxEvents = 2000;

  // Its texts lose any credentials, and are cut to a few lines.
  void add(Event event);
  // A condition, such as an outage, begins or goes on. Its count is added only if it begins.
  void hold(Event event);
  void end(EventKind kind, const std::string& stream, const std::string& topic);
  void end_all(const std::string& stream);

  // Puts an earlier run's events into a log that is still empty.
  void restore(EventList earlier);
  void set_saved(bool is_saved);

  EventList list(std::int64_t after_revision = 0) const;
  // It rises with each event that is not merged into another.
  std::int64_t last_id() const;

 private:
  using Key = std::tuple<std::string, EventKind, std::string>;
  struct Latest {
    std::int64_t id = 0;
    Clock::time_point time;
  };

  static std::int64_t now_ms();
  Event& put(Event event);
  Event* find_latest(const Key& key);
  void extend(const Key& key, bool goes_on);
  void drop_one();

  mutable std::mutex mutex_;
  std::map<std::int64_t, Event> events_;  // By id.
  std::map<Key, Latest> latest_;
  std::int64_t last_id_ = 0;
  std::int64_t revision_ = 0;
  std::int64_t since_ms_ = now_ms();
  bool is_saved_ = false;
};

// There is one for the process, as there is one log of messages.
EventLog& event_log();

}  // namespace fovea
