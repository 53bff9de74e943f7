// The two small networks of the pupil search, on any back end. Every one gives the same bits.
#pragma once

#include "kernels/gpu/prelude_host.hpp"

namespace fovea::dialect {
#include "kernels/pupil/network_io.cl"
}  // namespace fovea::dialect

namespace fovea::pupil {

using dialect::Crop;
using dialect::Detections;
using dialect::Refinement;

inline Crop next_crop(const Crop& crop, const Refinement& refinement, bool mirrored) {
  const float* outputs = refinement.outputs;
  return dialect::next_crop(crop, outputs[dialect::REFINED_X], outputs[dialect::REFINED_Y],
                            outputs[dialect::REFINED_RADIUS], mirrored ? 1 : 0);
}

// For one frame at a time. Calls block.
//
// A caller that has refined a proposal, or a crop of its own, mostly goes on to that one's
// next_crop(), plain and mirrored. A GPU works out all of those in the same round trip.
class Networks {
 public:
  virtual ~Networks() = default;
  // A hint that detect(false) is likely to follow. It does not block, and changes no answer.
  virtual void expect_search() {}
  // In the inverted frame, it proposes only what is dark there.
  virtual Detections detect(bool inverted) = 0;
  virtual Refinement refine(const Crop& crop) = 0;
};

}  // namespace fovea::pupil
