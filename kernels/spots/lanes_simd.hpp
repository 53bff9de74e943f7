// The names of lanes.cl for the CPU's vectors. Include it after separable/samples_simd.hpp: the
// guard lets it through once for each SIMD target.
#if defined(FOVEA_LANES_SIMD_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef FOVEA_LANES_SIMD_TOGGLE
#undef FOVEA_LANES_SIMD_TOGGLE
#else
#define FOVEA_LANES_SIMD_TOGGLE
#endif

#define SUM_PADDING 0
#define FOR_COLUMNS(x, count) for (int x = 0; (x) < (count); (x) += float_lanes())

FOVEA_SIMD_BEGIN

using Lanes = Floats;

HWY_INLINE Lanes lanes_of(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Lanes lane_positions(int first) {
  return hn::Add(hn::Iota(FloatTag(), 0), lanes_of(static_cast<float>(first)));
}
HWY_INLINE Lanes load_lanes(const float* from) { return hn::LoadU(FloatTag(), from); }
HWY_INLINE void store_lanes(Lanes values, float* to) { hn::StoreU(values, FloatTag(), to); }
HWY_INLINE Lanes least(Lanes a, Lanes b) { return hn::Min(a, b); }
HWY_INLINE Lanes greatest(Lanes a, Lanes b) { return hn::Max(a, b); }
HWY_INLINE Lanes if_positive(Lanes test, Lanes yes, Lanes no) {
  return hn::IfThenElse(hn::Gt(test, hn::Zero(FloatTag())), yes, no);
}

HWY_INLINE Lanes shortened(Lanes values) {
  return hn::And(values, lanes_of(dialect::as_float(SHORT_FLOAT_MASK)));
}
HWY_INLINE Lanes add_product(Lanes sum, Lanes a, Lanes b) { return hn::MulAdd(a, b, sum); }

HWY_INLINE Lanes add_pixels(const float* from, int bin) {
  if (bin == 1) return load_lanes(from);
#if HWY_TARGET != HWY_SCALAR
  if (bin == 2) {
    const Lanes low = load_lanes(from);
    const Lanes high = load_lanes(from + float_lanes());
    return hn::Add(hn::ConcatEven(FloatTag(), high, low), hn::ConcatOdd(FloatTag(), high, low));
  }
#endif
  const auto starts = hn::Mul(hn::Iota(IntTag(), 0), hn::Set(IntTag(), bin));
  Lanes sum = hn::GatherIndex(FloatTag(), from, starts);
  for (int i = 1; i < bin; ++i) sum = hn::Add(sum, hn::GatherIndex(FloatTag(), from + i, starts));
  return sum;
}

FOVEA_SIMD_END

#endif
