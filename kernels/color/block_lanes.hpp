// Vectors as rows of 16-byte blocks. Moving bytes within a block is cheap and between blocks is
// not, so each block is loaded from where its inputs lie, and makes 16 bytes of output by itself.
// Include it after kernels/core/simd.hpp. Like that header, it is read once for each SIMD target.
// The scalar target has no blocks.

#include <cstdint>

#include "kernels/core/image.hpp"

#if HWY_TARGET != HWY_SCALAR
FOVEA_SIMD_BEGIN

constexpr int kBlockBytes = 16;
// Of a vector.
constexpr int kBlocks = HWY_TARGET == HWY_AVX3 ? 4 : HWY_TARGET == HWY_AVX2 ? 2 : 1;
constexpr int kVectorBytes = kBlocks * kBlockBytes;

template <typename Lane>
using BlockTag = hn::FixedTag<Lane, kVectorBytes / sizeof(Lane)>;
template <typename Lane>
using Blocks = hn::Vec<BlockTag<Lane>>;

template <typename Lane, typename Vector>
HWY_INLINE Blocks<Lane> as(Vector vector) {
  return hn::BitCast(BlockTag<Lane>(), vector);
}

template <typename Lane>
HWY_INLINE Blocks<Lane> all(Lane value) {
  return hn::Set(BlockTag<Lane>(), value);
}

// Block i is read from `from + offsets[i]`.
template <int Count = kBlocks>
HWY_INLINE auto load_blocks(const std::uint8_t* from, const std::int32_t* offsets) {
  const hn::FixedTag<std::uint8_t, Count * kBlockBytes> d;
  if constexpr (Count == 1) {
    return hn::LoadU(d, from + *offsets);
  } else {
    return hn::Combine(d, load_blocks<Count / 2>(from, offsets + Count / 2),
                       load_blocks<Count / 2>(from, offsets));
  }
}

// Each block of the result has that block of `first` and then of `second`, in saturated lanes of
// half the width.
template <typename Narrow, typename Wide>
HWY_INLINE Blocks<Narrow> pack_blocks(Wide first, Wide second) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(Narrow) == 1) return {_mm512_packus_epi16(first.raw, second.raw)};
  if constexpr (hwy::IsSigned<Narrow>()) return {_mm512_packs_epi32(first.raw, second.raw)};
  return {_mm512_packus_epi32(first.raw, second.raw)};
#elif HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(Narrow) == 1) return {_mm256_packus_epi16(first.raw, second.raw)};
  if constexpr (hwy::IsSigned<Narrow>()) return {_mm256_packs_epi32(first.raw, second.raw)};
  return {_mm256_packus_epi32(first.raw, second.raw)};
#else
  const hn::Half<BlockTag<Narrow>> half;
  return hn::Combine(BlockTag<Narrow>(), hn::DemoteTo(half, second), hn::DemoteTo(half, first));
#endif
}

HWY_INLINE Blocks<std::uint8_t> pack_bytes(Blocks<std::int32_t> a, Blocks<std::int32_t> b,
                                           Blocks<std::int32_t> c, Blocks<std::int32_t> d) {
  return pack_blocks<std::uint8_t>(pack_blocks<std::int16_t>(a, b),
                                   pack_blocks<std::int16_t>(c, d));
}

// In each 32-bit lane, the sum of the products of its two halves.
HWY_INLINE Blocks<std::int32_t> dot_pairs(Blocks<std::int16_t> a, Blocks<std::int16_t> b) {
  const BlockTag<std::int32_t> d;
  auto rest = hn::Zero(d);
  const auto sum = hn::ReorderWidenMulAccumulate(d, a, b, hn::Zero(d), rest);
  return hn::RearrangeToOddPlusEven(sum, rest);
}

FOVEA_SIMD_END
#endif
