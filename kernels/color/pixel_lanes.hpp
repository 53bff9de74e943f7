// RGB pixels in 32-bit lanes, and weighted sums of their channels. Each block of a vector works
// through 16 pixels in quarters, so that packing the results puts them in order.
// Include it after block_lanes.hpp. Like that header, it is read once for each SIMD target.

#include <array>
#include <cstdint>

#include "kernels/color/weights.hpp"

FOVEA_SIMD_BEGIN

// Of one pixel, without the bias.
HWY_INLINE int weigh(const std::uint8_t* pixel, const PixelWeights& weights) {
  return weights.first * pixel[0] + weights.second * pixel[1] + weights.third * pixel[2];
}

HWY_INLINE std::uint8_t luma_of(const std::uint8_t* pixel, const PixelWeights& weights) {
  return static_cast<std::uint8_t>((weigh(pixel, weights) + weights.bias) >> kWeightBits);
}

#if HWY_TARGET != HWY_SCALAR

constexpr int kQuarterPixels = 4;
using Halves = Blocks<std::int16_t>;
using Words = Blocks<std::int32_t>;
// For each byte of a block, the byte that it is taken from.
using Picks = std::array<std::uint8_t, kBlockBytes>;
constexpr std::uint8_t kPicksZero = 0x80;

HWY_INLINE Blocks<std::uint8_t> pick(Blocks<std::uint8_t> bytes, const Picks& picks) {
  return hn::TableLookupBytesOr0(bytes, hn::LoadDup128(BlockTag<std::uint8_t>(), picks.data()));
}

// Two channels of four pixels, as the halves of their lanes.
template <int Channels, int Low, int High>
alignas(kBlockBytes) constexpr Picks kChannelPicks = [] {
  Picks picks{};
  for (int i = 0; i < kBlockBytes; ++i) {
    picks[i] = i % 2 == 1 ? kPicksZero : i / 4 * Channels + (i % 4 == 0 ? Low : High);
  }
  return picks;
}();

struct Quarter {
  Halves outer;  // The first channel and the third.
  Halves green;  // Twice over.
};

// With three channels it reads four bytes too far.
template <int Channels>
HWY_INLINE Quarter load_quarter(const std::uint8_t* from) {
  constexpr int kStep = kBlockBytes * Channels;
  constexpr std::array<std::int32_t, 4> kOffsets{0, kStep, 2 * kStep, 3 * kStep};
  const auto bytes = load_blocks(from, kOffsets.data());
  return {as<std::int16_t>(pick(bytes, kChannelPicks<Channels, 0, 2>)),
          as<std::int16_t>(pick(bytes, kChannelPicks<Channels, 1, 1>))};
}

HWY_INLINE Halves all_pairs(std::int16_t low, std::int16_t high) {
  return as<std::int16_t>(all<std::int32_t>(high * 0x10000 + static_cast<std::uint16_t>(low)));
}

HWY_INLINE Words luma_of(const Quarter& pixels, const PixelWeights& weights) {
  const Words sum = hn::Add(dot_pairs(pixels.outer, all_pairs(weights.first, weights.third)),
                            dot_pairs(pixels.green, all_pairs(weights.second, 0)));
  return hn::ShiftRight<kWeightBits>(hn::Add(sum, all(weights.bias)));
}

#endif

FOVEA_SIMD_END
