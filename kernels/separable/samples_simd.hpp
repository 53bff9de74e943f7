// Vectors of samples as floats, for the filters' CPU code. Include it after core/simd.hpp: the
// guard lets it through once for each SIMD target.
#if defined(FOVEA_SAMPLES_SIMD_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef FOVEA_SAMPLES_SIMD_TOGGLE
#undef FOVEA_SAMPLES_SIMD_TOGGLE
#else
#define FOVEA_SAMPLES_SIMD_TOGGLE
#endif

#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/core/image.hpp"

FOVEA_SIMD_BEGIN

// Four of these vectors never overrun a padded row.
using FloatTag = hn::CappedTag<float, kRowAlignmentPixels / 4>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;

HWY_INLINE int float_lanes() { return static_cast<int>(hn::Lanes(FloatTag())); }

template <typename Sample>
HWY_INLINE Floats load_samples(const Sample* from) {
  if constexpr (std::is_same_v<Sample, float>) {
    return hn::LoadU(FloatTag(), from);
  } else {
    const auto narrow = hn::LoadU(hn::Rebind<Sample, FloatTag>(), from);
    return hn::ConvertTo(FloatTag(), hn::PromoteTo(IntTag(), narrow));
  }
}

// For magnitudes below 2^22. Ties go to the even neighbour on every target, which NearestInt does
// not promise: adding 1.5 * 2^23 leaves the rounded value in the low bits.
HWY_INLINE hn::Vec<IntTag> round_to_even(Floats values) {
  const Floats bias = hn::Set(FloatTag(), 0x1.8p23F);
  return hn::Sub(hn::BitCast(IntTag(), hn::Add(values, bias)), hn::BitCast(IntTag(), bias));
}

// Integer samples are rounded and saturated.
template <typename Sample>
HWY_INLINE void store_samples(Floats values, Sample* to) {
  const FloatTag d;
  if constexpr (std::is_same_v<Sample, float>) {
    hn::StoreU(values, d, to);
  } else {
    const hn::Rebind<Sample, FloatTag> narrow;
    const Floats highest = hn::Set(d, std::numeric_limits<Sample>::max());
    const Floats limited = hn::Min(hn::Max(values, hn::Zero(d)), highest);
    hn::StoreU(hn::DemoteTo(narrow, round_to_even(limited)), narrow, to);
  }
}

// Four adjacent vectors of sums: enough independent additions to hide their latency.
template <typename Sample>
HWY_INLINE void store_four(Floats a, Floats b, Floats c, Floats d, Sample* to) {
  const std::ptrdiff_t lanes = float_lanes();
  store_samples(a, to);
  store_samples(b, to + lanes);
  store_samples(c, to + 2 * lanes);
  store_samples(d, to + 3 * lanes);
}

HWY_INLINE void add_four(float weight, const float* from, Floats& a, Floats& b, Floats& c,
                         Floats& d) {
  const std::ptrdiff_t lanes = float_lanes();
  const Floats weights = hn::Set(FloatTag(), weight);
  a = hn::MulAdd(weights, load_samples(from), a);
  b = hn::MulAdd(weights, load_samples(from + lanes), b);
  c = hn::MulAdd(weights, load_samples(from + 2 * lanes), c);
  d = hn::MulAdd(weights, load_samples(from + 3 * lanes), d);
}

FOVEA_SIMD_END

#endif
