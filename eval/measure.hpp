// What the evaluation measures. docs/internals/accuracy.md gives the method.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "eval/figure.hpp"
#include "eval/scoring.hpp"
#include "pipeline/device_set.hpp"

namespace fovea::eval {

using Figures = std::vector<Figure>;

struct Measure {
  std::string name;
  // Runs on the given device. Throws Unavailable if a data set or a library is missing.
  std::function<Figures(const std::shared_ptr<Device>&)> run;
};

// These have goals, and their figures do not depend on the machine's speed.
std::vector<Measure> labelled_eye_measures();
std::vector<Measure> synthetic_eye_measures();
std::vector<Measure> video_measures();
std::vector<Measure> no_pupil_measures();
// The four above.
std::vector<Measure> pupil_measures();
std::vector<Measure> spot_measures();
std::vector<Measure> gaze_measures();
std::vector<Measure> agreement_measures(const std::shared_ptr<Device>& other);

// For a CPU device with one thread.
std::vector<Measure> speed_measures();

// Figures without goals: how often a pupil is right at each confidence, and on distorted frames.
std::vector<Measure> calibration_measures();
std::vector<Measure> robustness_measures();
Measure noisy_eye_measure();

// Of the results with a confidence of 0.8 or more, the share that is right.
Figure confident_figure(const HitCounts& counts);

}  // namespace fovea::eval
