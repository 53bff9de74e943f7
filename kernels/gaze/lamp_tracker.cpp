#include "kernels/gaze/lamp_tracker.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::gaze {
namespace {

constexpr double kMemoryS = 2;
// In pupil radii: how far a reflection may move beyond the pupil's own movement.
constexpr double kMaxJump = 0.25;
// In pupil radii: how far a stray reflection may move and still be known.
constexpr double kStrayRadius = 0.1;
constexpr double kMinTolerancePx = 1.5;
constexpr double kMaxScaleJump = 0.08;

bool has_point_near(std::span<const Point> points, Point place, const EyeSample& eye) {
  const double tolerance = std::max(kStrayRadius * eye.radius, kMinTolerancePx);
  return std::ranges::any_of(points, [&](Point at) { return length(at - place) < tolerance; });
}

}  // namespace

void LampTracker::advance(double step_s) { memory_s_ = std::max(memory_s_ - step_s, 0.0); }

// Reflections move less than the pupil when the eye turns, and as much when the camera slips. They
// spread as the pupil's image grows when the camera comes nearer.
bool LampTracker::continues(const LampMatch& match, const EyeSample& eye) const {
  if (memory_s_ == 0) return true;
  const double allowed =
      length(eye.pupil - pupil_) + std::max(kMaxJump * eye.radius, kMinTolerancePx);
  const double growth = match.scale / last_.scale;
  return length(match.centre - last_.centre) <= allowed &&
         (std::abs(growth - 1) < kMaxScaleJump ||
          std::abs(growth * radius_ / eye.radius - 1) < kMaxScaleJump);
}

std::optional<LampMatch> LampTracker::choose(const LampMatches& matches, const EyeSample& eye) {
  PointList remaining;
  for (const Point& stray : strays_.all()) {
    if (has_point_near(eye.reflections.all(), stray, eye)) remaining.add(stray);
  }
  strays_ = remaining;

  const std::span<const Point> reflections = eye.reflections.all();
  ReflectionSet known_strays;
  for (std::size_t index = 0; index < reflections.size(); ++index) {
    known_strays[index] = has_point_near(strays_.all(), reflections[index], eye);
  }
  LampMatches possible;
  for (const LampMatch& match : matches.all()) {
    if (continues(match, eye) && (match.lamps & known_strays).none()) possible.add(match);
  }
  if (possible.count != 1) return std::nullopt;

  last_ = possible.found.front();
  pupil_ = eye.pupil;
  radius_ = eye.radius;
  memory_s_ = kMemoryS;
  strays_ = {};
  for (std::size_t index = 0; index < reflections.size(); ++index) {
    if (!last_.lamps[index]) strays_.add(reflections[index]);
  }
  return last_;
}

void LampTracker::save(std::vector<double>& state) const {
  save_point(state, last_.centre);
  save_point(state, pupil_);
  state.insert(state.end(), {last_.scale, radius_, memory_s_, static_cast<double>(strays_.size())});
  for (const Point& stray : strays_.all()) save_point(state, stray);
}

void LampTracker::load(StateReader& state) {
  last_.centre = take_point(state);
  pupil_ = take_point(state);
  last_.scale = take_number(state);
  radius_ = take_number(state);
  memory_s_ = state.take<double>(0, kMemoryS);
  strays_ = {};
  for (int left = state.take<int>(0, kMaxReflections); left > 0; --left) {
    strays_.add(take_point(state));
  }
}

}  // namespace fovea::gaze
