// Compiles the parts of the GPU source that work on one peak at a time as C++. So there is one text
// of them, and all back ends give the same bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace fovea::spots {

using std::clamp;
using std::fabs;
using std::max;
using std::min;
using std::sqrt;
using uint = std::uint32_t;
using uint64 = std::uint64_t;

// No NaN gets this far, and the library's versions are calls.
inline float fmin(float a, float b) { return min(a, b); }
inline float fmax(float a, float b) { return max(a, b); }
inline float as_float(uint bits) { return std::bit_cast<float>(bits); }
inline uint as_uint(float value) { return std::bit_cast<uint>(value); }

#define DEVICE inline
#define GLOBAL
#define LOCAL
#define UNROLL _Pragma("GCC unroll 8")
#define NO_UNROLL
// clang-format off
#include "kernels/gpu/border.cl"
#include "kernels/spots/pyramid.cl"
#include "kernels/spots/measure.cl"
// clang-format on
#undef DEVICE
#undef GLOBAL
#undef LOCAL
#undef UNROLL
#undef NO_UNROLL

}  // namespace fovea::spots
