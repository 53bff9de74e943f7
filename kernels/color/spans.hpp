// The host's side of color.cl, whose kernels give each thread a span of pixels in a row.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/core/image.hpp"

namespace fovea {

constexpr int kSpanPixels = 8;
constexpr std::array<int, 2> kSpanThreads{32, 8};

inline std::array<int, 3> span_groups(int width, int rows) {
  return {divide_up(width, kSpanPixels * kSpanThreads[0]), divide_up(rows, kSpanThreads[1]), 1};
}

// An ImageLayout as a kernel argument.
struct GpuPlanes {
  explicit GpuPlanes(const ImageLayout& layout)
      : width(layout.spec.width), height(layout.spec.height) {
    for (int plane = 0; plane < kMaxPlanes; ++plane) {
      offset[plane] = static_cast<std::int32_t>(layout.offset[plane]);
      stride[plane] = static_cast<std::int32_t>(layout.stride[plane]);
    }
  }

  std::int32_t width;
  std::int32_t height;
  std::array<std::int32_t, kMaxPlanes> offset{};
  std::array<std::int32_t, kMaxPlanes> stride{};
};

}  // namespace fovea
