#include "kernels/linking/turnover_model.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::linking {
namespace {

constexpr double kPriorSamples = 10;
constexpr double kPriorTurnover = 0.02;
constexpr double kPriorReturned = 0.3;
constexpr double kMinShare = 0.002;
constexpr double kMaxTurnover = 0.5;
constexpr double kMinReturned = 0.02;
constexpr double kMaxReturned = 0.9;
constexpr double kEdgeDeviations = 3;
// What went missing at an edge has probably left, and what appears there is something else.
constexpr double kCostOfLeaving = 8;

double share(const RunningMean& seen, double prior, double min, double max) {
  const double sum = seen.mean() * seen.weight() + prior * kPriorSamples;
  return std::clamp(sum / (seen.weight() + kPriorSamples), min, max);
}

}  // namespace

TurnoverModel::TurnoverModel(const Scene& scene)
    : area_(1.0 * scene.width * scene.height),
      middle_{(scene.width - 1) / 2.0, (scene.height - 1) / 2.0} {}

void TurnoverModel::begin_frame(std::size_t detections, double variance) {
  variance_ = variance;
  density_ = std::max(static_cast<double>(detections), 1.0) / area_;
  lost_share_ = share(lost_, kPriorTurnover, kMinShare, kMaxTurnover);
  born_share_ = share(born_, kPriorTurnover, kMinShare, kMaxTurnover);
  returned_share_ = share(returned_, kPriorReturned, kMinReturned, kMaxReturned);
  inner_cost_of_birth_ = -std::log(born_share_ * density_);
}

// That a step from `place` crosses the nearest edge.
double TurnoverModel::chance_outside(Point place, double variance) const {
  const double across = middle_.x - std::abs(place.x - middle_.x);
  const double down = middle_.y - std::abs(place.y - middle_.y);
  const double limit = kEdgeDeviations * kEdgeDeviations * variance;
  if (across * std::abs(across) > limit && down * std::abs(down) > limit) return 0;
  const double margin = std::max(0.0, std::min(across, down));
  return std::erfc(margin / std::sqrt(2 * variance)) / 2;
}

double TurnoverModel::odds_of_detection(const Track& track, const Prediction& prediction) const {
  const double seen = track.missed_frames == 0 ? 1 - lost_share_ : returned_share_;
  const double outside = chance_outside(prediction.place, prediction.variance);
  const double odds = seen / (1 - seen + seen * outside);
  return track.missed_frames > 0 && outside > 0 ? odds * std::exp(-kCostOfLeaving * outside) : odds;
}

double TurnoverModel::cost_of_birth(Point place) const {
  const double entering = chance_outside(place, variance_);
  return entering == 0 ? inner_cost_of_birth_ : -std::log((born_share_ + entering) * density_);
}

void TurnoverModel::learn_from_track(const Track& track, const Prediction& prediction, bool seen) {
  if (chance_outside(prediction.place, prediction.variance) > 0) return;
  if (track.missed_frames == 0) return lost_.add(seen ? 0 : 1);
  returned_.add(seen ? 1 : 0);
}

void TurnoverModel::learn_from_detection(Point place, bool is_new) {
  if (chance_outside(place, variance_) == 0) born_.add(is_new ? 1 : 0);
}

void TurnoverModel::end_frame() {
  for (RunningMean* mean : {&lost_, &returned_, &born_}) mean->end_frame();
}

void TurnoverModel::save(std::vector<double>& state) const {
  for (const RunningMean* mean : {&lost_, &returned_, &born_}) mean->save(state);
}

void TurnoverModel::load(StateReader& state) {
  for (RunningMean* mean : {&lost_, &returned_, &born_}) mean->load(state);
}

}  // namespace fovea::linking
