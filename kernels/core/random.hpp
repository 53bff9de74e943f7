#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace fovea {

// Seeded random numbers (SplitMix64) that are the same with any standard library, which those of
// <random>'s distributions are not. It is cheap to make one for each frame or each object.
class Random {
 public:
  // Each `purpose` and `index` gives an unrelated sequence from the same seed.
  explicit Random(std::uint64_t seed, std::uint64_t purpose = 0, std::uint64_t index = 0)
      : state_(mix(mix(mix(seed + kStep) + purpose) + index)) {}

  std::uint64_t bits() { return mix(state_ += kStep); }
  // In [0, end).
  std::uint64_t below(std::uint64_t end) { return bits() % end; }
  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double angle() { return 2 * std::numbers::pi * uniform(); }
  // Mean 0, standard deviation 1.
  double normal() {
    const double length = std::sqrt(-2 * std::log(uniform()));
    return length * std::cos(angle());
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  std::uint64_t state_;
};

}  // namespace fovea
