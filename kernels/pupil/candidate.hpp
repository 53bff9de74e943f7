// A possible pupil: the refiner's estimate, and then the fit to its edges.
#pragma once

#include <optional>

#include "kernels/pupil/frame_view.hpp"
#include "kernels/pupil/settings.hpp"

namespace fovea::pupil {

struct Candidate {
  Ellipse ellipse;
  int bright = 0;  // These two as in Step.
  int hidden = 0;
  int inverted = 0;     // Whether the networks saw it in the inverted frame.
  float visible = 0;    // The share of the outline that is in sight.
  float presence = 0;   // The log of the odds that there is a pupil.
  float accuracy = 0;   // The same, that its centre and size are right.
  float error = 0;      // The expected one, in radii.
  Evidence evidence{};  // Zeros unless `ellipse` was fitted to edges.

  Step step(int reach) const { return {reach, bright, hidden}; }
  Crop crop() const {
    return {ellipse.x, ellipse.y, ellipse.radius(), inverted != 0 ? dialect::INVERTED : 0};
  }
  // Whether edges alone fix the ellipse.
  bool is_clear() const;
  // The chance that the centre is within a quarter of the radius, and the radius within 20%.
  float confidence() const;
};

// Whether the settings allow a pupil of this size at this place.
bool is_allowed(const Ellipse& ellipse, const Settings& settings);

// What the refiner makes of a crop, unless it sees no pupil there that the settings allow.
std::optional<Candidate> estimate(Networks& networks, const Crop& crop, const Settings& settings);

// Takes the ellipse from the edges, if there are enough and they agree with the estimate.
void fit_edges(FrameView& frame, Candidate& candidate);

// The ellipse from a fine look, if the edge is sharp enough for one.
Ellipse sharpened(FrameView& frame, const Candidate& candidate);

}  // namespace fovea::pupil
