// Tells the lamps' reflections from others by the figure that they form.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <span>

#include "kernels/gaze/eye_sample.hpp"

namespace fovea::gaze {

using ReflectionSet = std::bitset<kMaxReflections>;

struct LampMatch {
  Point centre;
  double scale = 1;     // Against the pattern. It grows as the camera comes nearer.
  ReflectionSet lamps;  // Which of the frame's reflections they are.

  // Pupil minus reflection, as at the pattern's distance from the camera.
  Point vector_to(Point pupil) const { return (pupil - centre) / scale; }
};

// The ways in which a frame's reflections hold a pattern.
struct LampMatches {
  std::array<LampMatch, kMaxReflections> found;
  std::size_t count = 0;

  void add(const LampMatch& match) {
    if (count < found.size()) found[count++] = match;
  }
  std::span<const LampMatch> all() const { return std::span(found).first(count); }
};

// Without lamps it matches every frame once, at the origin, which leaves the pupil's own position.
class LampPattern {
 public:
  LampPattern() = default;
  explicit LampPattern(std::span<const Point> reflections);

  std::size_t lamps() const { return offsets_.size(); }
  // A match has every lamp. The centre of only some of them would lie elsewhere.
  LampMatches match(std::span<const Point> reflections) const;

 private:
  void try_match(const LampMatch& guess, std::span<const Point> reflections,
                 LampMatches& matches) const;

  PointList offsets_;  // From the centroid.
  // The two lamps that are furthest apart.
  Point first_;
  Point second_;
};

}  // namespace fovea::gaze
