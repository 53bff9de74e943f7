// The kernel dialect as C++, so that the CPU back end can compile a .cl file's DEVICE functions and
// get the very same bits. Such a file keeps its kernels under #ifndef FOVEA_HOST.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#define FOVEA_HOST 1
#define DEVICE [[gnu::always_inline]] inline
#define GLOBAL
#define LOCAL
#define RESTRICT __restrict__
#define UNROLL _Pragma("GCC unroll 64")

namespace fovea::dialect {

// NOLINTBEGIN(readability-identifier-naming)
using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
// NOLINTEND(readability-identifier-naming)

// Unlike the C library's, these vectorise. They differ from it only for NaN.
DEVICE float fmin(float a, float b) { return a < b ? a : b; }
DEVICE float fmax(float a, float b) { return a > b ? a : b; }
DEVICE float fabs(float value) { return std::fabs(value); }
DEVICE float sqrt(float value) { return std::sqrt(value); }
DEVICE int min(int a, int b) { return a < b ? a : b; }
DEVICE int max(int a, int b) { return a > b ? a : b; }
DEVICE int clamp(int value, int low, int high) { return min(max(value, low), high); }
DEVICE float clamp(float value, float low, float high) { return fmin(fmax(value, low), high); }
DEVICE float as_float(uint bits) { return std::bit_cast<float>(bits); }
DEVICE uint as_uint(float value) { return std::bit_cast<uint>(value); }

}  // namespace fovea::dialect
