// Blends the pixels that resample_cpu.cpp has gathered, with the arithmetic of pixels.cl.
// Include it after kernels/core/simd.hpp. Like that header, it is read once for each SIMD target.

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/warp/resample.hpp"
#include "kernels/warp/tile_scratch.hpp"

FOVEA_SIMD_BEGIN

HWY_INLINE const std::uint16_t* byte_weights(const warp::TileScratch& scratch) {
  return reinterpret_cast<const std::uint16_t*>(scratch.fractions_x.data());
}

// The fractions fill their words from the top.
template <typename Sample, typename Words>
HWY_INLINE void store_fractions(Words d, hn::Vec<Words> x, hn::Vec<Words> y,
                                warp::TileScratch& scratch, std::size_t index) {
  if constexpr (sizeof(Sample) == 1) {
    constexpr int kDropped = 32 - warp::kByteWeightBits;
    const auto both = hn::ShiftRight<kDropped>(x) | hn::ShiftLeft<8>(hn::ShiftRight<kDropped>(y));
    const hn::Rebind<std::uint16_t, Words> halves;
    hn::Store(hn::DemoteTo(halves, hn::BitCast(hn::RebindToSigned<Words>(), both)), halves,
              reinterpret_cast<std::uint16_t*>(scratch.fractions_x.data()) + index);
  } else {
    // The top 23 bits become the mantissa of a number from 1 to 2.
    const hn::Rebind<float, Words> floats;
    const auto one = hn::Set(floats, 1);
    const auto store_share = [&](auto fraction, std::uint32_t* to) HWY_ATTR {
      const auto share = hn::Or(hn::BitCast(floats, hn::ShiftRight<9>(fraction)), one) - one;
      hn::Store(hn::BitCast(d, share), d, to);
    };
    store_share(x, &scratch.fractions_x[index]);
    store_share(y, &scratch.fractions_y[index]);
  }
}

// Of numbers, or of vectors.
template <typename T>
HWY_INLINE T bilinear(T top_left, T top_right, T bottom_left, T bottom_right, T x, T y) {
  const T top = top_left + (top_right - top_left) * x;
  const T bottom = bottom_left + (bottom_right - bottom_left) * x;
  return top + (bottom - top) * y;
}

#if HWY_TARGET == HWY_SCALAR

template <typename Sample, int kChannels>
void blend_row(const warp::TileScratch& scratch, std::size_t first, Sample* to) {
  constexpr std::size_t kPairSamples = std::bit_ceil(2U * kChannels);
  for (std::size_t index = first; index < first + warp::kTileSide; ++index) {
    const Sample* top = reinterpret_cast<const Sample*>(scratch.tops.data()) + index * kPairSamples;
    const Sample* bottom =
        reinterpret_cast<const Sample*>(scratch.bottoms.data()) + index * kPairSamples;
    for (int i = 0; i < kChannels; ++i, ++to) {
      if constexpr (sizeof(Sample) == 1) {
        constexpr int kOne = 1 << warp::kByteWeightBits;
        const int x = byte_weights(scratch)[index] & 0xff;
        const int y = byte_weights(scratch)[index] >> 8;
        const auto across = [&](const Sample* pair) {
          return pair[i] * (kOne - x) + pair[kChannels + i] * x;
        };
        *to = (across(top) * (kOne - y) + across(bottom) * y + warp::kByteRounding) / (kOne * kOne);
      } else {
        const auto level =
            bilinear<float>(top[i], top[kChannels + i], bottom[i], bottom[kChannels + i],
                            std::bit_cast<float>(scratch.fractions_x[index]),
                            std::bit_cast<float>(scratch.fractions_y[index]));
        *to = static_cast<Sample>(std::is_integral_v<Sample> ? std::nearbyint(level) : level);
      }
    }
  }
}

#else

