#include "daemon/streams/playback.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "daemon/streams/held_frame.hpp"
#include "daemon/streams/source_adapter.hpp"

namespace fovea {
namespace {

// A faster file pauses at its next frame, which saves keeping each one.
constexpr double kMaxKeptFramesPerSecond = 10;
constexpr std::chrono::seconds kHeldPipelineTimeout{10};
// A time that is typed as it was shown, to the millisecond, finds its frame.
constexpr std::int64_t kMaxTimeRoundingNs = 500'000;
constexpr double kNanosecondsPerSecond = 1e9;

Playable* as_playable(Source& source) {
  auto* file = dynamic_cast<Playable*>(&source);
  return file != nullptr && file->can_seek() ? file : nullptr;
}

}  // namespace

Playback::Playback(Parts parts) : parts_(std::move(parts)), file_(as_playable(parts_.source)) {}

void Playback::run() {
  if (file_ == nullptr) return parts_.source.run(parts_.adapter);
  std::unique_lock lock(mutex_);
  while (!parts_.stop.stop_requested() && advance(lock)) continue;
}

// Returns false at the end of the file.
bool Playback::advance(std::unique_lock<std::mutex>& lock) {
  if (target_ && is_indexed_) return seek(lock);
  if (target_ || (is_paused_ && steps_ == 0 && !needs_frame_)) {
    stand_still(lock);
    return true;
  }
  if (!is_paused_) return play(lock);

  const bool is_step = steps_ > 0;
  if (is_step) {
    --steps_;
    sought_.reset();
  }
  needs_frame_ = false;
  is_moving_ = true;
  lock.unlock();
  parts_.pipeline.drain();
  const std::optional<FilePosition> at = file_->position();
  const bool goes_on = (!is_step && at && parts_.held.holds(at->frame_id)) || step();
  lock.lock();
  is_moving_ = !goes_on;
  return goes_on;
}

bool Playback::play(std::unique_lock<std::mutex>& lock) {
  interrupt_ = {};
  const std::stop_token interrupt = interrupt_.get_token();
  sought_.reset();
  lock.unlock();
  parts_.held.release();
  parts_.held.keep_all(parts_.source.traits().frames_per_second <= kMaxKeptFramesPerSecond);
  const bool goes_on = file_->play(parts_.adapter, interrupt);
  lock.lock();
  return goes_on;
}

bool Playback::step() {
  parts_.held.keep_all(true);
  const bool goes_on = file_->step(parts_.adapter);
  parts_.pipeline.drain();
  return goes_on;
}

bool Playback::seek(std::unique_lock<std::mutex>& lock) {
  const std::int64_t frame = frame_at(*std::exchange(target_, std::nullopt));
  if (times_ns_.empty()) return true;
  sought_ = frame;
  needs_frame_ = false;
  is_moving_ = true;
  lock.unlock();
  spdlog::debug("stream {} seeks to frame {}", parts_.stream, frame);
  parts_.pipeline.drain();
  file_->seek(frame);
  parts_.adapter.begin_run();
  const bool goes_on = step();
  lock.lock();
  is_moving_ = !goes_on;
  return goes_on;
}

void Playback::stand_still(std::unique_lock<std::mutex>& lock) {
  is_woken_ = false;
  lock.unlock();
  parts_.pipeline.drain();
  parts_.held.show(*parts_.pipeline.plan_info());
  parts_.held.release(kHeldPipelineTimeout);
  lock.lock();
  woken_.wait(lock, parts_.stop, [this] { return is_woken_; });
}

bool Playback::wait_at_end(bool has_failed, const std::function<void()>& report_end) {
  std::unique_lock lock(mutex_);
  has_failed_ = has_failed;
  is_moving_ = needs_frame_ = false;
  steps_ = 0;
  sought_.reset();
  if (has_failed) target_.reset();
  has_ended_ = !target_;
  if (has_ended_) is_paused_ = false;
  lock.unlock();
  report_end();
  lock.lock();
  while (has_ended_ && !parts_.stop.stop_requested()) stand_still(lock);
  return !parts_.stop.stop_requested();
}

void Playback::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  woken_.notify_all();
}

bool Playback::expects_frames() const {
  const std::scoped_lock lock(mutex_);
  return !is_paused_ && !target_ && !is_moving_ && !has_ended_;
}

