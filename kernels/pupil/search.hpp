// Finds the pupil in a frame that stands alone.
#pragma once

#include <optional>

#include "kernels/pupil/evidence.hpp"

namespace fovea::pupil {

struct Candidate {
  Ellipse ellipse;
  Evidence on_level;
  Evidence on_frame;
  float within_iris = 0;  // From 0 to 1: how clearly it lies in a larger, lighter round thing.
  float prominence = 1;   // Its contrast, as a share of the strongest among its rivals.

  // The estimated chance that this is the pupil, and that the ellipse follows it.
  float confidence() const { return 1 / (1 + std::exp(-log_odds())); }
  float log_odds() const;
};

// Whether the settings allow a pupil of this size at this place.
bool is_allowed(const Ellipse& ellipse, const Settings& settings);

// The likeliest candidate, however unlikely it is.
std::optional<Candidate> search(FrameView& frame, const Settings& settings);

}  // namespace fovea::pupil
