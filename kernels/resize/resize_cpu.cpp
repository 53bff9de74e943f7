#include <algorithm>
#include <type_traits>

#include "kernels/resize/resize.hpp"

#define FOVEA_SIMD_FILE "kernels/resize/resize_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

constexpr int kStripRows = 16;

// A step of four vectors stays within a row's padding.
using FloatTag = hn::CappedTag<float, kRowAlignmentPixels / 4>;
using Floats = hn::Vec<FloatTag>;
constexpr FloatTag kFloats;
constexpr hn::RebindToSigned<FloatTag> kInts;

template <typename Sample>
HWY_INLINE Floats load_floats(const Sample* from) {
  if constexpr (std::is_same_v<Sample, float>) {
    return hn::Load(kFloats, from);
  } else {
    const hn::Rebind<Sample, FloatTag> samples;
    return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, hn::Load(samples, from)));
  }
}

template <typename Sample>
HWY_INLINE void store_samples(Floats values, Sample* to) {
  if constexpr (std::is_same_v<Sample, float>) {
    hn::Store(values, kFloats, to);
  } else {
    const hn::Rebind<Sample, FloatTag> samples;
    hn::Store(hn::DemoteTo(samples, hn::NearestInt(values)), samples, to);
  }
}

HWY_INLINE void store_part(Floats part, bool is_first, float* sum) {
  hn::Store(is_first ? part : hn::Add(part, hn::Load(kFloats, sum)), kFloats, sum);
}

// Blends the input rows of output row y into one. This comes first because it needs no shuffles,
// and leaves the fewest rows for the step that does.
template <typename Sample>
void sum_columns(const ConstImageView& in, const ResizeTaps& taps, int y, float* sums) {
  const int lanes = static_cast<int>(hn::Lanes(kFloats));
  const int samples = in.spec.row_samples();
  const std::size_t stride = in.stride[0] / sizeof(Sample);
  const std::size_t outputs = taps.first.size();
  for (int start = 0; start < taps.count; start += kTapsPerPart) {
    const int count = std::min(kTapsPerPart, taps.count - start);
    const Sample* top = in.row<Sample>(taps.first[y] + start);
    const float* weights = &taps.weights[start * outputs + y];
    for (int x = 0; x < samples; x += 4 * lanes) {
      Floats a = hn::Zero(kFloats), b = a, c = a, d = a;
      for (int tap = 0; tap < count; ++tap) {
        const Floats weight = hn::Set(kFloats, weights[tap * outputs]);
        const Sample* from = top + tap * stride + x;
        a = hn::MulAdd(load_floats(from), weight, a);
        b = hn::MulAdd(load_floats(from + lanes), weight, b);
        c = hn::MulAdd(load_floats(from + 2 * lanes), weight, c);
        d = hn::MulAdd(load_floats(from + 3 * lanes), weight, d);
      }
      store_part(a, start == 0, sums + x);
      store_part(b, start == 0, sums + x + lanes);
      store_part(c, start == 0, sums + x + 2 * lanes);
      store_part(d, start == 0, sums + x + 3 * lanes);
    }
  }
}

template <typename Sample>
void sum_along_row(const float* sums, const ResizeTaps& taps, const ImageSpec& spec, Sample* out) {
  const int channels = info(spec.format).channels;
  const int samples = spec.row_samples();
  const int count = taps.count;
  const std::size_t outputs = taps.first.size();
  const std::int32_t* firsts = taps.first.data();
  const float* weights = taps.weights.data();
  for (int x = 0; x < samples; x += static_cast<int>(hn::Lanes(kFloats))) {
    const auto first = hn::LoadU(kInts, firsts + x);
    Floats sum = hn::Zero(kFloats);
    for (int start = 0; start < count; start += kTapsPerPart) {
      Floats part = hn::Zero(kFloats);
      for (int tap = start; tap < std::min(start + kTapsPerPart, count); ++tap) {
        part = hn::MulAdd(hn::GatherIndex(kFloats, sums + tap * channels, first),
                          hn::LoadU(kFloats, weights + tap * outputs + x), part);
      }
      sum = hn::Add(sum, part);
    }
    store_samples(sum, out + x);
  }
}

template <typename Sample>
void resize_rows(const CpuRun& run, const ResizeTaps& per_sample, const ResizeTaps& per_row) {
  const ImageView& out = run.output;
  run.workers.for_each_strip(out.spec.height, kStripRows, [&](int first, int end, int worker) {
    auto* sums = run.scratch<float>(worker);
    for (int y = first; y < end; ++y) {
      sum_columns<Sample>(run.input, per_row, y, sums);
      sum_along_row(sums, per_sample, out.spec, out.row<Sample>(y));
    }
  });
}

void resize_image(const CpuRun& run, const ResizeTaps& per_sample, const ResizeTaps& per_row) {
  const PixelFormat format = run.input.spec.format;
  if (format == PixelFormat::float32) return resize_rows<float>(run, per_sample, per_row);
  if (format == PixelFormat::gray16) return resize_rows<std::uint16_t>(run, per_sample, per_row);
  resize_rows<std::uint8_t>(run, per_sample, per_row);
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(resize_image);

void resize_on_cpu(const CpuRun& run, const ResizeTaps& per_sample, const ResizeTaps& per_row) {
  HWY_DYNAMIC_DISPATCH(resize_image)(run, per_sample, per_row);
}

}  // namespace fovea
#endif