// Each 16-bit lane holds two bytes: the left sample and the right one, or the x and the y weight.
template <typename Halves, typename Vector = hn::Vec<Halves> >
HWY_INLINE auto blend_bytes(Halves d, Vector top, Vector bottom, Vector weights) {
  constexpr int kBits = warp::kByteWeightBits;
  const hn::RebindToSigned<Halves> levels;
  const auto low_byte = hn::Set(d, 0xff);
  const auto across = [&](Vector pair) HWY_ATTR {
    const Vector left = pair & low_byte;
    const Vector rise = (hn::ShiftRight<8>(pair) - left) * (weights & low_byte);
    return hn::BitCast(levels, hn::ShiftLeft<kBits>(left) + rise);
  };
  const auto upper = across(top);
  const auto share = hn::BitCast(levels, hn::AndNot(low_byte, weights));
  const auto level = upper + hn::MulFixedPoint15(across(bottom) - upper, share);
  return hn::ShiftRight<kBits>(level + hn::Set(levels, 1 << (kBits - 1)));
}

HWY_INLINE void blend_gray_bytes(const warp::TileScratch& scratch, std::size_t first,
                                 std::uint8_t* to) {
  const hn::CappedTag<std::uint16_t, warp::kTileSide> d;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  for (std::size_t x = 0; x < warp::kTileSide; x += hn::Lanes(d)) {
    const auto load = [&](const void* lanes) HWY_ATTR {
      return hn::Load(d, static_cast<const std::uint16_t*>(lanes) + first + x);
    };
    const auto levels = blend_bytes(d, load(scratch.tops.data()), load(scratch.bottoms.data()),
                                    load(byte_weights(scratch)));
    hn::Store(hn::DemoteTo(bytes, levels), bytes, to + x);
  }
}

// Four lanes for each pixel, and four bytes in `to`.
template <int kChannels>
HWY_INLINE void blend_color_bytes(const warp::TileScratch& scratch, std::size_t first,
                                  std::uint8_t* to) {
  constexpr int kLanes = 4;
  constexpr std::uint8_t kRight = kChannels;
  alignas(16) static constexpr std::array<std::uint8_t, 16> kPairs{
      0, kRight,     1, kRight + 1, 2,  kRight + 2,  3,  kRight + 3,
      8, kRight + 8, 9, kRight + 9, 10, kRight + 10, 11, kRight + 11};
  alignas(16) static constexpr std::array<std::uint8_t, 16> kSpread{0, 1, 0, 1, 0, 1, 0, 1,
                                                                    8, 9, 8, 9, 8, 9, 8, 9};
  const hn::CappedTag<std::uint16_t, warp::kTileSide> d;
  const hn::Repartition<std::uint8_t, decltype(d)> bytes;
  const hn::Repartition<std::uint64_t, decltype(d)> pixels;
  const hn::Rebind<std::uint32_t, decltype(pixels)> words;
  const hn::Rebind<std::uint16_t, decltype(pixels)> halves;
  const hn::Rebind<std::uint8_t, decltype(d)> packed;
  const auto shuffled = [&](auto vector, const auto& table) HWY_ATTR {
    return hn::BitCast(
        d, hn::TableLookupBytes(hn::BitCast(bytes, vector), hn::LoadDup128(bytes, table.data())));
  };
  for (std::size_t x = 0; x < warp::kTileSide; x += hn::Lanes(pixels)) {
    const std::size_t byte = (first + x) * sizeof(std::uint64_t);
    const auto weights = hn::PromoteTo(words, hn::Load(halves, byte_weights(scratch) + first + x));
    const auto levels = blend_bytes(d, shuffled(hn::Load(bytes, &scratch.tops[byte]), kPairs),
                                    shuffled(hn::Load(bytes, &scratch.bottoms[byte]), kPairs),
                                    shuffled(hn::PromoteTo(pixels, weights), kSpread));
    hn::Store(hn::DemoteTo(packed, levels), packed, to + kLanes * x);
  }
}

HWY_INLINE void drop_fourth_bytes(const std::uint8_t* from, std::uint8_t* to) {
  alignas(16) static constexpr std::array<std::uint8_t, 16> kKept{0, 1, 2,  4,  5,  6,
                                                                  8, 9, 10, 12, 13, 14};
  const hn::Full128<std::uint8_t> d;
#pragma GCC unroll 8
  for (std::size_t x = 0; x < warp::kTileSide; x += 4) {
    const auto kept = hn::TableLookupBytes(hn::Load(d, from + 4 * x), hn::Load(d, kKept.data()));
    if (x + 4 < warp::kTileSide) {
      hn::StoreU(kept, d, to + 3 * x);
    } else {
      hwy::CopyBytes<3 * 4>(&kept, to + 3 * x);
    }
  }
}

