#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>

#include "base/clock.hpp"
#include "daemon/sources/source.hpp"

namespace fovea {

// The media time of frame `index` at a constant rate.
std::int64_t frame_time_ns(std::uint64_t index, double frames_per_second);

// Paces a served source by its frames' times, and carries its stop signal. The source's thread
// waits; any thread may call the rest.
class Pacer {
 public:
  // A frame later than this restarts the schedule, so a stall is not followed by a burst. Shorter
  // delays are made up, so scheduling jitter causes no drift.
  static constexpr std::chrono::milliseconds kMaxCatchUp{50};

  // In a batch it never sleeps.
  explicit Pacer(SourceMode mode) : paced_(mode == SourceMode::served) {}

  // When wait_until() would return. It may lie in the past.
  Clock::time_point due_time(std::int64_t media_time_ns) const;
  // Sleeps until a frame is due; the first is due at once. False once stopped.
  [[nodiscard]] bool wait_until(std::int64_t media_time_ns) {
    return wait_until(media_time_ns, stop_token());
  }
  // The same, until `interrupt` in place of stop().
  [[nodiscard]] bool wait_until(std::int64_t media_time_ns, const std::stop_token& interrupt);
  // The next frame is due at once.
  void restart() { origin_.reset(); }
  void stop() { stop_.request_stop(); }
  bool stopped() const { return stop_.stop_requested(); }
  std::stop_token stop_token() const { return stop_.get_token(); }

 private:
  const bool paced_;
  std::stop_source stop_;
  std::optional<Clock::time_point> origin_;  // When media time 0 was due.
};

}  // namespace fovea
