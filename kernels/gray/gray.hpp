// The `gray` stage. Its operation and CPU code are shared with `rgb`, in kernels/color.
#pragma once

#include "kernels/core/stage.hpp"

namespace fovea {

Expected gray_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