template <typename Floats, typename Sample>
HWY_INLINE void store_levels(Floats d, hn::Vec<Floats> levels, Sample* to) {
  if constexpr (std::is_integral_v<Sample>) {
    const hn::Rebind<Sample, Floats> samples;
    hn::StoreU(hn::DemoteTo(samples, hn::NearestInt(levels)), samples, to);
  } else {
    hn::StoreU(levels, d, to);
  }
}

template <typename Sample>
HWY_INLINE void blend_deep_gray(const warp::TileScratch& scratch, std::size_t first, Sample* to) {
  const hn::CappedTag<float, warp::kTileSide> d;
  const hn::RebindToUnsigned<decltype(d)> words;
  const auto load_pairs = [&](const void* pairs, std::size_t index) HWY_ATTR {
    std::array<hn::Vec<decltype(d)>, 2> sides;
    if constexpr (std::is_integral_v<Sample>) {
      const auto both = hn::Load(words, static_cast<const std::uint32_t*>(pairs) + index);
      const hn::RebindToSigned<decltype(d)> levels;
      sides[0] = hn::ConvertTo(d, hn::BitCast(levels, both & hn::Set(words, 0xffff)));
      sides[1] = hn::ConvertTo(d, hn::BitCast(levels, hn::ShiftRight<16>(both)));
    } else {
      hn::LoadInterleaved2(d, static_cast<const float*>(pairs) + 2 * index, sides[0], sides[1]);
    }
    return sides;
  };
  for (std::size_t x = 0; x < warp::kTileSide; x += hn::Lanes(d)) {
    const auto top = load_pairs(scratch.tops.data(), first + x);
    const auto bottom = load_pairs(scratch.bottoms.data(), first + x);
    const auto right = hn::BitCast(d, hn::Load(words, &scratch.fractions_x[first + x]));
    const auto down = hn::BitCast(d, hn::Load(words, &scratch.fractions_y[first + x]));
    store_levels(d, bilinear(top[0], top[1], bottom[0], bottom[1], right, down), to + x);
  }
}

// A vector for each pixel. Its fourth lane is stored too, and then overwritten.
template <typename Sample>
HWY_INLINE void blend_deep_color(const warp::TileScratch& scratch, std::size_t first, Sample* to) {
  constexpr std::size_t kPairSamples = 8;
  const hn::Full128<float> d;
  const auto load = [&](const void* pairs, std::size_t sample) HWY_ATTR {
    const auto samples =
        hn::LoadU(hn::Rebind<Sample, decltype(d)>(), static_cast<const Sample*>(pairs) + sample);
    if constexpr (std::is_integral_v<Sample>) {
      return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), samples));
    } else {
      return samples;
    }
  };
  for (std::size_t x = 0; x < warp::kTileSide; ++x) {
    const std::size_t at = (first + x) * kPairSamples;
    const auto levels =
        bilinear(load(scratch.tops.data(), at), load(scratch.tops.data(), at + 3),
                 load(scratch.bottoms.data(), at), load(scratch.bottoms.data(), at + 3),
                 hn::Set(d, std::bit_cast<float>(scratch.fractions_x[first + x])),
                 hn::Set(d, std::bit_cast<float>(scratch.fractions_y[first + x])));
    store_levels(d, levels, to + 3 * x);
  }
}

// One row of a tile, from the scratch's pixel `first` on.
template <typename Sample, int kChannels>
HWY_INLINE void blend_row(const warp::TileScratch& scratch, std::size_t first, Sample* to) {
  if constexpr (kChannels == 3) {
    alignas(64) std::array<Sample, 4 * warp::kTileSide> row;
    if constexpr (sizeof(Sample) == 1) {
      blend_color_bytes<3>(scratch, first, row.data());
      drop_fourth_bytes(row.data(), to);
    } else {
      blend_deep_color(scratch, first, row.data());
      std::memcpy(to, row.data(), sizeof(Sample) * kChannels * warp::kTileSide);
    }
  } else if constexpr (kChannels == 4) {
    blend_color_bytes<4>(scratch, first, to);
  } else if constexpr (sizeof(Sample) == 1) {
    blend_gray_bytes(scratch, first, to);
  } else {
    blend_deep_gray(scratch, first, to);
  }
}

#endif

FOVEA_SIMD_END
