// The `crop` stage: a rectangle of the image.
#pragma once

#include "kernels/core/stage.hpp"

namespace fovea {

Expected crop_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
