// The connected components of a mask, on each kind of device. cells.cl describes the method.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/cpu_run.hpp"
#include "kernels/core/gpu_recipe.hpp"
#include "kernels/gpu/prelude_host.hpp"

namespace fovea::blobs {

using dialect::uint, dialect::uint64;

// clang-format off
#include "kernels/blobs/cells.cl"
#include "kernels/blobs/moments.cl"
// clang-format on

// The table that column_sums() reads.
inline constexpr auto kColumnSums = [] {
  constexpr std::uint32_t kByteBits = 8;
  std::array<std::uint32_t, CELL_COLUMNS / kByteBits * BYTE_VALUES> table{};
  for (std::uint32_t entry = 0; entry < table.size(); ++entry) {
    for (std::uint32_t bit = 0; bit < kByteBits; ++bit) {
      if (((entry >> bit) & 1U) == 0) continue;
      const std::uint32_t column = entry / BYTE_VALUES * kByteBits + bit;
      table[entry] += (1U << COUNT_SHIFT) + (column << SUM_SHIFT) + column * column;
    }
  }
  return table;
}();

// No mask has more components.
inline int max_components(const ImageSpec& mask) {
  return divide_up(mask.width, 2) * divide_up(mask.height, 2);
}

// The components that pass the limits, in the order of their first segments. They are the items of
// each list in turn, and valid until the next frame.
struct Components {
  std::span<const std::span<const Moments>> lists;
  bool truncated = false;
};

CpuScratch components_scratch(const ImageSpec& mask);
Components find_components(const CpuRun& run, const Limits& limits);

// The same on a GPU, which sends back nothing but the rows.
class GpuComponents {
 public:
  GpuRecipe recipe(const GpuTarget& target, const Limits& limits);
  void start(GpuRun& run) const;
  Components collect(const GpuRun& run);

 private:
  BufferId summary_;
  BufferId rows_;
  std::span<const Moments> list_;
};

}  // namespace fovea::blobs
