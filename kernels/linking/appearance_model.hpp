#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <tuple>
#include <vector>

#include "kernels/linking/detection.hpp"
#include "kernels/linking/running_mean.hpp"
#include "kernels/linking/track.hpp"

namespace fovea::linking {

double area_of(const Detection& detection);
Features features_of(const Detection& detection);

// Learns how well size, shape and brightness tell objects apart, by comparing how much each differs
// along a track and between tracks. Among objects that are all alike, it has no effect.
class AppearanceModel {
 public:
  // The logarithm of how much likelier the two are if they are of one object than of two.
  double evidence(const Features& track, const Features& detection) const {
    float sum = evidence_if_equal_;
    for (std::size_t i = 0; i < kCount; ++i) {
      sum -= weights_[i] * (track[i] - detection[i]) * (track[i] - detection[i]);
    }
    return std::max(sum, kMinEvidence);
  }

  // Learns from a link and from a detection of some other object, if there is one.
  void learn(const Features& track, const Features& linked, const Features* other);
  static void follow(Track& track, const Features& detection);
  void end_frame();

  void save(std::vector<double>& state) const;
  void load(StateReader& state);

 private:
  static constexpr std::size_t kCount = std::tuple_size_v<Features>;
  // Any object may look different for a frame, as when it touches another.
  static constexpr float kMinEvidence = -3;

  void derive();

  std::array<RunningMean, kCount> same_;  // Squared differences.
  std::array<RunningMean, kCount> other_;
  Features weights_{};
  float evidence_if_equal_ = 0;
};

}  // namespace fovea::linking
