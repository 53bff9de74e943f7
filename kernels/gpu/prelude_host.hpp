// The kernel dialect as C++, so that the CPU back end can compile a .cl file's DEVICE functions and
// get the very same bits. Such a file has no kernels, or keeps them under #ifndef FOVEA_HOST.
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
#define NO_UNROLL

namespace fovea::dialect {

// NOLINTBEGIN(readability-identifier-naming)
using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
using uint64 = std::uint64_t;
// NOLINTEND(readability-identifier-naming)

// Unlike the C library's, these vectorise. They differ from it only for NaN.
DEVICE float fmin(float a, float b) { return a < b ? a : b; }
DEVICE float fmax(float a, float b) { return a > b ? a : b; }
DEVICE float fabs(float value) { return std::fabs(value); }
DEVICE float sqrt(float value) { return std::sqrt(value); }
template <typename T>
DEVICE T min(T a, T b) {
  return a < b ? a : b;
}
template <typename T>
DEVICE T max(T a, T b) {
  return a > b ? a : b;
}
template <typename T>
DEVICE T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}
DEVICE float as_float(uint bits) { return std::bit_cast<float>(bits); }
DEVICE uint as_uint(float value) { return std::bit_cast<uint>(value); }

}  // namespace fovea::dialect
