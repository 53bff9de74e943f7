// A blink of the synthetic eye, in frames that are chosen by how much of the pupil the lid covers.
#pragma once

#include <array>

#include "eval/clip.hpp"

namespace fovea::eval {

struct DrawnBlink {
  Clip clip;
  PupilTrack truth;
  // The frames with 40% of the pupil's area under the lid: as that falls, and as it rises.
  std::array<int, 2> partly_hidden{};
  FrameRange hidden;  // The lid covers all of the pupil.
};

// The seed also chooses the pupil's size and the number of reflections.
DrawnBlink draw_blink(int seed, int width, int height);

}  // namespace fovea::eval
