#include <algorithm>
#include <type_traits>

#include "kernels/core/row_streams.hpp"
#include "kernels/threshold/threshold.hpp"

#define FOVEA_SIMD_FILE "kernels/threshold/threshold_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

template <typename In, typename Out>
void threshold_streams(const RowStreams streams, std::size_t width, const ThresholdRule rule) {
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

  const std::size_t lanes = hn::Lanes(samples);
  for (std::size_t x = 0; x < width; x += lanes) {
#pragma GCC unroll 4
    for (const RowStream& row : streams) {
      row.prefetch_step(sizeof(In) * x, sizeof(In) * lanes, sizeof(Out) * x, sizeof(Out) * lanes);
      Out* out = reinterpret_cast<Out*>(row.out);
      const auto sample = hn::Load(samples, reinterpret_cast<const In*>(row.in) + x);
      const auto result =
          hn::IfThenElse(hn::RebindMask(bits, hn::Gt(sample, limit)),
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
}

template <typename In>
void threshold_rows(const CpuRun& run, const ThresholdRule& rule) {
  const ImageSpec& spec = run.output.spec;
  const auto threshold = spec.format == PixelFormat::gray8 ? threshold_streams<In, std::uint8_t>
                                                           : threshold_streams<In, In>;
  for_each_row_streams(run.workers, run.input, run.output,
                       [&](const RowStreams& streams) { threshold(streams, spec.width, rule); });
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
