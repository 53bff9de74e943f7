#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>

#include "daemon/sources/source.hpp"

namespace fovea {

// The media time of frame `index` at a constant rate.
std::int64_t frame_time_ns(std::uint64_t index, double frames_per_second);

// Holds a served source to its frames' times, and carries its stop signal. The source's thread
// waits; any thread may call the rest.
class Pacer {
 public:
  // A frame later than this restarts the schedule, so a stall is not followed by a burst. Shorter
  // delays are made up, so scheduling jitter causes no drift.
  static constexpr std::chrono::milliseconds kLongestCatchUp{50};

  // In a batch it never sleeps.
  explicit Pacer(SourceMode mode) : paced_(mode == SourceMode::served) {}

  // Sleeps until a frame is due; the first is due at once. False once stopped.
  [[nodiscard]] bool wait_until(std::int64_t media_time_ns);
  void stop();
  bool stopped() const;

 private:
  const bool paced_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  bool stopped_ = false;
  std::optional<std::chrono::steady_clock::time_point> origin_;  // When media time 0 was due.
};

}  // namespace fovea
