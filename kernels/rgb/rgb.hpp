// The `rgb` stage. Its operation and CPU code are shared with `gray`, in kernels/color.
#pragma once

#include "kernels/core/stage.hpp"

namespace fovea {

Expected rgb_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
