// Compiles the parts of the GPU source that work on one peak at a time as C++. So there is one text
// of them, and all back ends give the same bits.
#pragma once

#include "kernels/gpu/prelude_host.hpp"

namespace fovea::spots {

using dialect::as_float, dialect::as_uint, dialect::uint, dialect::uint64;
using dialect::clamp, dialect::fabs, dialect::fmax, dialect::fmin, dialect::max, dialect::min,
    dialect::sqrt;

// clang-format off
#include "kernels/gpu/border.cl"
#include "kernels/spots/pyramid.cl"
#include "kernels/spots/candidate.cl"
#include "kernels/spots/plateau.cl"
#include "kernels/spots/raft.cl"
#include "kernels/spots/laplacian.cl"
#include "kernels/spots/measure.cl"
#include "kernels/spots/crowd.cl"
#include "kernels/spots/site.cl"
// clang-format on

}  // namespace fovea::spots
