// Where each pixel of a warp's output lies in its input, in a form that is small and cheap to read.
//
// A table of all positions would be several times the size of the image. So the output is cut into
// tiles, and in each a bicubic polynomial stands for the map, be it a rotation, a perspective or a
// lens. Only the tiles that none fits list their positions. Every back end evaluates the
// polynomials in the same steps, so all give the same bytes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/warp/warp_geometry.hpp"

namespace fovea::warp {

constexpr int kTileSide = 32;
constexpr int kTilePixels = kTileSide * kTileSide;
// A polynomial is used only if it is this close to the map, in pixels.
constexpr double kLargestFitError = 1e-3;
// Positions are fixed-point numbers with this many bits of fraction.
constexpr int kFittedBits = 24;
constexpr int kListedBits = 16;
// 8-bit samples are blended with this many of those bits.
constexpr int kByteWeightBits = 7;
// Fitted positions in a wider window would overflow.
constexpr int kLargestWindowSide = 120;

enum class TileKind : std::int32_t { outside, fitted, listed };

// resample.cl declares the same struct.
struct Tile {
  using Cubic = std::array<float, 4>;  // In the column's index, from the constant term up.

  // For x and then for y: a column's position in the top row, and its first, second and third
  // differences from row to row. They are rounded to integers, and then summed down the column.
  std::array<Cubic, 8> differences{};
  // The window: all pixels that a fitted tile reads. Positions count from its corner.
  std::int32_t left = 0;
  std::int32_t top = 0;
  std::int32_t width = 0;
  std::int32_t height = 0;
  TileKind kind = TileKind::outside;
  std::int32_t first_listed = 0;
  // On a GPU: the bytes from row to row in the local copy of the window, or 0 for no copy.
  std::int32_t pitch = 0;
  std::int32_t padding = 0;
};

struct FixedPoint {
  std::uint32_t x = 0;
  std::uint32_t y = 0;
};

// Kernels only drop bits of a position: what makes that round to the nearest is added here. With
// Interpolation::nearest, each position leads to the same pixel as the exact one does.
struct TileMap {
  int columns = 0;
  int rows = 0;
  std::vector<Tile> tiles;
  std::vector<FixedPoint> listed;  // kTilePixels for each listed tile, row by row.
};

TileMap make_tile_map(const Geometry& geometry, Interpolation interpolation);

using TilePositions = std::array<FixedPoint, kTilePixels>;
// Of a fitted tile, in the plainest way.
void evaluate(const Tile& tile, TilePositions& positions);

}  // namespace fovea::warp
