#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/regions/region_text.hpp"
#include "kernels/regions/regions.hpp"

namespace fovea {
namespace {

constexpr auto kColors =
    std::to_array<std::uint32_t>({0xffd23f, 0x3fd0ff, 0xff7ad9, 0x9dff5c, 0xff9448, 0xb69cff});
// Sums of integers are exact. These allow for the order in which floats are added.
constexpr ColumnTolerance kLevelTolerance{.absolute = 1e-4, .relative = 1e-5};
// An outline is in every result, so it has no more digits than can be seen.
constexpr double kStepsPerPixel = 100;
constexpr double kOutlineTolerance = 2 / kStepsPerPixel;

ColumnSpec outline_column(const char* name, ColumnType type) {
  return {
      .name = name, .type = type, .unit = "px", .tolerance = {kOutlineTolerance}, .in_csv = false};
}

double rounded(double coordinate) {
  return std::round(coordinate * kStepsPerPixel) / kStepsPerPixel;
}

// The middle of the bounds stands in where the loops of a polygon that crosses itself cancel out.
Point centroid_of(std::span<const Point> vertices) {
  if (vertices.empty()) return {Table::kMissing, Table::kMissing};
  double area = 0;
  Point moment;
  Point last = vertices.back();
  for (const Point vertex : vertices) {
    const double triangle = (last.x * vertex.y - vertex.x * last.y) / 2;
    area += triangle;
    moment = {moment.x + triangle * (last.x + vertex.x) / 3,
              moment.y + triangle * (last.y + vertex.y) / 3};
    last = vertex;
  }
  const Point centroid{moment.x / area, moment.y / area};
  const auto [left, right] = std::ranges::minmax(vertices, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(vertices, {}, &Point::y);
  const bool is_within_bounds = centroid.x >= left.x && centroid.x <= right.x &&
                                centroid.y >= top.y && centroid.y <= bottom.y;
  return is_within_bounds ? centroid : Point{(left.x + right.x) / 2, (top.y + bottom.y) / 2};
}

}  // namespace

std::vector<TableSpec> region_tables(const Params& params) {
  const std::vector<ColumnSpec> columns{
      {.name = "mean", .tolerance = kLevelTolerance, .plot = "Mean level"},
      {.name = "motion", .tolerance = kLevelTolerance, .plot = "Motion"},
      {.name = "count", .type = ColumnType::integer, .plot = "Objects"},
      outline_column("x", ColumnType::number),
      outline_column("y", ColumnType::number),
      outline_column("vertices", ColumnType::list)};
  std::vector<TableSpec> tables;
  for (const Region& region : parse_regions(params.values())) {
    tables.push_back({.name = region.name,
                      .shape = Shape::polygons,
                      .color = kColors[region.setting % kColors.size()],
                      .columns = columns});
  }
  return tables;
}

RegionOutline::RegionOutline(std::span<const Point> vertices) {
  const Point centroid = centroid_of(vertices);
  centroid_ = {rounded(centroid.x), rounded(centroid.y)};
  for (const Point vertex : vertices) {
    coordinates_.insert(coordinates_.end(), {rounded(vertex.x), rounded(vertex.y)});
  }
}

void RegionOutline::add_row(Table& table, double mean, double motion, double count) const {
  table.add_row(mean, motion, count, centroid_.x, centroid_.y, coordinates_);
}

}  // namespace fovea
