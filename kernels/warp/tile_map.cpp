#include "kernels/warp/tile_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace fovea::warp {
namespace {

using Four = std::array<double, 4>;
using Grid = std::array<Four, 4>;  // By row, and then by column.

constexpr double kLastIndex = kTileSide - 1;
constexpr double kFittedOne = 1 << kFittedBits;
constexpr double kListedOne = 1 << kListedBits;
// More than a kernel's position can differ from the exact one, in pixels.
constexpr double kMargin = 4 * kLargestFitError;
// Listed positions count from here, where nothing of the input shows.
constexpr int kListedOrigin = -2;
// About where a cubic through four evenly spaced points strays most.
constexpr std::array<double, 3> kCheckedIndexes{4, kLastIndex / 2, kLastIndex - 4};

// The coefficients of the cubic through values at evenly spaced places from 0 to kLastIndex.
Four cubic_through(const Four& v) {
  constexpr double kStep = kLastIndex / 3;
  const double first = v[1] - v[0];
  const double second = v[2] - 2 * v[1] + v[0];
  const double third = v[3] - 3 * v[2] + 3 * v[1] - v[0];
  return {v[0], (first - second / 2 + third / 3) / kStep, (second - third) / (2 * kStep * kStep),
          third / (6 * kStep * kStep * kStep)};
}

// The Bezier control points of that cubic, between which all its values lie.
Four control_points(const Four& v) {
  return {v[0], (-5 * v[0] + 18 * v[1] - 9 * v[2] + 2 * v[3]) / 6,
          (2 * v[0] - 9 * v[1] + 18 * v[2] - 5 * v[3]) / 6, v[3]};
}

Grid along_both_axes(Grid grid, Four (*convert)(const Four&)) {
  for (Four& row : grid) row = convert(row);
  for (int x = 0; x < 4; ++x) {
    const Four column = convert({grid[0][x], grid[1][x], grid[2][x], grid[3][x]});
    for (int y = 0; y < 4; ++y) grid[y][x] = column[y];
  }
  return grid;
}

template <typename T>
T cubic_at(const std::array<T, 4>& c, T t) {
  return ((c[3] * t + c[2]) * t + c[1]) * t + c[0];
}

// One coordinate of the positions in a tile.
struct Bicubic {
  Grid coefficients;
  double first = std::numeric_limits<double>::infinity();  // The pixels that it reads.
  double last = -first;

  explicit Bicubic(const Grid& values) : coefficients(along_both_axes(values, cubic_through)) {
    for (const Four& row : along_both_axes(values, control_points)) {
      first = std::min(first, std::floor(std::ranges::min(row) - kMargin));
      last = std::max(last, std::floor(std::ranges::max(row) + kMargin) + 1);
    }
  }

  bool is_near(double exact, double x, double y) const {
    Four column{};
    for (int power = 0; power < 4; ++power) column[power] = cubic_at(coefficients[power], x);
    return std::abs(cubic_at(column, y) - exact) <= kLargestFitError;
  }
  bool misses(int size) const { return last < 0 || first >= size; }
  double side() const { return last - first + 1; }

  void write_differences(Tile::Cubic* to) const {
    const auto& [c0, c1, c2, c3] = coefficients;
    for (int i = 0; i < 4; ++i) {
      const Four differences{i == 0 ? c0[i] - first : c0[i], c1[i] + c2[i] + c3[i],
                             2 * c2[i] + 6 * c3[i], 6 * c3[i]};
      for (int order = 0; order < 4; ++order) {
        to[order][i] = static_cast<float>(differences[order] * kFittedOne);
      }
    }
  }
};

double rounding_offset(PixelFormat format, Interpolation interpolation) {
  if (interpolation == Interpolation::nearest) return 0.5 + kRoundingSlack;
  return info(format).sample_bytes == 1 ? 0.5 / (1 << kByteWeightBits) : 0;
}

// Works out one tile, whose first pixel is at `corner` in the output.
struct TileFitter {
  const Geometry& geometry;
  Interpolation interpolation;
  Point corner;
  double offset = rounding_offset(geometry.input.format, interpolation);

  std::optional<Point> exact(double x, double y) const {
    const std::optional<Point> p = geometry.position(corner.x + x, corner.y + y);
    return p ? std::optional<Point>({p->x + offset, p->y + offset}) : p;
  }

