#include "kernels/overlay/outlines.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace fovea {
namespace {

// The golden angle, which keeps the hues of nearby ids far apart.
constexpr double kHueStepDeg = 137.508;

// In line widths.
constexpr double kCentreArm = 2.5;
constexpr double kPointArm = 5;
// In source pixels. Anything smaller looks the same: a dot.
constexpr double kSmallestRadius = 0.05;
// In source pixels. A lens bends a polygon's edge, so it is cut into pieces of about this length.
constexpr double kPieceLength = 24;
constexpr double kMaxPieces = 64;
constexpr std::size_t kManyPolygons = 32;
// In the image's pixels. A box whose corners are further from an upright one's is a polygon.
constexpr double kMaxSlant = 0.5;

// CSS's hsl(hue 100% 60%).
std::uint32_t color_of_id(double id) {
  constexpr double kLightness = 0.6;
  const double hue_deg = std::isfinite(id * kHueStepDeg) ? id * kHueStepDeg : 0;
  std::uint32_t color = 0;
  for (const double primary_deg : {0, 120, 240}) {
    const double apart_deg = std::abs(std::remainder(hue_deg - primary_deg, 360));
    const double share = kLightness + (1 - kLightness) * std::clamp(3 - apart_deg / 30, -1.0, 1.0);
    color = color << 8 | static_cast<std::uint32_t>(std::lround(255 * share));
  }
  return color;
}

// Polygons lie under all else. Next come tables with a colour for each id, which may be crowds.
constexpr int kLayers = static_cast<int>(Shape::boxes) + 2;
int layer_of(const TableSpec& spec) {
  if (spec.shape == Shape::polygons) return 0;
  return 1 + (spec.color == 0 ? 0 : static_cast<int>(spec.shape));
}

using ShapeColumns = std::array<std::optional<std::size_t>, 5>;

// x and y, and then the columns of the shape's size and angle.
ShapeColumns columns_of(const TableSpec& spec) {
  const auto x = spec.find("x");
  const auto y = spec.find("y");
  switch (spec.shape) {
    case Shape::circles:
      return {x, y, spec.find("radius")};
    case Shape::ellipses:
      return {x, y, spec.find("a"), spec.find("b"), spec.find("angle_deg")};
    case Shape::boxes:
      return {x, y, spec.find("width"), spec.find("height")};
    default:
      return {x, y};
  }
}

}  // namespace

OutlineList::OutlineList(const StageInput& image, double line_width)
    : image_(image.spec),
      space_(image.space),
      to_source_(image.to_source),
      line_width_(line_width) {}

std::span<const Outline> OutlineList::trace(std::span<const Table> tables) {
  outlines_.clear();
  vertices_.clear();
  polygons_ = 0;
  for (int layer = 0; layer < kLayers; ++layer) {
    for (const Table& table : tables) {
      const TableSpec& spec = table.spec();
      const bool is_drawn = spec.shape != Shape::values && spec.space == space_;
      if (is_drawn && layer_of(spec) == layer) add_rows(table);
    }
  }
  return outlines_;
}

void OutlineList::add_rows(const Table& table) {
  const TableSpec& spec = table.spec();
  const ShapeColumns columns = columns_of(spec);
  const auto id = spec.find(ColumnRole::id);
  const auto strength = spec.find(ColumnRole::strength);
  const auto label = spec.find(ColumnRole::label);
  for (std::size_t index = 0; index < table.rows(); ++index) {
    const std::span<const double> row = table.row(index);
    if (strength && row[*strength] == 0) continue;
    Outline outline{.shape = spec.shape,
                    .color = spec.color != 0 ? spec.color : color_of_id(id ? row[*id] : 0)};
    if (label && spec.columns[*label].type == ColumnType::text) {
      outline.label = table.text(index, *label);
    }
    const auto cell = [&](int which) {
      const std::optional<std::size_t> column = columns[which];
      return column ? row[*column] : Table::kMissing;
    };
    const Point centre{cell(0), cell(1)};
    if (spec.shape == Shape::points) add_cross(outline, centre, kPointArm);
    if (spec.shape == Shape::circles) add_ellipse(outline, centre, cell(2), cell(2), 0);
    if (spec.shape == Shape::boxes) add_box(outline, centre, cell(2), cell(3));
    if (spec.shape == Shape::polygons) add_polygon(outline, table);
    if (spec.shape != Shape::ellipses) continue;
    add_ellipse(outline, centre, cell(2), cell(3), cell(4));
    if (!spec.many) add_cross({.color = outline.color}, centre, kCentreArm);
  }
}

