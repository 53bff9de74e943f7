#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "kernels/color/exact_color.hpp"
#include "kernels/regions/region_text.hpp"
#include "kernels/regions/regions.hpp"

namespace fovea {
namespace {

bool is_in_ellipse(const OrientedEllipse& ellipse, double x, double y) {
  const double angle = ellipse.angle_deg * std::numbers::pi / 180;
  const double right = x - ellipse.centre.x;
  const double down = y - ellipse.centre.y;
  const double along = right * std::cos(angle) + down * std::sin(angle);
  const double across = down * std::cos(angle) - right * std::sin(angle);
  return std::hypot(along / ellipse.a, across / ellipse.b) <= 1 + kEllipseMargin;
}

// Whether an odd number of edges pass through the point or to its left.
bool is_in_polygon(const std::vector<Point>& vertices, double x, double y) {
  int edges = 0;
  for (std::size_t index = 0; index < vertices.size(); ++index) {
    Point from = vertices[index];
    Point to = vertices[(index + 1) % vertices.size()];
    if (from.y > to.y) std::swap(from, to);
    const bool is_beside = y >= from.y && y < to.y;
    if (is_beside && (x - from.x) * (to.y - from.y) >= (y - from.y) * (to.x - from.x)) ++edges;
  }
  return edges % 2 == 1;
}

bool is_in_region(const Region& region, double x, double y) {
  if (region.ellipse) return is_in_ellipse(*region.ellipse, x, y);
  return region.vertices.empty() || is_in_polygon(region.vertices, x, y);
}

class FiniteMean {
 public:
  void add(double value) {
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) return;
    sum_ += value;
    count_ += 1;
  }
  double value() const { return count_ > 0 ? sum_ / count_ : Table::kMissing; }

 private:
  double sum_ = 0;
  double count_ = 0;
};

}  // namespace

Expected regions_reference(const ConstImageView& last, const ConstImageView& input,
                           const Params& params) {
  Expected expected{.tables = make_tables(share(region_tables(params)))};
  auto table = expected.tables.begin();
  for (const Region& region : parse_regions(params.values())) {
    FiniteMean level;
    FiniteMean motion;
    for (int y = 0; y < input.spec.height; ++y) {
      for (int x = 0; x < input.spec.width; ++x) {
        if (!is_in_region(region, x, y)) continue;
        level.add(exact_sample(input, x, y));
        motion.add(std::abs(exact_sample(input, x, y) - exact_sample(last, x, y)));
      }
    }
    RegionOutline(PlacedRegion(region, input.spec).outline({}))
        .add_row(*table++, level.value(), motion.value(), Table::kMissing);
  }
  return expected;
}

}  // namespace fovea
