// The `threshold` stage: each sample is replaced according to whether it exceeds a value.
#pragma once

#include <cstdint>

#include "kernels/core/stage.hpp"

namespace fovea {

enum class ThresholdMode : std::uint8_t { binary, binary_inverse, to_zero, truncate };

constexpr bool is_binary(ThresholdMode mode) {
  return mode == ThresholdMode::binary || mode == ThresholdMode::binary_inverse;
}

// What becomes of the samples on one side of the limit: (bits & keep) | set.
struct ThresholdSide {
  std::uint32_t keep = 0;
  std::uint32_t set = 0;
};

// Every mode in one form, so that kernels do not branch. threshold.cl declares the same structs.
struct ThresholdRule {
  float limit = 0;  // For integer samples, a whole number from -1 to their largest value.
  ThresholdSide above;
  ThresholdSide rest;
};

void threshold_on_cpu(const CpuRun& run, const ThresholdRule& rule);
Expected threshold_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
