// Vectors with two neighbouring bytes in each 16-bit lane. Pixels that share their chroma, or a
// Bayer block, then share a lane, and arithmetic needs no shuffles.
// Include it after kernels/core/simd.hpp. Like that header, it is read once for each SIMD target.

#include <cstdint>

#include "kernels/core/image.hpp"

FOVEA_SIMD_BEGIN

using PairTag = hn::CappedTag<std::uint16_t, kRowAlignmentPixels / 2>;
using PairVec = hn::Vec<PairTag>;
constexpr PairTag kPairs;

HWY_INLINE int pair_step() { return 2 * static_cast<int>(hn::Lanes(kPairs)); }

HWY_INLINE PairVec first_of(PairVec pairs) { return hn::And(pairs, hn::Set(kPairs, 0xff)); }
HWY_INLINE PairVec second_of(PairVec pairs) { return hn::ShiftRight<8>(pairs); }
HWY_INLINE PairVec make_pairs(PairVec first, PairVec second) {
  return hn::Or(first, hn::ShiftLeft<8>(second));
}

// `from` lies on an even address.
HWY_INLINE PairVec load_pairs(const std::uint8_t* from) {
  return hn::LoadU(kPairs, reinterpret_cast<const std::uint16_t*>(from));
}

HWY_INLINE void store_pairs(PairVec pairs, std::uint8_t* to) {
  hn::StoreU(pairs, kPairs, reinterpret_cast<std::uint16_t*>(to));
}

HWY_INLINE void store_rgb(PairVec red, PairVec green, PairVec blue, std::uint8_t* to) {
#if HWY_TARGET == HWY_SCALAR
  store_pairs(make_pairs(first_of(red), first_of(green)), to);
  store_pairs(make_pairs(first_of(blue), second_of(red)), to + 2);
  store_pairs(make_pairs(second_of(green), second_of(blue)), to + 4);
#else
  const hn::Repartition<std::uint8_t, PairTag> bytes;
  hn::StoreInterleaved3(hn::BitCast(bytes, red), hn::BitCast(bytes, green),
                        hn::BitCast(bytes, blue), bytes, to);
#endif
}

FOVEA_SIMD_END
