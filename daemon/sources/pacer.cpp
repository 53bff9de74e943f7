#include "daemon/sources/pacer.hpp"

#include <cmath>

namespace fovea {

std::int64_t frame_time_ns(std::uint64_t index, double frames_per_second) {
  constexpr double kNanosecondsPerSecond = 1e9;
  return std::llround(static_cast<double>(index) * kNanosecondsPerSecond / frames_per_second);
}

bool Pacer::wait_until(std::int64_t media_time_ns) {
  std::unique_lock lock(mutex_);
  if (!paced_) return !stopped_;

  const std::chrono::nanoseconds media_time(media_time_ns);
  const auto now = std::chrono::steady_clock::now();
  if (!origin_ || now - (*origin_ + media_time) > kLongestCatchUp) origin_ = now - media_time;
  return !wake_.wait_until(lock, *origin_ + media_time, [this] { return stopped_; });
}

void Pacer::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  wake_.notify_all();
}

bool Pacer::stopped() const {
  const std::scoped_lock lock(mutex_);
  return stopped_;
}

}  // namespace fovea
