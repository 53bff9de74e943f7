// Compiles the parts of the GPU source that work on one probe, cell or patch as C++. So there is
// one text of them, and all back ends give the same mask.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/gpu/prelude_host.hpp"

namespace fovea::background {

using dialect::clamp, dialect::max, dialect::min;
using dialect::uchar, dialect::uint, dialect::uint64, dialect::ushort;
using int64 = std::int64_t;  // NOLINT(readability-identifier-naming)

// clang-format off
#include "kernels/background/model.cl"
#include "kernels/background/probes.cl"
#include "kernels/background/cells.cl"
#include "kernels/background/outline.cl"
#include "kernels/background/cleanup.cl"
// clang-format on

}  // namespace fovea::background
