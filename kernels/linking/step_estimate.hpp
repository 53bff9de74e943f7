// Estimates of the steps between unlinked tracks and unlinked detections, from their positions
// alone. `search` holds the unlinked detections, and `area` is the frame's, in pixels.
#pragma once

#include "kernels/linking/frame_links.hpp"
#include "kernels/linking/neighbour_search.hpp"

namespace fovea::linking {

struct StepEstimate {
  double variance = 0;  // On each axis, for one frame; 0 if most tracks have nothing in range.
  double chance = 1;    // That an unrelated detection lies within the median distance.
  // Whether the detections lie nearer to the tracks than chance would put them.
  bool is_significant = false;
  bool is_of_missing_tracks = false;  // So it is if no unlinked track was in the last frame.
};

// From the distance between each prediction and its nearest detection.
StepEstimate estimate_steps(const FrameLinks& frame, NeighbourSearch& search, double area,
                            double range);

// The shift that brings most predictions onto a detection, of up to three times their spacing.
Point estimate_shift(const FrameLinks& frame, NeighbourSearch& search, double area, double range);

}  // namespace fovea::linking
