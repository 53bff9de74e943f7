// What gaze is computed from: where the pupil and the corneal reflections are, in source pixels.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/geometry.hpp"
#include "kernels/core/tracker_state.hpp"

namespace fovea::gaze {

constexpr std::size_t kMaxReflections = 16;
// For any number in a calibration or a recorded state.
constexpr double kMaxMagnitude = 1e15;

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point p, double factor) { return {p.x * factor, p.y * factor}; }
inline Point operator/(Point p, double divisor) { return {p.x / divisor, p.y / divisor}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double length(Point p) { return std::sqrt(dot(p, p)); }
inline bool is_same(Point a, Point b) { return a.x == b.x && a.y == b.y; }

inline Point centroid(std::span<const Point> points) {
  Point sum;
  for (const Point& point : points) sum = sum + point;
  return points.empty() ? sum : sum / static_cast<double>(points.size());
}

// It allocates nothing, and ignores points beyond kMaxReflections.
class PointList {
 public:
  void add(Point point) {
    if (size_ < points_.size()) points_[size_++] = point;
  }
  std::size_t size() const { return size_; }
  std::span<const Point> all() const { return std::span(points_).first(size_); }

 private:
  std::array<Point, kMaxReflections> points_;
  std::size_t size_ = 0;
};

struct EyeSample {
  Point pupil;
  double radius = 0;      // The pupil's major semi-axis.
  PointList reflections;  // In any order.
};

inline void save_point(std::vector<double>& state, Point point) {
  state.insert(state.end(), {point.x, point.y});
}
inline double take_number(StateReader& state) {
  return state.take<double>(-kMaxMagnitude, kMaxMagnitude);
}
inline Point take_point(StateReader& state) { return {take_number(state), take_number(state)}; }

}  // namespace fovea::gaze
