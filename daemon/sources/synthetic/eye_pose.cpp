#include "daemon/sources/synthetic/eye_pose.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "kernels/core/random.hpp"

namespace fovea {
namespace {

constexpr std::uint64_t kFixationPurpose = 1;
constexpr std::uint64_t kPhasePurpose = 2;

constexpr double kFixationSeconds = 0.8;
// In radians. The eye drifts even while it fixates: on a small target, by 3.4 minutes of arc.
constexpr double kDrift = 0.004;
constexpr double kDriftOnTarget = 0.001;
constexpr double kEyeballRadius = 0.8;
// The cornea's centre of curvature lies behind the pupil, so reflections move less than it does.
constexpr double kReflectionTravel = 0.62;
constexpr std::array<Point, 4> kLamps{
    {{-0.075, 0.13}, {0.075, 0.13}, {-0.15, -0.09}, {0.15, -0.09}}};

// From 0 to 1 with the least jerk, which is how eyes and lids move.
double ease(double progress) {
  const double t = std::clamp(progress, 0.0, 1.0);
  return t * t * t * (10 + t * (6 * t - 15));
}

double wave(double seconds, double period_seconds, double phase) {
  return std::sin(2 * std::numbers::pi * seconds / period_seconds + phase);
}

struct Fixation {
  Point gaze;  // The sines of the angles from the camera's axis.
  double delay_seconds = 0;
};

Fixation fixation(std::uint64_t seed, std::uint64_t index) {
  Random random(seed, kFixationPurpose, index);
  return {{random.uniform(-0.46, 0.46), random.uniform(-0.15, 0.13)},
          random.uniform(0.1, 0.8) * kFixationSeconds};
}

// A saccade lasts longer the further it goes.
Point saccade(Point from, Point to, double seconds_since_start) {
  const double duration = 0.025 + 0.12 * std::hypot(to.x - from.x, to.y - from.y);
  const double progress = ease(seconds_since_start / duration);
  return {std::lerp(from.x, to.x, progress), std::lerp(from.y, to.y, progress)};
}

Point gaze_at(std::uint64_t seed, double seconds) {
  const auto index = static_cast<std::uint64_t>(seconds / kFixationSeconds);
  const Point from = fixation(seed, index).gaze;
  const auto [to, delay_seconds] = fixation(seed, index + 1);
  const double start = static_cast<double>(index) * kFixationSeconds + delay_seconds;
  return saccade(from, to, seconds - start);
}

Point sines_of(Point gaze_deg) {
  const double elevation = gaze_deg.y * kRadiansPerDegree;
  return {std::sin(gaze_deg.x * kRadiansPerDegree) * std::cos(elevation), std::sin(elevation)};
}

Point degrees_of(Point sines) {
  const double elevation = std::asin(sines.y);
  return {std::asin(sines.x / std::cos(elevation)) / kRadiansPerDegree,
          elevation / kRadiansPerDegree};
}

// Before the first target, it looks at the camera.
Point gaze_on_targets(const EyeSettings& settings, double seconds) {
  const std::vector<Point>& targets = settings.targets_deg;
  const double since_first = std::max(seconds - settings.reaction_time_s, 0.0);
  const auto index = static_cast<std::size_t>(since_first / settings.target_interval_s);
  const Point from = index == 0 ? Point{} : targets[(index - 1) % targets.size()];
  return saccade(sines_of(from), sines_of(targets[index % targets.size()]),
                 since_first - static_cast<double>(index) * settings.target_interval_s);
}

// A lid falls about twice as fast as it rises.
double closure_at(double interval_seconds, double seconds) {
  constexpr double kClosingSeconds = 0.09;
  constexpr double kShutSeconds = 0.07;
  constexpr double kOpeningSeconds = 0.18;
  constexpr double kStartShare = 0.6;
  if (interval_seconds <= 0 || seconds < kStartShare * interval_seconds) return 0;
  const double since = std::fmod(seconds - kStartShare * interval_seconds, interval_seconds);
  return ease(since / kClosingSeconds) -
         ease((since - kClosingSeconds - kShutSeconds) / kOpeningSeconds);
}

// 1 in the middle and 0 at the corners, with its crest moved sideways by `skew`.
double arch(double x, double skew) {
  const double along = std::clamp(x / kEyeHalfWidth, -1.0, 1.0);
  return (1 - along * along) * (1 + skew * along);
}

// The corner by the nose, on the left, is the lower one.
double corner_line(double x) { return 0.06 - 0.045 * x; }

}  // namespace

double Lids::lower(double x) const {
  return corner_line(x) + (0.37 - 0.09 * closure) * arch(x, 0.16);
}

double Lids::upper(double x) const {
  const double open = corner_line(x) - (0.48 - droop) * arch(x, -0.14);
  return std::lerp(open, lower(x), closure);
}

Point EyePose::pupil_point(double angle, double radius) const {
  const double minor = radius * pupil_radius * std::cos(angle) * foreshortening;
  const double major = radius * pupil_radius * std::sin(angle);
  return {centre.x + minor * minor_axis.x - major * minor_axis.y,
          centre.y + minor * minor_axis.y + major * minor_axis.x};
}

double EyePose::visible_share() const {
  constexpr int kRings = 8;
  constexpr int kSpokes = 32;
  int visible = 0;
  for (int spoke = 0; spoke < kSpokes; ++spoke) {
    const double angle = 2 * std::numbers::pi * spoke / kSpokes;
    for (int ring = 0; ring < kRings; ++ring) {
      const double radius = std::sqrt((ring + 0.5) / kRings);  // Equal areas.
      if (lids.show(pupil_point(angle, radius))) ++visible;
    }
  }
  return 1.0 * visible / (kRings * kSpokes);
}

EyePose eye_pose_at(const EyeSettings& settings, double seconds) {
  Random phases(settings.scene.seed, kPhasePurpose);
  const bool has_targets = !settings.targets_deg.empty();
  Point gaze =
      has_targets ? gaze_on_targets(settings, seconds) : gaze_at(settings.scene.seed, seconds);
  const double drift = has_targets ? kDriftOnTarget : kDrift;
  gaze.x += drift * wave(seconds, 1.3, phases.angle());
  gaze.y += drift * wave(seconds, 1.9, phases.angle());
  double dilation = 1 + 0.17 * wave(seconds, 7.3, phases.angle());
  dilation += 0.04 * wave(seconds, 2.1, phases.angle());

  EyePose pose;
  pose.gaze_deg = degrees_of(gaze);
  pose.centre = {kEyeballRadius * gaze.x, kEyeballRadius * gaze.y};
  const double sine = std::hypot(gaze.x, gaze.y);
  if (sine > 0) pose.minor_axis = {gaze.x / sine, gaze.y / sine};
  pose.foreshortening = std::sqrt(1 - sine * sine);
  pose.pupil_radius = kIrisRadius * settings.pupil_size * dilation;
  pose.lids = {closure_at(settings.blink_interval_s, seconds), 0.55 * pose.centre.y};
  for (const Point& lamp : std::span(kLamps).first(settings.reflections)) {
    pose.reflections.push_back(
        {lamp.x + kReflectionTravel * pose.centre.x, lamp.y + kReflectionTravel * pose.centre.y});
  }
  return pose;
}

}  // namespace fovea
