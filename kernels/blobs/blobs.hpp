#pragma once

#include "kernels/core/stage.hpp"

namespace fovea::blobs {

TableSpec blobs_table();

// Its table lacks the ids, which depend on earlier frames.
Expected blobs_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea::blobs
