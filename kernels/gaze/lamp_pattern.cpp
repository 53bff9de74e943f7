#include "kernels/gaze/lamp_pattern.hpp"

#include <algorithm>

namespace fovea::gaze {
namespace {

constexpr double kMinScale = 0.6;
constexpr double kMaxScale = 1.6;
// The cornea is no sphere, so a reflection may be out of place by this share of the pattern's size.
constexpr double kMaxDistortion = 0.08;

}  // namespace

LampPattern::LampPattern(std::span<const Point> reflections) {
  const Point centre = centroid(reflections);
  for (const Point& at : reflections) offsets_.add(at - centre);
  for (const Point& one : offsets_.all()) {
    for (const Point& other : offsets_.all()) {
      if (length(other - one) <= length(second_ - first_)) continue;
      first_ = one;
      second_ = other;
    }
  }
}

LampMatches LampPattern::match(std::span<const Point> reflections) const {
  LampMatches matches;
  if (lamps() == 0) matches.add({});
  for (std::size_t index = 0; lamps() == 1 && index < reflections.size(); ++index) {
    matches.add({.centre = reflections[index], .lamps = ReflectionSet().set(index)});
  }
  const Point baseline = second_ - first_;
  if (length(baseline) == 0) return matches;
  for (const Point& one : reflections) {
    for (const Point& other : reflections) {
      const double scale = dot(other - one, baseline) / dot(baseline, baseline);
      if (scale < kMinScale || scale > kMaxScale) continue;
      const Point centre = (one + other - (first_ + second_) * scale) / 2;
      try_match({centre, scale}, reflections, matches);
    }
  }
  return matches;
}

// Refines the guess by all the lamps, if each has a reflection of its own.
void LampPattern::try_match(const LampMatch& guess, std::span<const Point> reflections,
                            LampMatches& matches) const {
  const double tolerance = kMaxDistortion * guess.scale * length(second_ - first_);
  ReflectionSet taken;
  Point sum;
  double along = 0;
  double squares = 0;
  for (const Point& offset : offsets_.all()) {
    const Point expected = guess.centre + offset * guess.scale;
    const auto nearest =
        std::ranges::min_element(reflections, {}, [&](Point at) { return length(at - expected); });
    const auto index = static_cast<std::size_t>(nearest - reflections.begin());
    if (taken[index] || length(*nearest - expected) > tolerance) return;
    taken.set(index);
    sum = sum + *nearest;
    along += dot(*nearest - guess.centre, offset);
    squares += dot(offset, offset);
  }
  if (std::ranges::count(matches.all(), taken, &LampMatch::lamps) > 0) return;
  matches.add({sum / static_cast<double>(lamps()), along / squares, taken});
}

}  // namespace fovea::gaze
