// The part of `warp` that reads between pixels.
#pragma once

#include <cstdint>

#include "kernels/core/cpu_run.hpp"
#include "kernels/warp/tile_map.hpp"

namespace fovea::warp {

// Added to a blend of 8-bit samples before its weights' bits are dropped. The CPU rounds twice.
constexpr int kByteRounding = (1 << (2 * kByteWeightBits - 1)) + (1 << (kByteWeightBits - 1));

struct Resampling {
  TileMap map;
  Interpolation interpolation = Interpolation::linear;
  std::uint32_t fill_word = 0;  // Four bytes of samples at the fill level.
};

CpuScratch resample_scratch();
void resample_on_cpu(const CpuRun& run, const Resampling& resampling);

}  // namespace fovea::warp