void Playback::start_indexing() {
  if (indexer_.joinable()) return;
  indexer_ = std::jthread([this](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "fovea-index");
    std::vector<std::int64_t> times_ns;
    std::string failure = "it holds no frames";
    try {
      times_ns = file_->read_times(stop);
    } catch (const std::exception& error) {
      failure = message_of(error);
    }
    const std::scoped_lock lock(mutex_);
    times_ns_ = std::move(times_ns);
    if (times_ns_.empty()) index_failure_ = std::move(failure);
    is_indexed_ = is_woken_ = true;
    woken_.notify_all();
  });
}

std::string Playback::seek_refusal() const {
  if (has_failed_) return fmt::format("stream {} has failed", parts_.stream);
  if (!index_failure_.empty()) {
    return fmt::format("the file of stream {} cannot be indexed: {}", parts_.stream,
                       public_text(index_failure_));
  }
  for (const SinkSet::Report& sink : parts_.sinks.reports()) {
    if (!sink.status.active) continue;
    return fmt::format(
        "stream {} cannot seek or step back while its sink {} is writing, since frames would be "
        "repeated or missing there; stop or remove that sink first",
        parts_.stream, sink.name);
  }
  return {};
}

PlaybackStatus Playback::status() {
  const std::scoped_lock lock(mutex_);
  start_indexing();
  PlaybackStatus status{.is_paused = is_paused_,
                        .has_ended = has_ended_,
                        .is_busy = target_ || steps_ > 0 || needs_frame_ || is_moving_,
                        .sinks_have_ended = parts_.sinks.leaves_any_out(),
                        .position = file_->position(),
                        .seek_refusal = seek_refusal()};
  if (!times_ns_.empty()) {
    status.frames = times_ns_.size();
    status.last_time_ns = times_ns_.back();
  }
  return status;
}

// The frame that is on show at that time, within the file.
std::int64_t Playback::frame_at(const Target& target) const {
  const std::int64_t last = std::max<std::int64_t>(std::ssize(times_ns_) - 1, 0);
  std::int64_t first = 0;
  if (target.time_ns > 0 && last > 0) {
    const std::int64_t rounding_ns = std::min(kMaxTimeRoundingNs, times_ns_.back() / last / 2);
    const auto later = std::ranges::upper_bound(times_ns_, target.time_ns + rounding_ns);
    first = later - times_ns_.begin() - 1;
  }
  return std::clamp<std::int64_t>(first + target.frame, 0, last);
}

// None if the request needs no seek.
std::optional<Playback::Target> Playback::target_of(const PlaybackRequest& request) const {
  const bool knows_end = !times_ns_.empty();
  if (request.frame) {
    if (knows_end && *request.frame >= times_ns_.size()) {
      throw UsageError("frame is {}; allowed: 0 to {}", *request.frame, times_ns_.size() - 1);
    }
    return Target{.frame = static_cast<std::int64_t>(*request.frame)};
  }
  if (request.time_s) {
    const std::int64_t time_ns = std::llround(*request.time_s * kNanosecondsPerSecond);
    if (knows_end && time_ns > times_ns_.back() + kMaxTimeRoundingNs) {
      throw UsageError("time_s is {}; allowed: 0 to {:.3f}", *request.time_s,
                       static_cast<double>(times_ns_.back()) / kNanosecondsPerSecond);
    }
    return Target{.time_ns = time_ns};
  }
  if (!request.step) {
    return has_ended_ && request.paused == false ? std::optional(Target{}) : std::nullopt;
  }
  if (target_) return Target{target_->frame + *request.step, target_->time_ns};
  if (*request.step > 0) return std::nullopt;
  const auto shown = static_cast<std::int64_t>(file_->position().value_or(FilePosition{}).frame);
  return Target{.frame = sought_.value_or(shown) + steps_ + *request.step};
}

void Playback::request(const PlaybackRequest& request) {
  const std::scoped_lock lock(mutex_);
  if (has_failed_) throw Error("{}", seek_refusal());
  start_indexing();
  const std::optional<Target> target = target_of(request);
  if (!target && has_ended_) return;
  const bool pauses = request.paused.value_or(request.step || has_ended_ || is_paused_);
  if (target) {
    if (const std::string refusal = seek_refusal(); !refusal.empty()) throw Error("{}", refusal);
    target_ = target;
    steps_ = 0;
    has_ended_ = false;
  } else if (request.step) {
    steps_ = std::min(steps_ + *request.step, kMaxSteps);
  }
  if (!pauses) steps_ = 0;
  needs_frame_ = pauses && (needs_frame_ || !is_paused_);
  is_paused_ = pauses;
  if (target || pauses) interrupt_.request_stop();
  is_woken_ = true;
  woken_.notify_all();
}

}  // namespace fovea
