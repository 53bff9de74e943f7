// The shape of a region, in the pixels of the stage's input.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/geometry.hpp"
#include "kernels/core/image.hpp"

namespace fovea {

// An ellipse includes its outline. This share of its size keeps rounding from deciding that.
constexpr double kEllipseMargin = 1e-9;

// An ellipse, a polygon, or with neither the whole image. Here `a` may be the shorter semi-axis.
// A polygon includes its left and top edges but not the others, so neighbours share no point.
struct Region {
  std::string name;
  std::optional<OrientedEllipse> ellipse;
  std::vector<Point> vertices;
  std::size_t setting = 0;  // The number of its parameter, which a grid's regions share.
};

// Around the pixels that begin at `left` and `top`.
std::vector<Point> rectangle(double left, double top, double width, double height);

// The pixels from `first` up to, but without, `end`.
struct PixelRun {
  int first = 0;
  int end = 0;
};

// A region on an image of a known size.
class PlacedRegion {
 public:
  PlacedRegion(const Region& region, const ImageSpec& image);

  // The corners of the box around it, which may lie outside the image.
  Point top_left() const { return top_left_; }
  Point bottom_right() const { return bottom_right_; }

  bool contains(Point point) const;
  // From left to right, the pixels of the image whose centres it contains.
  void find_runs(int y, std::vector<PixelRun>& runs) const;
  // As a polygon in source pixels. Through a lens or a perspective, only the part within the image.
  std::vector<Point> outline(const Transform& to_source) const;

 private:
  // Calls visit(x) wherever the outline crosses the line at `y`, in any order.
  template <typename Visit>
  void for_each_crossing(double y, const Visit& visit) const;

  ImageSpec image_;
  std::optional<OrientedEllipse> ellipse_;
  std::vector<Point> vertices_;
  Point top_left_;
  Point bottom_right_;
  double slant_ = 0;  // How far the middle of an ellipse's chord moves from one row to the next.
};

}  // namespace fovea
