// Finds the pupil in a frame that stands alone.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/pupil/frame_view.hpp"

namespace fovea::pupil {

struct Candidate {
  Ellipse ellipse;
  Evidence on_level{};
  Evidence on_frame{};
  float within_iris = 0;  // From 0 to 1: how clearly it lies in a larger, lighter round thing.
  float holds_pupil = 0;  // The reverse: how clearly it is the iris around another candidate.
  float prominence = 1;   // Its contrast, as a share of the strongest among its rivals.
  // Below this size, gaps among lashes and hairs are common, so it needs better evidence.
  float ample_radius = 1;
  int seed = 0;           // As in Lead.
  bool is_inner = false;  // Whether it comes from kInner.

  float support() const { return std::max(on_level.support, on_frame.support); }
  // The estimated chance that this is the pupil.
  float presence() const { return 1 / (1 + std::exp(-log_odds())); }
  float log_odds() const;
  // The presence, lowered when part of the outline is missing and so the ellipse is less certain.
  float confidence() const;
};

// Whether the settings allow a pupil of this size at this place.
bool is_allowed(const Ellipse& ellipse, const Settings& settings);

// The likeliest candidate, however unlikely it is.
std::optional<Candidate> search(FrameView& frame, const Settings& settings);

}  // namespace fovea::pupil
