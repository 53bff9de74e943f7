#include "kernels/linking/appearance_model.hpp"

#include <cmath>
#include <numbers>

#include "kernels/linking/quick_log.hpp"

namespace fovea::linking {
namespace {

constexpr double kMinVariance = 1e-4;  // No feature is taken to be steadier than 1%.
constexpr double kMinSamples = 6;
constexpr double kMinVarianceRatio = 2;
constexpr float kMinGain = 0.1F;

// 0 for a value that is not given.
float bounded_log(double value) {
  return value > 1e-30 && value < 1e30 ? quick_log(static_cast<float>(value)) : 0;
}

}  // namespace

double area_of(const Detection& detection) {
  return detection.area > 0 ? detection.area
                            : std::numbers::pi * detection.shape.a * detection.shape.b;
}

Features features_of(const Detection& detection) {
  const OrientedEllipse& shape = detection.shape;
  return {bounded_log(area_of(detection)), shape.a > shape.b ? bounded_log(shape.a / shape.b) : 0,
          bounded_log(detection.brightness)};
}

void AppearanceModel::learn(const Features& track, const Features& linked, const Features* other) {
  const auto add = [](RunningMean& mean, double difference) {
    if (mean.weight() == 0) return mean.add(difference * difference);
    mean.add_clipped(difference * difference, kMinVariance);
  };
  for (std::size_t i = 0; i < kCount; ++i) {
    add(same_[i], track[i] - linked[i]);
    if (other != nullptr) add(other_[i], track[i] - (*other)[i]);
  }
}

void AppearanceModel::follow(Track& track, const Features& detection) {
  const float gain = std::max(kMinGain, 1 / static_cast<float>(track.links + 2));
  for (std::size_t i = 0; i < kCount; ++i) {
    track.features[i] += gain * (detection[i] - track.features[i]);
  }
}

void AppearanceModel::end_frame() {
  for (std::size_t i = 0; i < kCount; ++i) {
    same_[i].end_frame();
    other_[i].end_frame();
  }
  derive();
}

// The ratio of two normal densities.
void AppearanceModel::derive() {
  weights_ = {};
  evidence_if_equal_ = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    const double same = std::max(same_[i].mean(), kMinVariance);
    const double other = other_[i].mean();
    if (other_[i].weight() < kMinSamples || other < kMinVarianceRatio * same) continue;
    weights_[i] = static_cast<float>((1 / same - 1 / other) / 2);
    evidence_if_equal_ += static_cast<float>(std::log(other / same) / 2);
  }
}

void AppearanceModel::save(std::vector<double>& state) const {
  for (std::size_t i = 0; i < kCount; ++i) {
    same_[i].save(state);
    other_[i].save(state);
  }
}

void AppearanceModel::load(StateReader& state) {
  for (std::size_t i = 0; i < kCount; ++i) {
    same_[i].load(state);
    other_[i].load(state);
  }
  derive();
}

}  // namespace fovea::linking
