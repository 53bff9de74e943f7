#include "kernels/linking/body_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "kernels/linking/appearance_model.hpp"

namespace fovea::linking {
namespace {

constexpr double kMinSemiAxis = 0.5;
constexpr std::size_t kMaxBodies = 4;
constexpr std::size_t kPoseSize = 3;  // Along the major axis, across it, and the angle.
constexpr std::size_t kMomentCount = 6;
constexpr int kScanLines = 48;
constexpr int kIterations = 3;

// How far a pose may be from its prediction, as standard deviations.
constexpr double kPlaceDeviation = 0.025;  // Of the major semi-axis,
constexpr double kSpeedDeviation = 0.15;   // plus this share of the usual speed.
constexpr double kSideways = 0.5;          // The factor across one that moves head first.
constexpr double kAngleDeviation = 0.08;   // In radians.
// How far a blob may be from the union of ellipses, relative to its size.
constexpr double kCentroidError = 0.01;
constexpr double kAreaError = 0.05;
constexpr double kSpreadError = 0.02;

// The shares of a frame's correction that go into a track's smoothed values.
constexpr double kCorrectionGain = 0.5;
constexpr double kSpinGain = 0.3;
constexpr double kSpinDecay = 0.95;
constexpr double kSteer = 0.6;   // The share of a sideways velocity that is lost in a frame.
constexpr double kResume = 0.2;  // The share of a missing forward speed that is regained,
constexpr double kCruise = 0.5;  // up to this share of the usual speed.
constexpr float kShapeGain = 0.2F;
// An object whose area has grown by more than this, as a logarithm, is still coming into view: over
// the frame's edge, or out of its own ghost. With too small a body, two that cross seem to rebound.
constexpr double kEmergingGrowth = 0.05;
constexpr float kEmergingGain = 0.6F;
// A young one whose area has fallen by more than this may be a ghost that is partly learnt. At its
// old size it would give its id to the animal that it touches.
constexpr double kFadingLoss = 0.4;
constexpr int kMaxFadingLinks = 64;
constexpr float kSpeedGain = 0.05F;
constexpr float kHeadFirstShare = 0.85F;

using Moments = std::array<double, kMomentCount>;
using Pose = std::array<double, kPoseSize>;

// An ellipse, as the second moments of its area.
struct Body {
  Point centre;
  double xx = 0;
  double xy = 0;
  double yy = 0;
};

Point direction(double angle) { return {std::cos(angle), std::sin(angle)}; }
Point rotated(Point p, Point by) { return {p.x * by.x - p.y * by.y, p.x * by.y + p.y * by.x}; }

// As most animals do, but not people seen from the side.
bool moves_head_first(const Track& track) {
  return track.forward_speed > kHeadFirstShare * track.speed;
}

Body body_of(Point centre, double a, double b, double angle) {
  const double major = std::pow(std::max(a, kMinSemiAxis) / 2, 2);
  const double minor = std::pow(std::max(b, kMinSemiAxis) / 2, 2);
  const double c = std::cos(angle);
  const double s = std::sin(angle);
  return {centre, major * c * c + minor * s * s, (major - minor) * c * s,
          major * s * s + minor * c * c};
}

// The area, the centroid and the central second moments of the union, by horizontal chords.
Moments union_moments(std::span<const Body> bodies) {
  double top = bodies[0].centre.y;
  double bottom = top;
  for (const Body& body : bodies) {
    top = std::min(top, body.centre.y - 2 * std::sqrt(body.yy));
    bottom = std::max(bottom, body.centre.y + 2 * std::sqrt(body.yy));
  }
  const double pitch = (bottom - top) / kScanLines;
  Moments sums{};
  auto& [area, x, y, xx, xy, yy] = sums;
  for (int line = 0; line < kScanLines; ++line) {
    const double level = top + (line + 0.5) * pitch;
    std::array<std::pair<double, double>, kMaxBodies> chords;
    std::size_t count = 0;
    for (const Body& body : bodies) {
      const double dy = level - body.centre.y;
      const double slope = body.xy / body.yy;
      const double squared_half = (4 - dy * dy / body.yy) * (body.xx - body.xy * slope);
      if (squared_half <= 0) continue;
      const double middle = body.centre.x + slope * dy;
      chords[count] = {middle - std::sqrt(squared_half), middle + std::sqrt(squared_half)};
      for (std::size_t i = count++; i > 0 && chords[i] < chords[i - 1]; --i) {
        std::swap(chords[i], chords[i - 1]);
      }
    }
    double covered = chords[0].first;
    for (const auto& [start, right] : std::span(chords).first(count)) {
      const double left = std::max(start, covered);
      if (right <= left) continue;
      covered = right;
      const double length = right - left;
      const double middle = (left + right) / 2;
      area += length;
      x += length * middle;
      y += length * level;
      xx += length * (middle * middle + length * length / 12);
      xy += length * middle * level;
      yy += length * level * level;
    }
  }
  if (area == 0) return {};
  const Point mean{x / area, y / area};
  return {area * pitch,
          mean.x,
          mean.y,
          xx / area - mean.x * mean.x,
          xy / area - mean.x * mean.y,
          yy / area - mean.y * mean.y};
}

// Solves a symmetric positive definite system by elimination.
Moments solve(std::array<Moments, kMomentCount> matrix, Moments right) {
  for (std::size_t pivot = 0; pivot < kMomentCount; ++pivot) {
    for (std::size_t row = 0; row < kMomentCount; ++row) {
      if (row == pivot) continue;
      const double factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (std::size_t i = pivot; i < kMomentCount; ++i)
        matrix[row][i] -= factor * matrix[pivot][i];
      right[row] -= factor * right[pivot];
    }
  }
  for (std::size_t row = 0; row < kMomentCount; ++row) right[row] /= matrix[row][row];
  return right;
}

// Gauss-Newton steps on the poses' corrections. Those, and the moments' errors, are counted in
// their standard deviations. Positions are relative to the blob's centroid.
class PoseFit {
 public:
  PoseFit(const Detection& blob, std::span<Track* const> tracks) : tracks_(tracks) {
    const Body whole =
        body_of({}, blob.shape.a, blob.shape.b, blob.shape.angle_deg * kRadiansPerDegree);
    double true_area = 0;
    double ellipse_area = 0;
    for (std::size_t i = 0; i < tracks.size(); ++i) {
      const Track& track = *tracks[i];
      const Point place = track.place - blob.shape.centre;
      const double deviation =
          kPlaceDeviation * std::max<double>(track.a, kMinSemiAxis) + kSpeedDeviation * track.speed;
      predicted_[i] = {place.x, place.y, track.angle};
      deviations_[i] = {deviation, (moves_head_first(track) ? kSideways : 1) * deviation,
                        kAngleDeviation};
      true_area += std::exp(track.features[kLogArea]);
      ellipse_area += 4 * std::numbers::pi * std::sqrt(determinant(body(i, {})));
    }
    // A real object does not fill its ellipse.
    const double area = std::max(area_of(blob), 1.0) * ellipse_area / true_area;
    const double spread = whole.xx + whole.yy;
    const double centroid_error = kCentroidError * 2 * std::sqrt(spread);
    measured_ = {area, 0, 0, whole.xx, whole.xy, whole.yy};
    errors_ = {kAreaError * area,     centroid_error,        centroid_error,
               kSpreadError * spread, kSpreadError * spread, kSpreadError * spread};
    for (int iteration = 0; iteration < kIterations; ++iteration) improve();
  }

