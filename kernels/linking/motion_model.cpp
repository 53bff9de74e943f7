#include "kernels/linking/motion_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fovea::linking {
namespace {

// With fewer objects, their mean step says nothing about any other object.
constexpr double kMinLinksForDrift = 8;
constexpr double kMinLinksForFlow = 128;
constexpr double kMinSampledLinks = 768;  // Of a crowd, it learns from up to twice as many.
// An estimate is used as far as it exceeds this many of its standard errors.
constexpr double kSignificance = 3;
constexpr double kVelocityGain = 0.5;
constexpr float kOwnVarianceGain = 0.125F;
// A track with so many links is judged by its own steps, if those clearly differ from the rest's.
constexpr int kLinksForOwnModel = 4;
constexpr float kBallisticVarianceRatio = 0.5F;
constexpr float kRandomVarianceRatio = 1.25F;

// Shrinks a mean of vectors towards zero, and to zero if it could be chance.
Point significant_part(Point mean, double variance, double samples) {
  const double noise = kSignificance * kSignificance * variance / std::max(samples, 1.0);
  return squared(mean) > noise ? (1 - noise / squared(mean)) * mean : Point{};
}

}  // namespace

MotionModel::MotionModel(const Scene& scene)
    : cells_per_pixel_{1.0 * kFlowSide / scene.width, 1.0 * kFlowSide / scene.height} {}

template <typename Model, typename Visit>
void MotionModel::for_each_mean(Model& model, const Visit& visit) {
  for (auto* mean :
       {&model.links_per_frame_, &model.drift_.x, &model.drift_.y, &model.step_variance_,
        &model.residual_variance_, &model.step_times_velocity_, &model.squared_velocity_}) {
    visit(*mean);
  }
  for (auto& cell : model.cell_steps_) {
    visit(cell.x);
    visit(cell.y);
  }
}

void MotionModel::restart(Point drift, double variance) {
  for_each_mean(*this, [](RunningMean& mean) { mean = {}; });
  step_variance_.restart_at(variance);
  residual_variance_.restart_at(variance);
  flow_.fill(drift);
  persistence_ = 0;
  sample_mask_ = 0;
}

inline int MotionModel::cell_of(const Point& place) const {
  const auto cell = [](double at) { return std::clamp(static_cast<int>(at), 0, kFlowSide - 1); };
  return cell(place.y * cells_per_pixel_.y) * kFlowSide + cell(place.x * cells_per_pixel_.x);
}

inline double MotionModel::persistence_of(const Track& track) const {
  if (track.links < kLinksForOwnModel) return persistence_;
  // Without branches, which could not be predicted.
  const int is_ballistic =
      static_cast<int>(track.turn_variance < kBallisticVarianceRatio * track.step_variance);
  const int is_random =
      static_cast<int>(track.turn_variance > kRandomVarianceRatio * track.step_variance);
  return std::array{0.0, persistence_, 1.0}[1 + is_ballistic - is_random];
}

inline void MotionModel::predict(const Track& track, Prediction& prediction) const {
  const double frames = track.elapsed_frames();
  const double persistence = persistence_of(track);
  Point step = flow_[cell_of(track.place)];
  double common = step_variance_.mean();
  if (track.links > 0) {
    step = step + persistence * (track.velocity - step);
    common = residual_variance_.mean();
  }
  // Its own variance rests on few steps, so it counts only from three times the common one on.
  const double own =
      track.step_variance + persistence * (track.turn_variance - track.step_variance);
  const double variance = std::max({common, own - 2 * common, kMinVariance});
  // Random steps add up over a gap as its root, and an error of the velocity in proportion.
  prediction = {track.place + frames * step, variance * frames * (1 + persistence * (frames - 1))};
}

void MotionModel::predict(std::span<const Track> tracks,
                          std::vector<Prediction>& predictions) const {
  predictions.resize(tracks.size());
  for (std::size_t index = 0; index < tracks.size(); ++index)
    predict(tracks[index], predictions[index]);
}

void MotionModel::follow(Track& track, const Point& place, bool is_surprise) {
  const double frames = track.elapsed_frames();
  const int cell = cell_of(track.place);
  const Point step = (1 / frames) * (place - track.place);
  const Point own_step = step - flow_[cell];
  const Point own_velocity = track.links > 0 ? track.velocity - flow_[cell] : Point{};
  const auto variance_of = [&](Point error) { return squared(error) * frames / 2; };

  if ((frame_links_++ & sample_mask_) == 0) {
    for (MeanStep* mean : {&drift_, &cell_steps_[cell]}) {
      mean->x.add(step.x);
      mean->y.add(step.y);
    }
    step_variance_.add_clipped(variance_of(own_step), kMinVariance);
    if (track.links > 0) {
      const Point residual = own_step - persistence_of(track) * own_velocity;
      residual_variance_.add_clipped(variance_of(residual), kMinVariance);
      step_times_velocity_.add(dot(own_step, own_velocity));
      squared_velocity_.add(squared(own_velocity));
    }
  }
  if (track.links == 0) {
    const auto common = static_cast<float>(step_variance_.mean());
    track.step_variance = track.turn_variance = std::max(track.step_variance, common);
  }

  const auto smooth = [&](float& variance, Point error) {
    const auto seen = static_cast<float>(variance_of(error));
    variance += (is_surprise && seen > variance ? 1 : kOwnVarianceGain) * (seen - variance);
  };
  smooth(track.step_variance, own_step);
  smooth(track.turn_variance, own_step - own_velocity);
  track.velocity = track.velocity + (track.links > 0 ? kVelocityGain : 1) * (step - track.velocity);
  track.place = place;
}

void MotionModel::end_frame() {
  if (frame_links_ > 0) links_per_frame_.add(frame_links_);
  frame_links_ = 0;
  for_each_mean(*this, [](RunningMean& mean) { mean.end_frame(); });
  derive();
}

void MotionModel::derive() {
  const double variance = std::max(step_variance_.mean(), 0.0);
  persistence_ = 0;
  if (squared_velocity_.mean() > 0) {
    const double slope = step_times_velocity_.mean() / squared_velocity_.mean();
    const double error = std::sqrt(std::max(residual_variance_.mean(), 0.0) /
                                   (squared_velocity_.mean() * squared_velocity_.weight()));
    if (slope > kSignificance * error) persistence_ = std::min(slope, 1.0);
  }

  const double links = links_per_frame_.mean();
  sample_mask_ =
      std::bit_floor(static_cast<unsigned>(std::clamp(links / kMinSampledLinks, 1.0, 1024.0))) - 1;
  const Point drift = links < kMinLinksForDrift
                          ? Point{}
                          : significant_part(drift_.mean(), variance, drift_.x.weight());
  flow_.fill(drift);
  if (links < kMinLinksForFlow) return;
  for (std::size_t cell = 0; cell < flow_.size(); ++cell) {
    const MeanStep& steps = cell_steps_[cell];
    // The steps of an object that keeps its velocity are not independent samples.
    const double samples = steps.x.weight() * (1 - persistence_);
    if (samples > 0)
      flow_[cell] = drift + significant_part(steps.mean() - drift, variance, samples);
  }
}

void MotionModel::save(std::vector<double>& state) const {
  for_each_mean(*this, [&](const RunningMean& mean) { mean.save(state); });
}

void MotionModel::load(StateReader& state) {
  for_each_mean(*this, [&](RunningMean& mean) { mean.load(state); });
  derive();
}

}  // namespace fovea::linking
