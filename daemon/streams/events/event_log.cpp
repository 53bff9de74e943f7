#include "daemon/streams/events/event_log.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "base/utf8.hpp"

namespace fovea {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kMaxTextBytes = 400;
// An event repeats another that came within this time.
constexpr milliseconds kRepeatGap = std::chrono::minutes(5);
constexpr milliseconds kChangeRepeatGap = std::chrono::seconds(30);
// Trouble that recurs all night is listed by the hour, to show when it was worst.
constexpr milliseconds kMaxMergedSpan = std::chrono::hours(1);

// A password is recognised only while its address is whole, so the cut comes last.
void clean(std::string& text) {
  text = public_text(text);
  if (text.size() > kMaxTextBytes) text = valid_utf8(text.substr(0, kMaxTextBytes)) + "…";
}

Event cleaned(Event event) {
  if (event.topic.empty()) event.topic = event.text;
  for (std::string* text : {&event.text, &event.topic, &event.view_text, &event.was}) clean(*text);
  return event;
}

bool repeats(const Event& event, const Event& earlier, std::int64_t time_ms) {
  const milliseconds gap = event.kind == EventKind::change ? kChangeRepeatGap : kRepeatGap;
  const bool is_recent = time_ms >= earlier.last_ms && time_ms - earlier.last_ms <= gap.count() &&
                         time_ms - earlier.first_ms <= kMaxMergedSpan.count();
  return earlier.is_ongoing || (is_recent && event.route == earlier.route);
}

}  // namespace

std::int64_t EventLog::now_ms() {
  return std::chrono::duration_cast<milliseconds>(std::chrono::nanoseconds(now_ns())).count();
}

void EventLog::add(Event event) {
  event = cleaned(std::move(event));
  const std::scoped_lock lock(mutex_);
  put(std::move(event));
}

void EventLog::hold(Event event) {
  event = cleaned(std::move(event));
  const Key key{event.stream, event.kind, event.topic};
  const std::scoped_lock lock(mutex_);
  if (Event* latest = find_latest(key); latest != nullptr && latest->is_ongoing) {
    latest->text = std::move(event.text);
    extend(key, true);
  } else {
    put(std::move(event)).is_ongoing = true;
  }
}

void EventLog::end(EventKind kind, const std::string& stream, const std::string& topic) {
  const std::scoped_lock lock(mutex_);
  extend({stream, kind, topic}, false);
}

void EventLog::end_all(const std::string& stream) {
  const std::scoped_lock lock(mutex_);
  for (auto at = latest_.lower_bound({stream, EventKind{}, ""});
       at != latest_.end() && std::get<0>(at->first) == stream; ++at) {
    extend(at->first, false);
  }
}

Event* EventLog::find_latest(const Key& key) {
  const auto found = latest_.find(key);
  return found != latest_.end() ? &events_.at(found->second.id) : nullptr;
}

Event& EventLog::put(Event event) {
  const Key key{event.stream, event.kind, event.topic};
  const std::int64_t time_ms = now_ms();
  Event* kept = find_latest(key);
  if (kept != nullptr && repeats(event, *kept, time_ms)) {
    kept->count += event.count;
    kept->text = std::move(event.text);
    if (!event.view_text.empty()) kept->view_text = std::move(event.view_text);
  } else {
    if (events_.size() >= kMaxEvents) drop_one();
    event.id = ++last_id_;
    event.first_ms = time_ms;
    kept = &(events_[last_id_] = std::move(event));
  }
  kept->last_ms = time_ms;
  kept->revision = ++revision_;
  latest_[key] = {kept->id, Clock::now()};
  return *kept;
}

// Adds the time since a condition was last seen to its length.
void EventLog::extend(const Key& key, bool goes_on) {
  Event* event = find_latest(key);
  if (event == nullptr || !event->is_ongoing) return;
  Clock::time_point& seen = latest_.at(key).time;
  const auto passed = std::chrono::duration_cast<milliseconds>(Clock::now() - seen);
  seen += passed;
  event->duration_ms += passed.count();
  event->last_ms = now_ms();
  event->is_ongoing = goes_on;
  event->revision = ++revision_;
}

void EventLog::drop_one() {
  std::map<std::pair<std::string_view, EventKind>, int> counts;
  for (const auto& [id, event] : events_) ++counts[{event.stream, event.kind}];
  const auto rank = [&](const auto& entry) {
    const Event& event = entry.second;
    return std::tuple(event.is_ongoing, -counts.at({event.stream, event.kind}), event.last_ms);
  };
  const auto dropped = std::ranges::min_element(events_, {}, rank);
  since_ms_ = std::max(since_ms_, dropped->second.last_ms);
  std::erase_if(latest_, [&](const auto& entry) { return entry.second.id == dropped->first; });
  events_.erase(dropped);
}

// Nothing is merged into these, so each run of the daemon has events of its own.
void EventLog::restore(EventList earlier) {
  const std::scoped_lock lock(mutex_);
  since_ms_ = earlier.since_ms;
  for (Event& event : earlier.events) {
    if (events_.size() >= kMaxEvents) drop_one();
    event.id = ++last_id_;
    event.revision = ++revision_;
    event.is_ongoing = false;
    events_[last_id_] = cleaned(std::move(event));
  }
}

void EventLog::set_saved(bool is_saved) {
  const std::scoped_lock lock(mutex_);
  is_saved_ = is_saved;
}

EventList EventLog::list(std::int64_t after_revision) const {
  const std::scoped_lock lock(mutex_);
  EventList list{{}, since_ms_, revision_, events_.size(), is_saved_};
  for (const auto& [id, event] : events_) {
    if (event.revision > after_revision) list.events.push_back(event);
  }
  return list;
}

std::int64_t EventLog::last_id() const {
  const std::scoped_lock lock(mutex_);
  return last_id_;
}

EventLog& event_log() {
  static EventLog log;
  return log;
}

}  // namespace fovea