  // In x, y and the angle.
  Pose correction(std::size_t index) const { return in_pixels(index, corrections_[index]); }

 private:
  static double determinant(const Body& body) { return body.xx * body.yy - body.xy * body.xy; }

  Pose in_pixels(std::size_t index, const Pose& correction) const {
    const auto [along, across, angle] = deviations_[index];
    const Point shift =
        rotated({correction[0] * along, correction[1] * across}, direction(predicted_[index][2]));
    return {shift.x, shift.y, correction[2] * angle};
  }

  Body body(std::size_t index, const Pose& correction) const {
    Pose pose = in_pixels(index, correction);
    for (std::size_t k = 0; k < kPoseSize; ++k) pose[k] += predicted_[index][k];
    return body_of({pose[0], pose[1]}, tracks_[index]->a, tracks_[index]->b, pose[2]);
  }

  Moments misfit(const std::array<Body, kMaxBodies>& bodies) const {
    Moments moments = union_moments(std::span(bodies).first(tracks_.size()));
    for (std::size_t m = 0; m < kMomentCount; ++m) {
      moments[m] = (moments[m] - measured_[m]) / errors_[m];
    }
    return moments;
  }

  // How the misfit changes with one part of one pose.
  Moments slope(std::array<Body, kMaxBodies> bodies, std::size_t index, std::size_t part) const {
    Pose moved = corrections_[index];
    moved[part] += 0.5;
    bodies[index] = body(index, moved);
    Moments change = misfit(bodies);
    moved[part] -= 1;
    bodies[index] = body(index, moved);
    const Moments before = misfit(bodies);
    for (std::size_t m = 0; m < kMomentCount; ++m) change[m] -= before[m];
    return change;
  }

