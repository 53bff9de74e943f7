#pragma once

#include <vector>

#include "kernels/core/image.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {

// Runs stages over one image of any layout, on the calling thread, and returns the last one's
// image. It allocates: it is for previews and files, not for the frame path.
Image apply_on_host(const ConstImageView& image, const std::vector<StageSpec>& stages);

}  // namespace fovea
