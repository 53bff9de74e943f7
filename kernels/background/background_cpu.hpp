#pragma once

#include <array>
#include <cstddef>

#include "kernels/background/portable.hpp"
#include "kernels/core/cpu_run.hpp"

namespace fovea::background {

// The sizes of the model's buffers, in the order of a recording: the Scene, the cells, the
// outlines, the held patches and the levels. Each is a multiple of 64 bytes.
std::array<std::size_t, 5> model_bytes(const Settings& settings);
// Those of one frame: the Survey, the cells as they were, the patches' sums and their outliers.
std::array<std::size_t, 4> scratch_bytes(const Settings& settings);

// What a frame does besides making the mask.
struct Chores {
  bool resets = false;
  bool measures_outlines = false;
};

void run_on_cpu(const CpuRun& run, Settings settings, Chores chores);

}  // namespace fovea::background
