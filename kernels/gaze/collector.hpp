// Waits for the eye to rest on a target, and averages it there.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/gaze/eye_sample.hpp"

namespace fovea::gaze {

struct CollectorSettings {
  double settle_s = 0;
  double sample_s = 0;
  double timeout_s = 0;
  double max_jitter_px = 0;  // 0: to suit the pupil's size.
  std::size_t min_reflections = 0;
  std::optional<EyeSample> previous;  // The eye on the last target, if that was elsewhere.
};

// The sums over one fixation.
class Fixation {
 public:
  void add(const EyeSample& eye, double step_s, double tolerance_px);
  double samples() const { return samples_; }
  double duration_s() const { return duration_s_; }
  // It has the reflections that were in most of the samples. There must be a sample.
  EyeSample mean() const;

  void save(std::vector<double>& state) const;
  void load(StateReader& state);

 private:
  struct Reflection {
    Point offsets;  // From the pupil, so that a few missing samples do not move its mean.
    double samples = 0;
  };

  double samples_ = 0;
  double duration_s_ = 0;
  Point pupils_;
  double radii_ = 0;
  std::array<Reflection, kMaxReflections> reflections_;
};

class Collector {
 public:
  enum class Phase : std::uint8_t { collecting, collected, failed };

  // `eye` is none if the frame has no confident pupil.
  void add(const std::optional<EyeSample>& eye, double step_s, const CollectorSettings& settings);

  Phase phase() const { return phase_; }
  double progress(const CollectorSettings& settings) const;
  EyeSample mean() const { return fixation_.mean(); }
  // What has cost the most time.
  std::string_view obstacle() const;

  void save(std::vector<double>& state) const;
  void load(StateReader& state);

 private:
  enum Obstacle : std::uint8_t { no_pupil, no_reflections, moving, on_previous, obstacle_count };

  void sample(const EyeSample& eye, double step_s, const CollectorSettings& settings);
  void start_again(Obstacle why, double step_s);

  Phase phase_ = Phase::collecting;
  double elapsed_s_ = 0;
  double unseen_s_ = 0;    // Since the last confident pupil.
  double recovery_s_ = 0;  // What remains of the wait after a blink.
  std::array<double, obstacle_count> lost_s_{};
  Fixation fixation_;
};

}  // namespace fovea::gaze
