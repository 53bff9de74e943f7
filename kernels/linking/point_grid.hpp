#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kernels/core/geometry.hpp"

namespace fovea::linking {

// Finds the points of a frame that lie near a place. Points are numbered from 0 as they are added.
// It keeps its memory when it is cleared. For one thread.
class PointGrid {
 public:
  // It is fastest for searches within `usual_reach`.
  PointGrid(int width, int height, double usual_reach)
      : cells_per_pixel_(1 / std::max(usual_reach, std::sqrt(1.0 * width * height / kMaxCells))),
        columns_(cell_of(width) + 1),
        rows_(cell_of(height) + 1),
        last_in_cell_(static_cast<std::size_t>(columns_) * rows_, kNone) {}

  void clear() {
    std::ranges::fill(last_in_cell_, kNone);
    previous_.clear();
  }

  void add(Point point) {
    int& last = last_in_cell_[cell_of(point.y) * columns_ + cell_of(point.x)];
    previous_.push_back(last);
    last = static_cast<int>(previous_.size()) - 1;
  }

  // Calls visit(number) for every point within `reach`, and for some that are further away.
  template <typename Visit>
  void for_each_near(Point place, double reach, const Visit& visit) const {
    reach += kRoundingAllowance;
    const int left = std::max(cell_of(place.x - reach), 0);
    const int right = std::min(cell_of(place.x + reach), columns_ - 1);
    const int bottom = std::min(cell_of(place.y + reach), rows_ - 1);
    for (int y = std::max(cell_of(place.y - reach), 0); y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        for (int i = last_in_cell_[y * columns_ + x]; i != kNone; i = previous_[i]) visit(i);
      }
    }
  }

 private:
  static constexpr int kNone = -1;
  static constexpr int kMaxCells = 1 << 14;
  static constexpr double kRoundingAllowance = 1e-6;

  int cell_of(double position) const { return static_cast<int>(position * cells_per_pixel_); }

  double cells_per_pixel_;
  int columns_;
  int rows_;
  std::vector<int> last_in_cell_;
  std::vector<int> previous_;  // For each point, the one before it in its cell.
};

inline double squared_distance(Point a, Point b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

}  // namespace fovea::linking
