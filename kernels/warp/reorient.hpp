// The part of `warp` that only moves pixels: flips and quarter turns.
#pragma once

#include <cstdint>

#include "kernels/core/cpu_run.hpp"

namespace fovea::warp {

// reorient.cl declares the same struct.
struct Orientation {
  // The input's pixel that becomes the output's first.
  std::int32_t first_x = 0;
  std::int32_t first_y = 0;
  // 1 or -1: the directions in which the input is read from there.
  std::int32_t step_x = 1;
  std::int32_t step_y = 1;
  // 1 if the output's rows are the input's columns.
  std::int32_t transposes = 0;
};

// Of the tiles in which the CPU transposes.
constexpr int kTransposedSide = 64;

void reorient_on_cpu(const CpuRun& run, const Orientation& orientation);

}  // namespace fovea::warp
