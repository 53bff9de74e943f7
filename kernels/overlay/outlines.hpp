// The rows of tables as outlines, in the pixels of the image that they are drawn on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/stage.hpp"

namespace fovea {

struct Outline {
  Shape shape = Shape::points;  // A point is an upright cross, and a box is upright too.
  Point centre;
  Point half_size;  // Of the box around it.
  // Of a circle or an ellipse: from the centre to the ends of what were its two semi-axes in the
  // source. A resize that changes the image's shape makes ellipses of circles.
  Point first_axis;
  Point second_axis;
  std::uint32_t color = 0;  // 0xRRGGBB
  std::string_view label;   // It lies in the table.
  // Of a polygon, whose `centre` is that of its box. They lie in the OutlineList.
  std::size_t first_vertex = 0;
  std::size_t vertex_count = 0;
};

// One frame's outlines. It keeps its capacity, so a running stream does not allocate.
class OutlineList {
 public:
  OutlineList(const StageInput& image, double line_width);

  // In drawing order, without those outside the image and those of another coordinate space. Valid
  // until the next call.
  std::span<const Outline> trace(std::span<const Table> tables);

  std::span<const Point> vertices(const Outline& polygon) const {
    return std::span(vertices_).subspan(polygon.first_vertex, polygon.vertex_count);
  }
  // The top left corner of a polygon's label, which lies below its top vertex, or above if it is
  // wider than the polygon. Among many polygons, as on a well plate, such a label has no place.
  std::optional<Point> place_label(const Outline& polygon, Point size) const;

  // How far from the middle of a line its colour has faded to nothing.
  double line_radius() const { return (line_width_ + 1) / 2; }

 private:
  void add_rows(const Table& table);
  void add_ellipse(Outline outline, Point centre, double a, double b, double angle_deg);
  void add_box(Outline outline, Point centre, double width, double height);
  void add_cross(Outline outline, Point centre, double arm_in_line_widths);
  void add_polygon(Outline outline, const Table& table);
  void add(const Outline& outline);

  ImageSpec image_;
  std::string space_;
  Transform to_source_;
  double line_width_;
  std::vector<Outline> outlines_;
  std::vector<Point> vertices_;
  std::size_t polygons_ = 0;
};

}  // namespace fovea
