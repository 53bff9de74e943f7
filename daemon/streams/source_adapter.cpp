#include "daemon/streams/source_adapter.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include <algorithm>

#include "base/backoff.hpp"
#include "base/sleep.hpp"
#include "pipeline/memory_budget.hpp"

namespace fovea {
namespace {

// The attempts span longer than a device may fail before it counts as lost.
constexpr std::chrono::milliseconds kFirstRetryDelay{100};
constexpr std::chrono::milliseconds kLongestRetryDelay{3200};
constexpr int kMaxRetries = 6;
constexpr std::chrono::milliseconds kMarkerPollPeriod{2};
// A source is unhealthy after this long without a frame, or this many of its periods.
constexpr double kSilenceTimeoutS = 10;
constexpr double kSilenceTimeoutPeriods = 3;

// No two runs in a process share one, even if the clock is set back.
std::uint64_t new_run_id() {
  static std::mutex mutex;
  static std::uint64_t last = 0;
  const std::scoped_lock lock(mutex);
  return last = std::max<std::uint64_t>(last + 1, now_ns() / 1000);
}

bool is_refusal(const Error& error) {
  return dynamic_cast<const UsageError*>(&error) != nullptr ||
         dynamic_cast<const BudgetError*>(&error) != nullptr;
}

}  // namespace

template <typename Acquire>
Frame SourceAdapter::lease(const Acquire& acquire) {
  Backoff backoff(kFirstRetryDelay, kLongestRetryDelay);
  for (int retries = 0;; ++retries) {
    try {
      has_refused_ = false;
      return acquire();
    } catch (const Error& error) {
      has_refused_ = true;
      if (is_refusal(error)) throw;
      monitor_.set_up_failed();
      if (!options_.retries_set_up || retries == kMaxRetries) throw;
      if (retries == 0) {
        spdlog::warn("stream {} could not be set up, and tries again: {}", monitor_.stream(),
                     error.what());
      }
    }
    if (!sleep_for(backoff.next(), options_.stop)) return {};
  }
}

Frame SourceAdapter::acquire(const ImageSpec& spec) {
  return lease([&] { return stream_.acquire(spec); });
}

Frame SourceAdapter::acquire_on_device(const ImageSpec& spec) {
  return lease([&] { return stream_.acquire_on_device(spec); });
}

Frame SourceAdapter::acquire_shared(const ImageSpec& spec, std::uint64_t writer) {
  return lease([&] { return stream_.acquire_shared(spec, writer); });
}

Frame SourceAdapter::acquire_tick() {
  return lease([&] { return stream_.acquire_tick(); });
}

void SourceAdapter::report_online() {
  if (auto current = stream_.plan_info(); current != announced_plan_) {
    if (!announced_plan_) monitor_.source_delivers();
    announced_plan_ = std::move(current);
    options_.on_news();
  }
}

void SourceAdapter::submit(Frame frame) {
  report_online();
  if (!options_.keeps_run_ids || frame.info().run_id == 0) frame.info().run_id = run_id();
  const std::uint64_t run_before = std::exchange(last_frames_run_id_, frame.info().run_id);
  if (run_before != 0 && run_before != frame.info().run_id) reset_stages();
  sinks_.markers().frame_arrives(frame.info());
  if (frame.info().blank) sinks_.skip(frame.info(), Skip::blank, {});
  stream_.submit(std::move(frame));
}

// One slot is left to the stages.
int SourceAdapter::max_held_frames() const { return std::max(stream_.load().slots - 1, 1); }

void SourceAdapter::reset_stages() {
  stream_.reset_stages();
  report_gap({});
}

void SourceAdapter::report_gap(const recording::Gap& gap) {
  Sink* recorder = sinks_.recorder();
  if (recorder == nullptr) return;
  stream_.drain();
  recorder->recording_control()->add_gap(gap);
}

std::uint64_t SourceAdapter::run_id() {
  if (std::uint64_t none = 0; run_id_ == 0) run_id_.compare_exchange_strong(none, new_run_id());
  return run_id_;
}

void SourceAdapter::report_markers(FrameInfo frame) {
  // Before the first frame, the tables' columns are not known.
  if (last_frames_run_id_ == 0) return sinks_.markers().frame_arrives(frame);
  if (!options_.keeps_run_ids) frame.run_id = run_id();
  stream_.drain();
  sinks_.write_markers(std::move(frame), *stream_.plan_info());
}

void SourceAdapter::flush_markers(std::chrono::milliseconds timeout) {
  const Clock::time_point asked = Clock::now();
  MarkerQueue& markers = sinks_.markers();
  while (markers.has_added_before(asked) && Clock::now() < asked + timeout) {
    if (!sleep_for(kMarkerPollPeriod, options_.stop)) break;
  }
  const std::scoped_lock lock(flush_mutex_);
  FrameInfo frame{.id = markers.next_frame_id(), .markers = markers.take_added_before(asked)};
  if (frame.markers.empty()) return;
  frame.run_id = run_id();
  sinks_.write_markers(std::move(frame), *stream_.plan_info());
}

void SourceAdapter::report_loss(const FrameInfo& frame, std::string_view reason) {
  has_refused_ = false;
  monitor_.frame_failed(frame.sender != 0 ? Fault::sender : Fault::source, reason);
  FrameInfo lost = frame;
  sinks_.markers().frame_arrives(lost);
  sinks_.skip(lost, Skip::damaged, reason);
}

// To a camera's source, a frame that the stream refuses looks like any other broken connection.
void SourceAdapter::report_outage(std::string_view reason) {
  announced_plan_ = nullptr;
  const Wait wait = std::exchange(has_refused_, false) ? Wait::frames_refused : Wait::camera_away;
  if (monitor_.source_waits(wait, reason)) options_.on_news();
}

// A frame is counted as received before it can end, so the endings are read first.
FrameTotals SourceAdapter::totals() const {
  const StreamCounters counted = stream_.counters();
  const std::uint64_t dropped = source_drops_;
  const std::uint64_t lost = monitor_.status().lost_at_source;
  const std::uint64_t late = late_pushes_;
  const std::uint64_t received = is_pushed_ ? pushes_.load() : counted.submitted + dropped + lost;
  return {.received = received,
          .published = counted.published,
          .dropped_queue_full = counted.dropped_queue_full + dropped,
          .dropped_stopped = counted.dropped_stopped + late,
          .failed_at_source = lost,
          .failed_in_pipeline = counted.failed,
          .in_flight = received - counted.ended() - dropped - lost - late};
}

std::optional<Clock::duration> SourceAdapter::silence_timeout() const {
  const SourceTraits traits = source_.traits();
  // A frame that takes long is for the Supervisor to judge.
  if (traits.is_fed_by_programs || stream_.load().running_frames > 0) return std::nullopt;
  const bool has_begun = traits.live || stream_.counters().submitted > 0;
  const bool is_awaited = traits.waits_for_client ? sinks_.has_client() : sinks_.wants_frames();
  if (!has_begun && !is_awaited) return std::nullopt;
  const double rate = traits.frames_per_second.value_or(0);
  return std::chrono::duration_cast<Clock::duration>(Seconds(std::max(
      {kSilenceTimeoutS, rate > 0 ? kSilenceTimeoutPeriods / rate : 0, traits.timeout_s})));
}

void SourceAdapter::push(PushedFrame frame) {
  if (const auto status = monitor_.status(); status.state == v1::STREAM_STATE_FAILED) {
    throw Error("stream {} failed: {}", monitor_.stream(), status.reason);
  }
  if (!is_pushed_) {
    throw UsageError("stream {} takes no pushed frames; its source would have to be \"push:\"",
                     monitor_.stream());
  }
  frame.stream_is_idle = [this] {
    const StreamCounters counted = stream_.counters();
    return counted.submitted == counted.ended();
  };
  ++pushes_;
  std::vector<FrameInfo> overflow;
  try {
    overflow = source_.push(std::move(frame));
  } catch (const Error&) {
    ++late_pushes_;
    throw;
  }
  for (const FrameInfo& dropped : overflow) {
    ++source_drops_;
    sinks_.skip(dropped, Skip::dropped,
                "newer frames pushed it out of the queue; send fewer, or raise backlog_frames or "
                "backlog_mib");
  }
}

}  // namespace fovea
