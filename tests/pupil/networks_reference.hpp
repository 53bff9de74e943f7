// The pupil's networks, slow and obvious.
#pragma once

#include "kernels/core/image.hpp"
#include "kernels/pupil/networks.hpp"
#include "kernels/pupil/settings.hpp"

namespace fovea::test {

pupil::Detections reference_detect(const pupil::Settings& settings, const ConstImageView& frame,
                                   bool inverted);
pupil::Refinement reference_refine(const ConstImageView& frame, const pupil::Crop& crop);

}  // namespace fovea::test
