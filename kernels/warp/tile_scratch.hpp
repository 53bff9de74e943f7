// What one CPU thread holds of the tile that it is making. Small pixels leave most of it unused.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/warp/tile_map.hpp"

namespace fovea::warp {

struct alignas(64) TileScratch {
  static constexpr std::size_t kLargestPixelBytes = 12;
  static constexpr std::size_t kLargestPairBytes = 32;
  // Keeps the arrays from lying a multiple of a page apart, where loads would wait for stores.
  static constexpr std::size_t kStaggerBytes = 320;
  static constexpr std::size_t kWindowRowBytes = kLargestWindowSide * kLargestPixelBytes;

  template <std::size_t kBytes>
  using Bytes = std::array<std::uint8_t, kBytes + kStaggerBytes>;
  using Words = std::array<std::uint32_t, kTilePixels + kStaggerBytes / sizeof(std::uint32_t)>;

  Words offsets;
  // Floats from 0 to 1. For 8-bit samples, the first holds a byte for x and one for y instead.
  Words fractions_x;
  Words fractions_y;
  // For each output pixel, the two input pixels above its position and the two below.
  Bytes<kTilePixels * kLargestPairBytes> tops;
  Bytes<kTilePixels * kLargestPairBytes> bottoms;
  Bytes<kLargestWindowSide * kWindowRowBytes> window;  // Of a tile on the input's edge.
  std::array<std::uint32_t, kWindowRowBytes / sizeof(std::uint32_t)> fill;
};

}  // namespace fovea::warp
