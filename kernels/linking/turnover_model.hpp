#pragma once

#include <cstddef>
#include <vector>

#include "kernels/linking/detection.hpp"
#include "kernels/linking/running_mean.hpp"
#include "kernels/linking/track.hpp"

namespace fovea::linking {

// Learns how often objects vanish, come back and newly appear. That decides how unlikely a step may
// be before a lost track and a new one are the better explanation. Both are likelier at the edges.
class TurnoverModel {
 public:
  explicit TurnoverModel(const Scene& scene);

  // Begins a frame, in which a usual step has this variance on each axis.
  void begin_frame(std::size_t detections, double variance);
  // The odds that the track is seen in this frame.
  double odds_of_detection(const Track& track, const Prediction& prediction) const;
  // Minus the logarithm of the number of new objects for each pixel there.
  double cost_of_birth(Point place) const;

  void learn_from_track(const Track& track, const Prediction& prediction, bool seen);
  void learn_from_detection(Point place, bool is_new);
  void end_frame();

  void save(std::vector<double>& state) const;
  void load(StateReader& state);

 private:
  double chance_outside(Point place, double variance) const;

  double area_;
  Point middle_;
  RunningMean lost_;      // The share of the last frame's objects that are missing.
  RunningMean returned_;  // The share of the missing ones that are back.
  RunningMean born_;      // The share of the detections that are new.

  // Of this frame.
  double variance_ = 1;
  double density_ = 1;
  double lost_share_ = 0;
  double returned_share_ = 0;
  double born_share_ = 0;
  double inner_cost_of_birth_ = 0;
};

}  // namespace fovea::linking