  // None if it has to be listed.
  std::optional<Tile> fit() const {
    Grid xs{};
    Grid ys{};
    int in_front = 0;
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) {
        const std::optional<Point> p = exact(column * kLastIndex / 3, row * kLastIndex / 3);
        if (!p) continue;
        ++in_front;
        xs[row][column] = p->x;
        ys[row][column] = p->y;
      }
    }
    if (in_front == 0) return Tile{};
    const Bicubic x(xs);
    const Bicubic y(ys);
    if (in_front < 4 * 4 || !is_close(x, y)) return std::nullopt;
    if (x.misses(geometry.input.width) || y.misses(geometry.input.height)) return Tile{};
    if (std::max(x.side(), y.side()) > kLargestWindowSide) return std::nullopt;

    Tile tile{.left = static_cast<int>(x.first),
              .top = static_cast<int>(y.first),
              .width = static_cast<int>(x.side()),
              .height = static_cast<int>(y.side()),
              .kind = TileKind::fitted};
    x.write_differences(tile.differences.data());
    y.write_differences(&tile.differences[4]);
    if (interpolation == Interpolation::nearest && !picks_exact_pixels(tile)) return std::nullopt;
    return tile;
  }

  bool is_close(const Bicubic& x, const Bicubic& y) const {
    for (const double row : kCheckedIndexes) {
      for (const double column : kCheckedIndexes) {
        const std::optional<Point> p = exact(column, row);
        if (!p || !x.is_near(p->x, column, row) || !y.is_near(p->y, column, row)) return false;
      }
    }
    return true;
  }

  bool picks_exact_pixels(const Tile& tile) const {
    const auto is_doubtful = [](std::uint32_t position) {
      constexpr auto kReach = static_cast<std::uint32_t>(kMargin * kFittedOne);
      return (position + kReach) % (1U << kFittedBits) < 2 * kReach;
    };
    TilePositions positions;
    evaluate(tile, positions);
    for (int row = 0; row < kTileSide; ++row) {
      for (int column = 0; column < kTileSide; ++column) {
        const auto [x, y] = positions[row * kTileSide + column];
        if (!is_doubtful(x) && !is_doubtful(y)) continue;
        const std::optional<Point> p = exact(column, row);
        if (!p || std::floor(p->x) - tile.left != x >> kFittedBits ||
            std::floor(p->y) - tile.top != y >> kFittedBits) {
          return false;
        }
      }
    }
    return true;
  }

  Tile list(std::vector<FixedPoint>& listed) const {
    const auto fixed = [](double position) {
      return static_cast<std::uint32_t>((position - kListedOrigin) * kListedOne);
    };
    const ImageSpec& input = geometry.input;
    TilePositions positions{};
    bool shows_input = false;
    for (int row = 0; row < kTileSide; ++row) {
      for (int column = 0; column < kTileSide; ++column) {
        const std::optional<Point> p = exact(column, row);
        if (!(p && p->x > -1 && p->x < input.width && p->y > -1 && p->y < input.height)) continue;
        positions[row * kTileSide + column] = {fixed(p->x), fixed(p->y)};
        shows_input = true;
      }
    }
    if (!shows_input) return {};
    const auto first = static_cast<std::int32_t>(listed.size());
    listed.insert(listed.end(), positions.begin(), positions.end());
    return {.left = kListedOrigin,
            .top = kListedOrigin,
            .kind = TileKind::listed,
            .first_listed = first};
  }
};

}  // namespace

TileMap make_tile_map(const Geometry& geometry, Interpolation interpolation) {
  TileMap map{divide_up(geometry.output.width, kTileSide),
              divide_up(geometry.output.height, kTileSide)};
  for (int top = 0; top < geometry.output.height; top += kTileSide) {
    for (int left = 0; left < geometry.output.width; left += kTileSide) {
      const TileFitter fitter{
          geometry, interpolation, {static_cast<double>(left), static_cast<double>(top)}};
      const std::optional<Tile> fitted = fitter.fit();
      map.tiles.push_back(fitted ? *fitted : fitter.list(map.listed));
    }
  }
  return map;
}

void evaluate(const Tile& tile, TilePositions& positions) {
  for (int column = 0; column < kTileSide; ++column) {
    std::array<std::uint32_t, 8> sums{};
    std::ranges::transform(tile.differences, sums.begin(), [&](const Tile::Cubic& cubic) {
      return static_cast<std::uint32_t>(std::lrint(cubic_at(cubic, static_cast<float>(column))));
    });
    for (int row = 0; row < kTileSide; ++row) {
      positions[row * kTileSide + column] = {sums[0], sums[4]};
      for (const int order : {0, 1, 2, 4, 5, 6}) sums[order] += sums[order + 1];
    }
  }
}

}  // namespace fovea::warp
