// What the linker remembers of one object.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/core/geometry.hpp"

namespace fovea::linking {

constexpr int kNone = -1;

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(double factor, Point p) { return {factor * p.x, factor * p.y}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double squared(Point p) { return dot(p, p); }

// The logarithms of an object's area, elongation and brightness.
using Features = std::array<float, 3>;
constexpr int kLogArea = 0;

struct Track {
  Point place;     // Where it was last seen, or is estimated to be within a merged blob.
  Point velocity;  // In pixels a frame, smoothed.
  std::uint64_t id = 0;
  std::uint64_t parent = 0;  // The id of a blob that it broke off from not long ago.
  int class_index = 0;
  int links = 0;          // How often it has been continued, up to kMaxLinks.
  int missed_frames = 0;  // Since it was last seen.
  int merged_frames = 0;  // For how long it has shared a blob.
  int hidden_frames = 0;  // For how long that blob has been no larger than one object.
  // The variance on each axis of its own steps about the flow, and about its velocity.
  float step_variance = 0;
  float turn_variance = 0;
  Features features{};  // Smoothed.
  // Its ellipse. These are kept only where objects merge.
  float a = 0;
  float b = 0;
  float angle = 0;  // In radians, of the end of the major axis that it moves towards.
  float spin = 0;   // In radians a frame.
  // Smoothed over many frames: its speed, and the part of that along `angle`.
  float speed = 0;
  float forward_speed = 0;

  static constexpr int kMaxLinks = 1000;
  static constexpr int kEnded = 1000;  // As `missed_frames`: beyond any memory.

  int elapsed_frames() const { return missed_frames + 1; }
};

// Where a track is expected in this frame.
struct Prediction {
  Point place;
  double variance = 0;       // On each axis.
  bool is_widened = false;   // The track found nothing at first, and has looked further.
  bool is_doubtful = false;  // Its link bridges a gap, and another would fit nearly as well.
};

}  // namespace fovea::linking
