#pragma once

#include <span>
#include <vector>

#include "kernels/core/stage.hpp"

namespace fovea {

// The mask of each frame, from a new model.
std::vector<Expected> background_reference(std::span<const ConstImageView> frames,
                                           const Params& params);

}  // namespace fovea
