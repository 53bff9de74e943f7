#include "pipeline/plane_columns.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fovea {
namespace {

// What has a counterpart in the plane. A box has none, since it would not stay upright.
enum Quantity : std::uint8_t { kX, kY, kRadius, kArea, kA, kB, kAngle, kQuantities };

constexpr std::array<std::string_view, kQuantities> kSourceNames{"x", "y", "radius",   "area",
                                                                 "a", "b", "angle_deg"};
constexpr std::array<std::string_view, kQuantities> kPlaneNames{
    "plane_x", "plane_y", "plane_radius", "plane_area", "plane_a", "plane_b", "plane_angle_deg"};

// A plane's pixels may be smaller than the source's, by an amount that only a frame's size tells.
constexpr double kToleranceFactor = 100;
constexpr double kHalfTurnDeg = 180;

bool has_counterpart(const TableSpec& table, int quantity) {
  const bool is_of_ellipse = quantity == kA || quantity == kB || quantity == kAngle;
  return table.find(kSourceNames[quantity]) && (!is_of_ellipse || table.shape == Shape::ellipses);
}

// The linear map that undoes the transform near one point of the plane.
Transform inverse_slope(const Transform& plane_to_source, Point at, double units_per_pixel) {
  const auto slope = [&](double half_x, double half_y) {
    const Point to = plane_to_source({at.x + half_x, at.y + half_y});
    const Point from = plane_to_source({at.x - half_x, at.y - half_y});
    return Point{(to.x - from.x) / units_per_pixel, (to.y - from.y) / units_per_pixel};
  };
  const Point right = slope(units_per_pixel / 2, 0);
  const Point down = slope(0, units_per_pixel / 2);
  return {adjugate({right.x, down.x, 0, right.y, down.y, 0, 0, 0, 1})};
}

}  // namespace

Transform Plane::to_pixels() const {
  const double pixels = 1 / scale.pixel_size;
  return Transform::scale_and_shift(pixels, pixels, -scale.origin.x * pixels,
                                    -scale.origin.y * pixels);
}

std::optional<Plane> plane_of(const std::vector<StageSpec>& stages, std::string_view name) {
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (stage->name != name) continue;
    const StageType& type = find_stage_type(stage->type);
    if (type.begins_space) break;
    if (type.plane_scale != nullptr) {
      if (auto scale = type.plane_scale(type.bind(stage->params)))
        return Plane{stage->name, *scale};
    }
    name = stage->input;
  }
  return std::nullopt;
}

void declare_plane_columns(const Plane& plane, TableSpec& table) {
  // A polygon is one that the user gave, so its place is no result.
  if (table.shape == Shape::values || table.shape == Shape::polygons) return;
  const double pixel_size = plane.scale.pixel_size;
  for (int quantity = 0; quantity < kQuantities; ++quantity) {
    if (!has_counterpart(table, quantity)) continue;
    const ColumnSpec& source = table.columns[table.find(kSourceNames[quantity]).value()];
    ColumnSpec column{.name = std::string(kPlaneNames[quantity]),
                      .unit = plane.scale.unit,
                      .tolerance = {source.tolerance.absolute * kToleranceFactor * pixel_size,
                                    source.tolerance.relative},
                      .in_csv = source.in_csv};
    if (quantity == kArea) {
      column.unit += "^2";
      column.tolerance.absolute *= kToleranceFactor * pixel_size;
    } else if (quantity == kAngle) {
      // That of a circle means nothing. The angle in the source is held to its tolerance.
      column.unit = "deg";
      column.tolerance = {kHalfTurnDeg};
    }
    table.columns.push_back(std::move(column));
  }
}

void fill_plane_columns(const Transform& plane_to_source, Table& table) {
  using Columns = std::array<std::optional<std::size_t>, kQuantities>;
  const auto find = [&](std::string_view name) { return table.spec().find(name); };
  Columns from;
  Columns to;
  std::ranges::transform(kSourceNames, from.begin(), find);
  std::ranges::transform(kPlaneNames, to.begin(), find);
  if (!to[kX] || !to[kY]) return;

  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](Quantity quantity) {
      const std::optional<std::size_t> column = from[quantity];
      return column ? table.row(row)[*column] : Table::kMissing;
    };
    const Point centre = plane_to_source.inverse({cell(kX), cell(kY)});
    const double scale = 1 / plane_to_source.magnification(centre);
    OrientedEllipse ellipse;
    if (to[kA]) {
      ellipse = inverse_slope(plane_to_source, centre, scale)
                    .map_ellipse({{}, cell(kA), cell(kB), cell(kAngle)});
    }
    const std::array<double, kQuantities> values{
        centre.x,  centre.y,  cell(kRadius) * scale, cell(kArea) * scale * scale,
        ellipse.a, ellipse.b, ellipse.angle_deg};
    for (int quantity = 0; quantity < kQuantities; ++quantity) {
      if (const auto column = to[quantity]) table.set(row, *column, values[quantity]);
    }
  }
}

}  // namespace fovea
