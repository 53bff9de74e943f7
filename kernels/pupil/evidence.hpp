// What speaks for an ellipse being a pupil. Every measure is a ratio, so neither gain nor offset
// changes it.
#pragma once

#include "kernels/pupil/outline.hpp"

namespace fovea::pupil {

// From a probe of Reach::close.
struct Evidence {
  float support = 0;    // The share of the outline that has a fitting edge.
  float closure = 0;    // The share of it that has something brighter outside.
  float evenness = 0;   // The share of the inside that is as dark as the pupil.
  float sharpness = 0;  // The step at the edge, over the contrast.
  float roughness = 0;  // How much the surround varies from ray to ray, over the contrast.
  float depth = 0;      // How much darker it gets towards the middle, over the contrast.
  float level = 0;      // Just inside the outline, in the samples' units.
  float contrast = 0;
};

Evidence weigh_evidence(const Fit& fit, const ProbeResult& result);

}  // namespace fovea::pupil
