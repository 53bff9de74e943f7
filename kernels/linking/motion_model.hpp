#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "kernels/linking/detection.hpp"
#include "kernels/linking/running_mean.hpp"
#include "kernels/linking/track.hpp"

namespace fovea::linking {

// Learns from the links how objects move: with a common drift or flow, with a velocity of their
// own, or at random. It predicts only as far as the steps so far were predictable.
class MotionModel {
 public:
  // No prediction is taken to be better than a quarter of a pixel.
  static constexpr double kMinVariance = 0.0625;

  explicit MotionModel(const Scene& scene);

  bool has_learned() const { return step_variance_.weight() > 0; }
  // Forgets everything, and expects steps with this mean and this variance on each axis.
  void restart(Point drift, double variance);

  double usual_variance() const { return std::max(step_variance_.mean(), kMinVariance); }
  void predict(std::span<const Track> tracks, std::vector<Prediction>& predictions) const;
  // Learns from a link, and moves the track on. After a surprise, it expects more such steps of it.
  void follow(Track& track, const Point& place, bool is_surprise);
  void end_frame();

  void save(std::vector<double>& state) const;
  void load(StateReader& state);

 private:
  static constexpr int kFlowSide = 8;  // In cells.

  struct MeanStep {
    RunningMean x;
    RunningMean y;

    Point mean() const { return {x.mean(), y.mean()}; }
  };

  void predict(const Track& track, Prediction& prediction) const;
  int cell_of(const Point& place) const;
  double persistence_of(const Track& track) const;
  void derive();
  template <typename Model, typename Visit>
  static void for_each_mean(Model& model, const Visit& visit);

  Point cells_per_pixel_;
  RunningMean links_per_frame_;
  MeanStep drift_;
  std::array<MeanStep, std::size_t{kFlowSide} * kFlowSide> cell_steps_;
  RunningMean step_variance_;      // About the flow.
  RunningMean residual_variance_;  // About the prediction, of tracks that have a velocity.
  // The regression of a step on the velocity before it, both taken relative to the flow.
  RunningMean step_times_velocity_;
  RunningMean squared_velocity_;
  unsigned frame_links_ = 0;

  // These follow from the means.
  std::array<Point, std::size_t{kFlowSide} * kFlowSide> flow_{};
  unsigned sample_mask_ = 0;  // It learns from the links whose number has none of these bits.
  double persistence_ = 0;    // The share of its velocity that an object keeps.
};

}  // namespace fovea::linking
