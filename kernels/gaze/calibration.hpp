#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/core/table.hpp"
#include "kernels/gaze/lamp_pattern.hpp"
#include "kernels/gaze/polynomial.hpp"
#include "kernels/gaze/targets.hpp"

namespace fovea::gaze {

struct TargetReport {
  Point place;
  bool is_validation = false;
  // By a fit that it had no part in.
  Point gaze{Table::kMissing, Table::kMissing};

  double error() const { return length(gaze - place); }
};

// All that follows from the collected targets. It is worked out when a plan is built.
struct Calibration {
  LampPattern pattern;
  int pattern_targets = 0;  // How many targets show it.
  std::optional<Polynomial> mapping;
  int order = 0;
  int fitted_targets = 0;
  double extent = 0;  // The largest distance_from_centre() of a fitted target.
  std::vector<TargetReport> reports;
  double error = Table::kMissing;  // The mean of the fitted targets, each left out in turn.
  double max_error = Table::kMissing;
  double validation_error = Table::kMissing;
  std::string problem;  // Why there is no mapping, or which target is of no use.
};

Calibration calibrate(const std::vector<Target>& targets, bool uses_reflections);

}  // namespace fovea::gaze
