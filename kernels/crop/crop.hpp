// The `crop` stage: a rectangle of the image.
#pragma once

#include "kernels/core/stage.hpp"

namespace fovea {

// Fills the output from the input's first plane, less some of each row's start and the top rows.
void crop_on_cpu(const CpuRun& run, int skipped_bytes, int skipped_rows);
Expected crop_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