void OutlineList::add_ellipse(Outline outline, Point centre, double a, double b, double angle_deg) {
  outline.centre = to_source_.inverse(centre);
  const auto semi_axis = [&](double length, double direction_deg) {
    const double radius = std::max(length, kSmallestRadius);
    const double angle = direction_deg * std::numbers::pi / 180;
    const Point end = to_source_.inverse(
        {centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle)});
    return Point{end.x - outline.centre.x, end.y - outline.centre.y};
  };
  outline.first_axis = semi_axis(a, angle_deg);
  outline.second_axis = semi_axis(b, angle_deg + 90);
  outline.half_size = {std::hypot(outline.first_axis.x, outline.second_axis.x),
                       std::hypot(outline.first_axis.y, outline.second_axis.y)};
  add(outline);
}

void OutlineList::add_box(Outline outline, Point centre, double width, double height) {
  std::array<Point, 4> corners{{{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}}};
  for (Point& corner : corners) {
    corner = to_source_.inverse({centre.x + corner.x * width, centre.y + corner.y * height});
    if (!std::isfinite(corner.x + corner.y)) return;
  }
  const auto [left, right] = std::ranges::minmax(corners, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(corners, {}, &Point::y);
  outline.centre = {(left.x + right.x) / 2, (top.y + bottom.y) / 2};
  outline.half_size = {(right.x - left.x) / 2, (bottom.y - top.y) / 2};
  const auto is_upright = [&](Point corner) {
    return std::min(corner.x - left.x, right.x - corner.x) < kMaxSlant &&
           std::min(corner.y - top.y, bottom.y - corner.y) < kMaxSlant;
  };
  if (!std::ranges::all_of(corners, is_upright)) {
    outline.shape = Shape::polygons;
    outline.first_vertex = vertices_.size();
    outline.vertex_count = corners.size();
    vertices_.insert(vertices_.end(), corners.begin(), corners.end());
  }
  add(outline);
}

void OutlineList::add_cross(Outline outline, Point centre, double arm_in_line_widths) {
  outline.centre = to_source_.inverse(centre);
  outline.half_size.x = outline.half_size.y = arm_in_line_widths * line_width_;
  add(outline);
}

void OutlineList::add_polygon(Outline outline, const Table& table) {
  const std::optional<std::size_t> column = table.spec().find("vertices");
  if (!column || table.spec().columns[*column].type != ColumnType::list) return;
  const std::span<const double> list = table.list(*column);
  const std::size_t count = list.size() / 2;
  outline.first_vertex = vertices_.size();
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t next = (index + 1) % count;
    const Point from{list[2 * index], list[2 * index + 1]};
    const Point step{list[2 * next] - from.x, list[2 * next + 1] - from.y};
    const double length = to_source_.lens ? std::hypot(step.x, step.y) : 0;
    const double pieces = std::min(kMaxPieces, 1 + std::floor(length / kPieceLength));
    for (int piece = 0; piece < pieces; ++piece) {
      const double share = piece / pieces;
      const Point vertex = to_source_.inverse({from.x + share * step.x, from.y + share * step.y});
      if (std::isfinite(vertex.x + vertex.y)) vertices_.push_back(vertex);
    }
  }
  outline.vertex_count = vertices_.size() - outline.first_vertex;
  if (outline.vertex_count == 0) return;
  const auto [left, right] = std::ranges::minmax(vertices(outline), {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(vertices(outline), {}, &Point::y);
  outline.centre = {(left.x + right.x) / 2, (top.y + bottom.y) / 2};
  outline.half_size = {(right.x - left.x) / 2, (bottom.y - top.y) / 2};
  if (outline.label.empty()) outline.label = table.spec().name;
  ++polygons_;
  add(outline);
}

std::optional<Point> OutlineList::place_label(const Outline& polygon, Point size) const {
  const double gap = 2 * line_radius() + 1;
  const double left = std::max(polygon.centre.x - polygon.half_size.x, 0.0) + gap;
  const double right = std::min(polygon.centre.x + polygon.half_size.x, image_.width - 1.0) - gap;
  const bool fits = size.x <= right - left;
  if (!fits && polygons_ > kManyPolygons) return std::nullopt;
  const Point top = std::ranges::min(vertices(polygon), {}, &Point::y);
  if (!fits) {
    return Point{std::max(std::min(polygon.centre.x - size.x / 2, image_.width - size.x), 0.0),
                 std::max(top.y - gap - size.y, 0.0)};
  }
  return Point{std::clamp(top.x - size.x / 2, left, std::max(left, right - size.x)),
               std::max(top.y, 0.0) + gap};
}

void OutlineList::add(const Outline& outline) {
  // False for a NaN too.
  const auto overlaps = [&](double centre, double half_size, int size) {
    return centre + half_size + line_radius() >= 0 &&
           centre - half_size - line_radius() <= size - 1;
  };
  if (overlaps(outline.centre.x, outline.half_size.x, image_.width) &&
      overlaps(outline.centre.y, outline.half_size.y, image_.height)) {
    outlines_.push_back(outline);
  }
}

}  // namespace fovea
