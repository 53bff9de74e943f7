// An upright box, between its edges.
#pragma once

#include <algorithm>

#include "kernels/core/geometry.hpp"

namespace fovea {

struct Bounds {
  Point low;
  Point high;

  Point centre() const { return {(low.x + high.x) / 2, (low.y + high.y) / 2}; }
  double width() const { return high.x - low.x; }
  double height() const { return high.y - low.y; }
};

// The upright box round the mapped corners.
inline Bounds map_bounds(const Transform& transform, const Bounds& box) {
  const Point first = transform(box.low);
  Bounds mapped{first, first};
  for (const Point corner : {Point{box.high.x, box.low.y}, {box.low.x, box.high.y}, box.high}) {
    const Point place = transform(corner);
    mapped.low = {std::min(mapped.low.x, place.x), std::min(mapped.low.y, place.y)};
    mapped.high = {std::max(mapped.high.x, place.x), std::max(mapped.high.y, place.y)};
  }
  return mapped;
}

}  // namespace fovea
