#include <algorithm>
#include <type_traits>

#include "kernels/core/prefetch.hpp"
#include "kernels/threshold/threshold.hpp"

#define FOVEA_SIMD_FILE "kernels/threshold/threshold_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

constexpr int kStripRows = 16;

template <typename In, typename Out>
void threshold_row(const In* in, int width, const ThresholdRule rule, Out* out) {
  using Bits = hwy::MakeUnsigned<In>;
  const hn::CappedTag<In, kRowAlignmentPixels> samples;
  const hn::RebindToUnsigned<decltype(samples)> bits;
  const hn::Rebind<Out, decltype(samples)> results;

  // An unsigned lane cannot hold a limit of -1, which every sample is above.
  const bool all_above = std::is_integral_v<In> && rule.limit < 0;
  const ThresholdSide rest = all_above ? rule.above : rule.rest;
  const auto limit = hn::Set(samples, static_cast<In>(all_above ? 0 : rule.limit));
  const auto keep_above = hn::Set(bits, static_cast<Bits>(rule.above.keep));
  const auto set_above = hn::Set(bits, static_cast<Bits>(rule.above.set));
  const auto keep_rest = hn::Set(bits, static_cast<Bits>(rest.keep));
  const auto set_rest = hn::Set(bits, static_cast<Bits>(rest.set));

  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(samples))) {
    prefetch_ahead(in + x, sizeof(In) * hn::Lanes(samples));
    prefetch_ahead(out + x, sizeof(Out) * hn::Lanes(samples));
    const auto sample = hn::Load(samples, in + x);
    const auto result = hn::IfThenElse(hn::RebindMask(bits, hn::Gt(sample, limit)),
                                       hn::OrAnd(set_above, hn::BitCast(bits, sample), keep_above),
                                       hn::OrAnd(set_rest, hn::BitCast(bits, sample), keep_rest));
    if constexpr (std::is_same_v<In, Out>) {
      hn::Store(hn::BitCast(results, result), results, out + x);
    } else {
      const hn::RebindToSigned<decltype(samples)> wide;
      hn::Store(hn::DemoteTo(results, hn::BitCast(wide, result)), results, out + x);
    }
  }
}

template <typename In>
void threshold_rows(const CpuRun& run, const ThresholdRule& rule) {
  const ImageSpec& spec = run.output.spec;
  run.workers.for_each_strip(spec.height, kStripRows, [&](int first, int end, int) {
    for (int y = first; y < end; ++y) {
      if (spec.format == PixelFormat::gray8) {
        threshold_row(run.input.row<In>(y), spec.width, rule, run.output.row(y));
      } else {
        threshold_row(run.input.row<In>(y), spec.width, rule, run.output.row<In>(y));
      }
    }
  });
}

void threshold_image(const CpuRun& run, const ThresholdRule& rule) {
  const PixelFormat format = run.input.spec.format;
  if (format == PixelFormat::float32) return threshold_rows<float>(run, rule);
  if (format == PixelFormat::gray16) return threshold_rows<std::uint16_t>(run, rule);
  threshold_rows<std::uint8_t>(run, rule);
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(threshold_image);

void threshold_on_cpu(const CpuRun& run, const ThresholdRule& rule) {
  HWY_DYNAMIC_DISPATCH(threshold_image)(run, rule);
}

}  // namespace fovea
#endif
