#pragma once

#include <algorithm>
#include <vector>

#include "kernels/core/tracker_state.hpp"

namespace fovea::linking {

// The mean of the samples of about the last 20 frames, or of fewer frames if those hold plenty.
class RunningMean {
 public:
  double mean() const { return mean_; }
  double weight() const { return weight_; }

  void add(double sample) {
    frame_sum_ += sample;
    ++frame_count_;
  }
  // For squares. An outlier counts as a few times the mean, or as `floor` if that is more.
  void add_clipped(double sample, double floor) {
    add(std::min(sample, std::max(floor, kClipFactor * mean_)));
  }
  // The frame's samples count from now on.
  void end_frame() {
    if (frame_count_ == 0) return;
    weight_ = std::min(kDecay * weight_, kMaxWeight) + frame_count_;
    mean_ += (frame_sum_ - frame_count_ * mean_) / weight_;
    frame_sum_ = frame_count_ = 0;
  }
  void restart_at(double mean) {
    mean_ = mean;
    weight_ = 1;
  }

  void save(std::vector<double>& state) const { state.insert(state.end(), {mean_, weight_}); }
  void load(StateReader& state) {
    mean_ = state.take<double>(-kLargest, kLargest);
    weight_ = state.take<double>(0, kLargest);
  }

 private:
  static constexpr double kDecay = 0.95;
  static constexpr double kMaxWeight = 2000;
  static constexpr double kClipFactor = 7;
  static constexpr double kLargest = 1e15;

  double mean_ = 0;
  double weight_ = 0;
  double frame_sum_ = 0;
  double frame_count_ = 0;
};

}  // namespace fovea::linking
