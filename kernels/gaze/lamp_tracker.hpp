#pragma once

#include <optional>
#include <vector>

#include "kernels/gaze/lamp_pattern.hpp"

namespace fovea::gaze {

// Chooses among a frame's matches by where the lamps were before, so that a stray reflection is not
// taken for a lamp, even while that lamp is hidden.
class LampTracker {
 public:
  // For every frame, also one without a pupil.
  void advance(double step_s);
  // None unless exactly one match can be the lamps.
  std::optional<LampMatch> choose(const LampMatches& matches, const EyeSample& eye);

  void save(std::vector<double>& state) const;
  void load(StateReader& state);

 private:
  bool continues(const LampMatch& match, const EyeSample& eye) const;

  // Of the last frame in which the lamps were found.
  LampMatch last_;
  Point pupil_;
  double radius_ = 0;
  double memory_s_ = 0;  // For how much longer those count.
  PointList strays_;     // Seen beside the lamps, and still there.
};

}  // namespace fovea::gaze