  // With J the slopes and r the misfit, the corrections c become J' (J J' + I)^-1 (J c - r).
  void improve() {
    std::array<Body, kMaxBodies> bodies;
    for (std::size_t i = 0; i < tracks_.size(); ++i) bodies[i] = body(i, corrections_[i]);
    const std::size_t unknowns = kPoseSize * tracks_.size();
    std::array<Moments, kMaxBodies * kPoseSize> slopes;
    std::array<Moments, kMomentCount> normal{};
    Moments right = misfit(bodies);
    for (std::size_t m = 0; m < kMomentCount; ++m) {
      normal[m][m] = 1;
      right[m] = -right[m];
    }
    for (std::size_t u = 0; u < unknowns; ++u) {
      slopes[u] = slope(bodies, u / kPoseSize, u % kPoseSize);
      for (std::size_t m = 0; m < kMomentCount; ++m) {
        right[m] += slopes[u][m] * corrections_[u / kPoseSize][u % kPoseSize];
        for (std::size_t n = 0; n < kMomentCount; ++n) normal[m][n] += slopes[u][m] * slopes[u][n];
      }
    }
    const Moments weights = solve(normal, right);
    for (std::size_t u = 0; u < unknowns; ++u) {
      const double sum = std::inner_product(weights.begin(), weights.end(), slopes[u].begin(), 0.0);
      corrections_[u / kPoseSize][u % kPoseSize] =
          std::isfinite(sum) ? std::clamp(sum, -kMaxCorrection, kMaxCorrection) : 0;
    }
  }

  static constexpr double kMaxCorrection = 6;

  std::span<Track* const> tracks_;
  std::array<Pose, kMaxBodies> predicted_{};
  std::array<Pose, kMaxBodies> deviations_{};
  std::array<Pose, kMaxBodies> corrections_{};
  Moments measured_{};
  Moments errors_{};
};

void turn(Track& track, double correction) {
  track.angle = static_cast<float>(std::remainder(track.angle + correction, 2 * std::numbers::pi));
  track.spin = static_cast<float>(kSpinDecay * track.spin + kSpinGain * correction);
}

// Draws the velocity towards a walk straight ahead. That decides who is who when two that have
// stopped on top of each other move on.
void steer(Track& track) {
  const Point heading = direction(track.angle);
  const Point own = rotated(track.velocity, {heading.x, -heading.y});
  const double shortfall = std::max(0.0, kCruise * track.speed - own.x);
  track.velocity = rotated({own.x + kResume * shortfall, (1 - kSteer) * own.y}, heading);
}

}  // namespace

double radial_position(const OrientedEllipse& ellipse, Point place) {
  const double angle = ellipse.angle_deg * kRadiansPerDegree;
  const Point axis{std::cos(angle), std::sin(angle)};
  const Point offset = place - ellipse.centre;
  return std::sqrt(squared({dot(offset, axis) / std::max(ellipse.a, kMinSemiAxis),
                            dot(offset, {-axis.y, axis.x}) / std::max(ellipse.b, kMinSemiAxis)}));
}

void follow_within(const Detection& blob, std::span<Track* const> tracks, bool fit_poses) {
  for (Track* track : tracks) {
    track->place = track->place + track->elapsed_frames() * track->velocity;
    track->angle += track->spin;
  }
  if (fit_poses && tracks.size() <= kMaxBodies) {
    const PoseFit fit(blob, tracks);
    for (std::size_t i = 0; i < tracks.size(); ++i) {
      const auto [x, y, angle] = fit.correction(i);
      tracks[i]->place = tracks[i]->place + Point{x, y};
      tracks[i]->velocity = tracks[i]->velocity + kCorrectionGain * Point{x, y};
      turn(*tracks[i], angle);
      if (moves_head_first(*tracks[i])) steer(*tracks[i]);
    }
  } else {
    for (Track* track : tracks) turn(*track, 0);
  }
  for (Track* track : tracks) {
    const double outside = radial_position(blob.shape, track->place);
    if (outside <= 1) continue;
    track->place = blob.shape.centre + (1 / outside) * (track->place - blob.shape.centre);
    track->velocity = (1 / outside) * track->velocity;
  }
}

double turn_to(const Track& track, const OrientedEllipse& shape) {
  return std::remainder(shape.angle_deg * kRadiansPerDegree - track.angle - track.spin,
                        std::numbers::pi);
}

void follow_shape(Track& track, const OrientedEllipse& shape, float log_area) {
  const bool is_new = track.a == 0;
  float gain = is_new ? 1 : kShapeGain;
  const float growth = log_area - track.features[kLogArea];
  const bool is_fading = growth < -kFadingLoss && track.links < kMaxFadingLinks;
  if (growth > kEmergingGrowth || is_fading) {
    gain = std::max(gain, kEmergingGain);
    track.features[kLogArea] += gain * growth;
  }
  track.a += gain * (static_cast<float>(shape.a) - track.a);
  track.b += gain * (static_cast<float>(shape.b) - track.b);
  const double correction = turn_to(track, shape);
  track.angle += track.spin;
  turn(track, correction);
  if (is_new || track.merged_frames > 0) track.spin = 0;

  const auto speed = static_cast<float>(std::sqrt(squared(track.velocity)));
  const auto forward = static_cast<float>(dot(track.velocity, direction(track.angle)));
  const float speed_gain = std::max(kSpeedGain, 1 / static_cast<float>(track.links + 1));
  track.speed += speed_gain * (speed - track.speed);
  track.forward_speed += speed_gain * (forward - track.forward_speed);
  if (track.forward_speed >= 0) return;
  track.forward_speed = -track.forward_speed;
  track.angle += std::numbers::pi_v<float>;
}

}  // namespace fovea::linking
