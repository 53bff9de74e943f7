#include "kernels/regions/region.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>

namespace fovea {
namespace {

// How far, in pixels, the polygon that shows an ellipse may lie inside it.
constexpr double kOutlineError = 0.25;
constexpr int kMinEllipseVertices = 12;
// A lens bends an edge, so it is cut into pieces of about this many pixels.
constexpr double kPieceLength = 24;
constexpr double kMaxPieces = 64;

std::vector<Point> vertices_of(const OrientedEllipse& ellipse) {
  const double radius = std::max({ellipse.a, ellipse.b, 1.0});
  const double needed = std::ceil(std::numbers::pi / std::acos(1 - kOutlineError / radius));
  // A multiple of four has a vertex at each end of both axes.
  const int count = round_up(std::max(static_cast<int>(needed), kMinEllipseVertices), 4);
  const double cosine = std::cos(ellipse.angle_deg * kRadiansPerDegree);
  const double sine = std::sin(ellipse.angle_deg * kRadiansPerDegree);
  std::vector<Point> vertices;
  for (int index = 0; index < count; ++index) {
    const double along = ellipse.a * std::cos(2 * std::numbers::pi * index / count);
    const double across = ellipse.b * std::sin(2 * std::numbers::pi * index / count);
    vertices.push_back({ellipse.centre.x + along * cosine - across * sine,
                        ellipse.centre.y + along * sine + across * cosine});
  }
  return vertices;
}

bool is_affine(const Transform& transform) {
  return !transform.lens && transform.m[6] == 0 && transform.m[7] == 0;
}

}  // namespace

std::vector<Point> rectangle(double left, double top, double width, double height) {
  const double x = left - 0.5;
  const double y = top - 0.5;
  return {{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}};
}

PlacedRegion::PlacedRegion(const Region& region, const ImageSpec& image)
    : image_(image), ellipse_(region.ellipse), vertices_(region.vertices) {
  if (ellipse_) {
    const double a = ellipse_->a *= 1 + kEllipseMargin;
    const double b = ellipse_->b *= 1 + kEllipseMargin;
    const double cosine = std::cos(ellipse_->angle_deg * kRadiansPerDegree);
    const double sine = std::sin(ellipse_->angle_deg * kRadiansPerDegree);
    const Point half{std::hypot(a * cosine, b * sine), std::hypot(a * sine, b * cosine)};
    top_left_ = {ellipse_->centre.x - half.x, ellipse_->centre.y - half.y};
    bottom_right_ = {ellipse_->centre.x + half.x, ellipse_->centre.y + half.y};
    slant_ = (a * a - b * b) * sine * cosine / (half.y * half.y);
    return;
  }
  if (vertices_.empty()) vertices_ = rectangle(0, 0, image.width, image.height);
  const auto [left, right] = std::ranges::minmax(vertices_, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(vertices_, {}, &Point::y);
  top_left_ = {left.x, top.y};
  bottom_right_ = {right.x, bottom.y};
}

template <typename Visit>
void PlacedRegion::for_each_crossing(double y, const Visit& visit) const {
  if (ellipse_) {
    const double down = y - ellipse_->centre.y;
    const double half_height = bottom_right_.y - ellipse_->centre.y;
    const double room = (half_height - down) * (half_height + down);
    if (room <= 0) return;
    const double middle = ellipse_->centre.x + slant_ * down;
    const double half_chord =
        ellipse_->a * ellipse_->b * std::sqrt(room) / (half_height * half_height);
    visit(middle - half_chord);
    visit(middle + half_chord);
    return;
  }
  Point last = vertices_.back();
  for (const Point vertex : vertices_) {
    // Always from the top down, so that two polygons round their shared edge alike.
    const auto [upper, lower] =
        last.y < vertex.y ? std::pair(last, vertex) : std::pair(vertex, last);
    if (upper.y <= y && y < lower.y) {
      visit(upper.x + (y - upper.y) * (lower.x - upper.x) / (lower.y - upper.y));
    }
    last = vertex;
  }
}

bool PlacedRegion::contains(Point point) const {
  bool is_inside = false;
  for_each_crossing(point.y, [&](double x) { is_inside = is_inside != (x <= point.x); });
  return is_inside;
}

void PlacedRegion::find_runs(int y, std::vector<PixelRun>& runs) const {
  runs.clear();
  for_each_crossing(y, [&](double x) {
    runs.push_back({static_cast<int>(std::clamp<double>(std::ceil(x), 0, image_.width))});
  });
  // In order, the crossings take turns to begin a run and to end it.
  std::ranges::sort(runs, {}, &PixelRun::first);
  const std::size_t count = runs.size() / 2;
  for (std::size_t run = 0; run < count; ++run) {
    runs[run] = {runs[2 * run].first, runs[2 * run + 1].first};
  }
  runs.resize(count);
  std::erase_if(runs, [](PixelRun run) { return run.first == run.end; });
}

std::vector<Point> PlacedRegion::outline(const Transform& to_source) const {
  std::vector<Point> corners = ellipse_ ? vertices_of(*ellipse_) : vertices_;
  if (is_affine(to_source)) {
    std::ranges::transform(corners, corners.begin(), to_source);
    return corners;
  }
  // Outside the image, a lens's model may fold back and a plane may pass its horizon.
  if (bottom_right_.x < -0.5 || bottom_right_.y < -0.5 || top_left_.x > image_.width - 0.5 ||
      top_left_.y > image_.height - 0.5) {
    return {};
  }
  const auto within_image = [&](Point point) {
    return Point{std::clamp(point.x, -0.5, image_.width - 0.5),
                 std::clamp(point.y, -0.5, image_.height - 0.5)};
  };
  std::vector<Point> points;
  for (std::size_t index = 0; index < corners.size(); ++index) {
    const Point from = corners[index];
    const Point to = corners[(index + 1) % corners.size()];
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    const int pieces = static_cast<int>(std::min(std::ceil(length / kPieceLength), kMaxPieces));
    for (int piece = 0; piece < pieces; ++piece) {
      const double share = static_cast<double>(piece) / pieces;
      points.push_back(to_source(
          within_image({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)})));
    }
  }
  return points;
}

}  // namespace fovea
