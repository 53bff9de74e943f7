#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

namespace fovea::linking {

// The natural logarithm of a positive, normal number, to about 1e-4. It has no branch and no call.
inline float quick_log(float value) {
  constexpr int kMantissaBits = 23;
  constexpr auto kRootHalf = std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2);
  const auto bits = std::bit_cast<std::int32_t>(value);
  const std::int32_t exponent = (bits - kRootHalf) >> kMantissaBits;
  const auto near_one = std::bit_cast<float>(bits - (exponent << kMantissaBits));
  // The series of 2 artanh(s).
  const float s = (near_one - 1) / (near_one + 1);
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> + s * (2 + s * s * (2.0F / 3));
}

}  // namespace fovea::linking
