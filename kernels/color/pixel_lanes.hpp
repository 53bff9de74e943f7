// Vectors with one RGB pixel in each 32-bit lane, and weighted sums of their bytes.
// Include it after kernels/core/simd.hpp. Like that header, it is read once for each SIMD target.

#include <cstdint>

#include "kernels/color/weights.hpp"

FOVEA_SIMD_BEGIN

// A step of four such vectors stays within a row's padding.
using PixelTag = hn::CappedTag<std::int32_t, kRowAlignmentPixels / 4>;
using PixelVec = hn::Vec<PixelTag>;
constexpr PixelTag kPixels;

HWY_INLINE int pixel_lanes() { return static_cast<int>(hn::Lanes(kPixels)); }

HWY_INLINE PixelVec set_halves(std::int16_t low, std::int16_t high) {
  return hn::Set(kPixels, high * 0x10000 + static_cast<std::uint16_t>(low));
}

#if HWY_TARGET == HWY_SCALAR

template <int Channels>
HWY_INLINE PixelVec load_pixels(const std::uint8_t* from) {
  return hn::Set(kPixels, from[0] | from[1] << 8 | from[2] << 16);
}

HWY_INLINE PixelVec odd_bytes(PixelVec pixels) {
  return hn::And(hn::ShiftRight<8>(pixels), hn::Set(kPixels, 0xff));
}

HWY_INLINE PixelVec dot_halves(PixelVec a, PixelVec b) {
  const int low = static_cast<std::int16_t>(a.raw) * static_cast<std::int16_t>(b.raw);
  return hn::Set(kPixels, low + (a.raw >> 16) * (b.raw >> 16));
}

HWY_INLINE PixelVec add_neighbours(PixelVec left, PixelVec right) { return hn::Add(left, right); }

HWY_INLINE void store_levels(PixelVec a, PixelVec b, PixelVec c, PixelVec d, std::uint8_t* to) {
  for (const PixelVec level : {a, b, c, d}) *to++ = static_cast<std::uint8_t>(level.raw);
}

#else

constexpr hn::Repartition<std::uint8_t, PixelTag> kPixelBytes;
constexpr hn::Repartition<std::uint16_t, PixelTag> kPixelHalves;

// With three channels it reads a quarter of a vector too far, and a lane's top byte is a repeat.
template <int Channels>
HWY_INLINE PixelVec load_pixels(const std::uint8_t* from) {
  const PixelVec words = hn::BitCast(kPixels, hn::LoadU(kPixelBytes, from));
  if constexpr (Channels == 4) return words;
  // Bytes move only within 16-byte blocks, so each block first gets the words of its four pixels.
  alignas(64) static constexpr std::int32_t kWords[]{0, 1, 2, 2, 3, 4,  5,  5,
                                                     6, 7, 8, 8, 9, 10, 11, 11};
  alignas(16) static constexpr std::uint8_t kBytes[]{0, 1, 2, 2, 3, 4,  5,  5,
                                                     6, 7, 8, 8, 9, 10, 11, 11};
  const auto blocks = hn::TableLookupLanes(words, hn::SetTableIndices(kPixels, kWords));
  return hn::BitCast(kPixels, hn::TableLookupBytes(blocks, hn::LoadDup128(kPixelBytes, kBytes)));
}

// The second and fourth byte of each lane, as its halves.
HWY_INLINE PixelVec odd_bytes(PixelVec pixels) {
  return hn::BitCast(kPixels, hn::ShiftRight<8>(hn::BitCast(kPixelHalves, pixels)));
}

// In each lane, the dot product of the signed 16-bit halves.
HWY_INLINE PixelVec dot_halves(PixelVec a, PixelVec b) {
  const hn::Repartition<std::int16_t, PixelTag> halves;
  PixelVec rest = hn::Zero(kPixels);
  const PixelVec sum = hn::ReorderWidenMulAccumulate(
      kPixels, hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(kPixels), rest);
  return hn::RearrangeToOddPlusEven(sum, rest);
}

// The sum of each two neighbouring lanes, along `left` and then `right`.
HWY_INLINE PixelVec add_neighbours(PixelVec left, PixelVec right) {
  return hn::Add(hn::ConcatEven(kPixels, right, left), hn::ConcatOdd(kPixels, right, left));
}

// Stores the low byte of every lane.
HWY_INLINE void store_levels(PixelVec a, PixelVec b, PixelVec c, PixelVec d, std::uint8_t* to) {
  const auto halves = kPixelHalves;
  const auto ab = hn::ConcatEven(halves, hn::BitCast(halves, b), hn::BitCast(halves, a));
  const auto cd = hn::ConcatEven(halves, hn::BitCast(halves, d), hn::BitCast(halves, c));
  const auto bytes = kPixelBytes;
  hn::Store(hn::ConcatEven(bytes, hn::BitCast(bytes, cd), hn::BitCast(bytes, ab)), bytes, to);
}

#endif

// The first and third byte of each lane, as its halves.
HWY_INLINE PixelVec even_bytes(PixelVec pixels) {
  return hn::And(pixels, hn::Set(kPixels, 0x00ff00ff));
}

// `even` and `odd` are even_bytes() and odd_bytes() of pixels, or sums of those.
template <int Bits>
HWY_INLINE PixelVec weigh(PixelVec even, PixelVec odd, const PixelWeights& weights) {
  const PixelVec sum = hn::Add(dot_halves(even, set_halves(weights.first, weights.third)),
                               dot_halves(odd, set_halves(weights.second, weights.fourth)));
  return hn::ShiftRight<Bits>(hn::Add(sum, hn::Set(kPixels, weights.bias)));
}

HWY_INLINE PixelVec luma_of(PixelVec pixels, const PixelWeights& weights) {
  return weigh<kWeightBits>(even_bytes(pixels), odd_bytes(pixels), weights);
}

FOVEA_SIMD_END
