#include "daemon/sources/pacer.hpp"

#include <cmath>

#include "base/sleep.hpp"

namespace fovea {

std::int64_t frame_time_ns(std::uint64_t index, double frames_per_second) {
  constexpr double kNanosecondsPerSecond = 1e9;
  return std::llround(static_cast<double>(index) * kNanosecondsPerSecond / frames_per_second);
}

Clock::time_point Pacer::due_time(std::int64_t media_time_ns) const {
  return origin_ ? *origin_ + std::chrono::nanoseconds(media_time_ns) : Clock::time_point();
}

bool Pacer::wait_until(std::int64_t media_time_ns, const std::stop_token& interrupt) {
  if (!paced_) return !interrupt.stop_requested();
  const std::chrono::nanoseconds media_time(media_time_ns);
  const Clock::time_point now = Clock::now();
  if (!origin_ || now - (*origin_ + media_time) > kMaxCatchUp) origin_ = now - media_time;
  return sleep_until(*origin_ + media_time, interrupt);
}

}  // namespace fovea
