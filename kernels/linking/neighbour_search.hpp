#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/linking/detection.hpp"

namespace fovea::linking {

struct Neighbour {
  int index = 0;
  float squared_distance = 0;
};

// Finds the detections nearest to a place, in a time that hardly depends on their number. It
// allocates only when it is made. For one thread.
class NeighbourSearch {
 public:
  explicit NeighbourSearch(std::size_t max_detections);

  // Searches will be among the `chosen` indices.
  void index(std::span<const Detection> detections, std::span<const int> chosen);

  // Up to `count` within `range`, in no order, and valid until the next call. It looks no further
  // than about 16 times the detections' spacing.
  std::span<const Neighbour> nearest(Point place, int class_index, double range, std::size_t count);

 private:
  struct Entry {
    float x = 0;
    float y = 0;
    int index = 0;
    int class_index = 0;
  };

  int column_of(double x) const;
  int row_of(double y) const;
  std::size_t collect(Point place, int class_index, double range);

  Point origin_;
  double cell_size_ = 1;
  double cells_per_pixel_ = 1;
  int columns_ = 1;
  int rows_ = 1;
  std::vector<int> cell_starts_;
  std::vector<int> cells_;
  std::vector<Entry> entries_;  // By cell, row by row.
  std::vector<Neighbour> found_;
};

}  // namespace fovea::linking
