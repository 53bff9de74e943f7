#pragma once

#include <optional>

#include "kernels/pupil/search.hpp"

namespace fovea::pupil {

// Decides, frame by frame, where the pupil is or that there is none. The stage's operation owns it.
class Tracker {
 public:
  explicit Tracker(const Settings& settings) : settings_(settings) {}

  // Sets the pupil and the reflections, in the input's pixels.
  void process(FrameView& frame, Findings& findings);

 private:
  std::optional<Candidate> follow(FrameView& frame) const;
  bool is_credible(const Candidate& candidate) const;
  void remember(const std::optional<Candidate>& found);

  Settings settings_;
  std::optional<Candidate> previous_;  // The frame before, if it is worth following.
  std::optional<Ellipse> last_clear_;  // The whole pupil, as last seen.
  int frames_since_clear_ = 0;
};

}  // namespace fovea::pupil
