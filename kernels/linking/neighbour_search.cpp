#include "kernels/linking/neighbour_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace fovea::linking {
namespace {

constexpr double kFirstRangeCells = 2;
constexpr double kMaxRangeCells = 16;
// Positions are compared as floats, and one at exactly the range must be found.
constexpr double kRoundingPixels = 0.01;
// A few points close together still get cells large enough for any search.
constexpr double kMinExtentPixels = 1024;
constexpr std::size_t kFewPoints = 16;
constexpr int kBlock = 4;

}  // namespace

NeighbourSearch::NeighbourSearch(std::size_t max_detections) {
  cell_starts_.reserve(3 * max_detections + 8);
  cells_.reserve(max_detections);
  entries_.reserve(max_detections + kBlock);
  found_.reserve(max_detections + 1);
}

inline int NeighbourSearch::column_of(double x) const {
  return static_cast<int>(std::clamp((x - origin_.x) * cells_per_pixel_, 0.0, columns_ - 1.0));
}

inline int NeighbourSearch::row_of(double y) const {
  return static_cast<int>(std::clamp((y - origin_.y) * cells_per_pixel_, 0.0, rows_ - 1.0));
}

void NeighbourSearch::index(std::span<const Detection> detections, std::span<const int> chosen) {
  origin_ = chosen.empty() ? Point{} : detections[chosen[0]].shape.centre;
  Point end = origin_;
  for (const int index : chosen) {
    const Point place = detections[index].shape.centre;
    origin_ = {std::min(origin_.x, place.x), std::min(origin_.y, place.y)};
    end = {std::max(end.x, place.x), std::max(end.y, place.y)};
  }
  const double width = end.x - origin_.x;
  const double height = end.y - origin_.y;
  const double count = std::max<double>(1, static_cast<double>(chosen.size()));
  cell_size_ = std::max({std::sqrt(width * height / count), std::max(width, height) / count,
                         chosen.size() <= kFewPoints ? kMinExtentPixels : 1.0});
  cells_per_pixel_ = 1 / cell_size_;
  columns_ = static_cast<int>(width * cells_per_pixel_) + 1;
  rows_ = static_cast<int>(height * cells_per_pixel_) + 1;

  // A counting sort. Each cell's count goes two places on, and filling moves it back by one.
  cell_starts_.assign(static_cast<std::size_t>(columns_) * rows_ + 2, 0);
  cells_.clear();
  for (const int index : chosen) {
    const Point place = detections[index].shape.centre;
    cells_.push_back(row_of(place.y) * columns_ + column_of(place.x));
    ++cell_starts_[cells_.back() + 2];
  }
  std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  entries_.resize(chosen.size() + kBlock);
  found_.resize(chosen.size() + 1);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Detection& detection = detections[chosen[i]];
    entries_[cell_starts_[cells_[i] + 1]++] = {static_cast<float>(detection.shape.centre.x),
                                               static_cast<float>(detection.shape.centre.y),
                                               chosen[i], detection.class_index};
  }
}

std::size_t NeighbourSearch::collect(Point place, int class_index, double range) {
  range += kRoundingPixels;
  const int left = column_of(place.x - range);
  const int right = column_of(place.x + range);
  const int bottom = row_of(place.y + range);
  const auto x = static_cast<float>(place.x);
  const auto y = static_cast<float>(place.y);
  const auto limit = static_cast<float>(range * range);
  std::size_t count = 0;
  for (int row = row_of(place.y - range); row <= bottom; ++row) {
    const int end = cell_starts_[row * columns_ + right + 1];
    // In whole blocks, each entry written and kept by counting: branches could not be predicted.
    for (int first = cell_starts_[row * columns_ + left]; first < end; first += kBlock) {
#pragma GCC unroll 4
      for (int i = first; i < first + kBlock; ++i) {
        const Entry& entry = entries_[i];
        const float distance = (entry.x - x) * (entry.x - x) + (entry.y - y) * (entry.y - y);
        found_[count] = {entry.index, distance};
        count += static_cast<std::size_t>(i < end) & static_cast<std::size_t>(distance <= limit) &
                 static_cast<std::size_t>(entry.class_index == class_index);
      }
    }
  }
  return count;
}

std::span<const Neighbour> NeighbourSearch::nearest(Point place, int class_index, double range,
                                                    std::size_t count) {
  range = std::min(range, kMaxRangeCells * cell_size_);
  double tried = std::min(range, kFirstRangeCells * cell_size_);
  std::size_t found = collect(place, class_index, tried);
  while (found < count && tried < range) {
    tried = std::min(range, 2 * tried);
    found = collect(place, class_index, tried);
  }
  const std::span<Neighbour> all = std::span(found_).first(found);
  if (found <= count) return all;
  std::ranges::nth_element(all, all.begin() + static_cast<std::ptrdiff_t>(count), {},
                           [](Neighbour n) { return std::tuple(n.squared_distance, n.index); });
  return all.first(count);
}

}  // namespace fovea::linking
