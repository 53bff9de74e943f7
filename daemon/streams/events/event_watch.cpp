#include "daemon/streams/events/event_watch.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <new>
#include <utility>

#include "base/sleep.hpp"
#include "base/version.hpp"
#include "daemon/config/state_folder.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "daemon/streams/service.hpp"

namespace fovea {
namespace {

constexpr std::chrono::milliseconds kPollPeriod{500};
constexpr const char* kCameraTopic = "camera";
constexpr const char* kHealthTopic = "health";

}  // namespace

// One stream from its start to its end or restart.
class EventWatch::StreamWatch {
 public:
  explicit StreamWatch(const std::shared_ptr<HostedStream>& stream)
      : name_(stream->name()), stream_(stream) {}

  bool watches(const std::shared_ptr<HostedStream>& stream) const {
    return !stream_.owner_before(stream) && !stream.owner_before(stream_);
  }

  void poll(const HostedStream& stream) {
    const StreamStatus status = stream.monitor().status();
    note_start(stream, status);
    note_outage(status);
    note_health(stream, status);
    note_frames(stream, status);
    note_sinks(stream);
    if (status.state == v1::STREAM_STATE_ENDED && state_ != status.state) {
      event_log().add({EventKind::stop, name_, "Reached the end of its source"});
    }
    state_ = status.state;
  }

 private:
  // How far a counter has risen since the last poll.
  std::int64_t rise(const std::string& counter, std::uint64_t total) {
    const std::uint64_t before = std::exchange(totals_[counter], total);
    return total > before ? static_cast<std::int64_t>(total - before) : 0;
  }

  void note_loss(const std::string& topic, std::uint64_t total, std::string text) {
    if (const std::int64_t frames = rise(topic, total); frames > 0) {
      event_log().add({.kind = EventKind::loss,
                       .stream = name_,
                       .text = std::move(text),
                       .topic = topic,
                       .count = frames});
    }
  }

  void note_start(const HostedStream& stream, const StreamStatus& status) {
    const bool plays_again = state_ == v1::STREAM_STATE_ENDED && status.state != state_;
    if ((state_ && !plays_again) || status.state == v1::STREAM_STATE_FAILED) return;
    if (plays_again) return event_log().add({EventKind::start, name_, "Plays again after its end"});
    const char* verb = stream.restarts() > 0 ? "Restarted" : "Started";
    event_log().add(
        {EventKind::start, name_, fmt::format("{} with {}", verb, stream.source_spec().uri)});
  }

  // An outage that is over before the next poll shows only in the count.
  void note_outage(const StreamStatus& status) {
    const bool is_waiting = status.state == v1::STREAM_STATE_WAITING;
    const std::int64_t begun = rise("outages", status.outages);
    if (is_waiting) outage_text_ = "No frames from the camera: " + status.reason;
    if (!is_waiting || begun > 0) event_log().end(EventKind::outage, name_, kCameraTopic);
    if (!is_waiting && begun == 0) return;
    Event event{EventKind::outage, name_, outage_text_, kCameraTopic};
    if (begun > 0) event.count = begun;
    is_waiting ? event_log().hold(std::move(event)) : event_log().add(std::move(event));
  }

  // Besides a failure, this covers a stuck frame, a failing device and a silent source.
  void note_health(const HostedStream& stream, const StreamStatus& status) {
    if (status.state == v1::STREAM_STATE_FAILED) {
      return event_log().hold({EventKind::failure, name_, "Failed: " + status.reason});
    }
    const std::optional<std::string> problem = stream.monitor().problem();
    // The state may have changed since `status` was read.
    const v1::StreamState state = stream.monitor().status().state;
    if (problem && state == status.state && state != v1::STREAM_STATE_WAITING) {
      event_log().hold({EventKind::failure, name_, *problem, kHealthTopic});
    } else {
      event_log().end(EventKind::failure, name_, kHealthTopic);
    }
  }

  void note_frames(const HostedStream& stream, const StreamStatus& status) {
    const FrameTotals totals = stream.totals();
    note_loss("dropped", totals.dropped_queue_full,
              "Dropped frames that came faster than they were processed");
    note_loss("failed", totals.failed_at_source + totals.failed_in_pipeline,
              status.reason.empty() ? "Frames failed" : "Frames failed: " + status.reason);
    const Truncations& truncations = stream.sinks().truncations();
    note_loss("truncated", truncations.frames(), "Rows were left out: " + truncations.warning());
  }

  void note_sinks(const HostedStream& stream) {
    for (const SinkSet::Report& sink : stream.sinks().reports()) {
      const std::string topic = "sink " + sink.name;
      note_loss(topic, sink.status.lost(), fmt::format("The sink {} lost frames", sink.name));
      if (sink.status.problem.empty()) {
        event_log().end(EventKind::failure, name_, topic);
      } else {
        event_log().hold({EventKind::failure, name_,
                          fmt::format("The sink {} is failing: {}", sink.name, sink.status.problem),
                          topic});
      }
    }
  }

  const std::string name_;
  const std::weak_ptr<HostedStream> stream_;  // Never locked: it only tells a successor apart.
  std::optional<v1::StreamState> state_;
  std::map<std::string, std::uint64_t> totals_;
  std::string outage_text_ = "The camera was away for a moment";
};

EventWatch::EventWatch(const Service& service) : service_(service) {
  if (const auto folder = state_folder()) file_.emplace(event_log(), *folder);
  event_log().add({EventKind::start, "", fmt::format("The daemon started, version {}", version())});
  poll();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "fovea-events");
    while (sleep_for(kPollPeriod, stop)) poll();
  });
}

EventWatch::~EventWatch() { stop(); }

void EventWatch::stop() {
  if (!thread_.joinable()) return;
  thread_ = {};
  poll();
  event_log().add({EventKind::stop, "", "The daemon stopped"});
  file_.reset();
}

void EventWatch::poll() try {
  std::map<std::string, std::shared_ptr<HostedStream>> present;
  for (auto& stream : service_.streams()) present[stream->name()] = std::move(stream);
  std::erase_if(streams_, [&](const auto& entry) {
    const auto found = present.find(entry.first);
    if (found != present.end() && entry.second->watches(found->second)) return false;
    event_log().end_all(entry.first);
    if (found == present.end()) event_log().add({EventKind::stop, entry.first, "Stopped"});
    return true;
  });
  for (const auto& [name, stream] : present) {
    if (!streams_.contains(name)) streams_.emplace(name, std::make_unique<StreamWatch>(stream));
    streams_.at(name)->poll(*stream);
  }
} catch (const std::bad_alloc&) {
  return;  // The next poll makes up for it.
}

}  // namespace fovea
