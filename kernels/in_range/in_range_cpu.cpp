#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/core/row_streams.hpp"
#include "kernels/in_range/in_range.hpp"

#define FOVEA_SIMD_FILE "kernels/in_range/in_range_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

// The rule is passed by value to each loop: a store of bytes could alias a reference to it.

using Byte = std::uint8_t;
template <typename Sample>
using SampleTag = hn::CappedTag<Sample, kRowAlignmentPixels>;
using FloatTag = SampleTag<float>;
using Floats = hn::Vec<FloatTag>;
constexpr FloatTag kFloats;

template <typename Tag>
HWY_INLINE auto within(Tag d, hn::Vec<Tag> levels, LevelRange range) {
  using Sample = hn::TFromD<Tag>;
  const auto low = hn::Set(d, static_cast<Sample>(range.low));
  const auto high = hn::Set(d, static_cast<Sample>(range.high));
  if constexpr (std::is_same_v<Sample, float>) {
    return hn::And(hn::Ge(levels, low), hn::Le(levels, high));
  } else {
    return hn::Eq(hn::Or(hn::SaturatedSub(low, levels), hn::SaturatedSub(levels, high)),
                  hn::Zero(d));
  }
}

template <typename Tag>
HWY_INLINE auto within_all(Tag d, hn::Vec<Tag> first, hn::Vec<Tag> green, hn::Vec<Tag> third,
                           const ColorRule& rule) {
  return hn::And(hn::And(within(d, first, rule.channels[0]), within(d, green, rule.channels[1])),
                 within(d, third, rule.channels[2]));
}

template <typename Tag>
HWY_INLINE void store_mask(Tag d, hn::Mask<Tag> mask, Byte* to) {
  if constexpr (sizeof(hn::TFromD<Tag>) == 1) {
    hn::Store(hn::VecFromMask(d, mask), d, to);
  } else {
    const hn::RebindToSigned<Tag> wide;
    const hn::Rebind<Byte, Tag> bytes;
    const auto levels = hn::IfThenElseZero(hn::RebindMask(wide, mask), hn::Set(wide, 255));
    hn::Store(hn::DemoteTo(bytes, levels), bytes, to);
  }
}

HWY_INLINE Floats times(float factor, Floats values) {
  return hn::Mul(hn::Set(kFloats, factor), values);
}

HWY_INLINE auto passes_hsv(Floats first, Floats green, Floats third, const ColorRule& rule) {
  const auto side_of = [&](HuePlane plane) HWY_ATTR {
    return hn::Ge(times(plane.first, hn::Sub(first, green)),
                  times(plane.third, hn::Sub(green, third)));
  };
  const auto after_start = side_of(rule.hue_start);
  const auto before_end = side_of(rule.hue_end);
  const auto has_hue =
      rule.either_plane != 0 ? hn::Or(after_start, before_end) : hn::And(after_start, before_end);

  const Floats value = hn::Max(hn::Max(first, green), third);
  const Floats chroma = hn::Sub(value, hn::Min(hn::Min(first, green), third));
  const auto excess_over = [&](float saturation) HWY_ATTR {
    return hn::Sub(chroma, times(saturation, hn::Abs(value)));
  };
  const auto has_saturation =
      hn::And(hn::Ge(excess_over(rule.saturation.low), hn::Set(kFloats, rule.chroma_excess.low)),
              hn::Le(excess_over(rule.saturation.high), hn::Set(kFloats, rule.chroma_excess.high)));
  return hn::And(hn::And(has_hue, has_saturation), within(kFloats, value, rule.value));
}

template <typename Sample>
void test_gray_rows(const RowStreams streams, std::size_t width, const LevelRange range) {
  const SampleTag<Sample> d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t x = 0; x < width; x += lanes) {
#pragma GCC unroll 4
    for (const RowStream& row : streams) {
      row.prefetch_step(sizeof(Sample) * x, sizeof(Sample) * lanes, x, lanes);
      const auto levels = hn::Load(d, reinterpret_cast<const Sample*>(row.in) + x);
      store_mask(d, within(d, levels, range), row.out + x);
    }
  }
}

template <typename Sample>
void test_gray_image(const CpuRun& run, const ColorRule& rule) {
  for_each_row_streams(run.workers, run.input, run.output, [&](const RowStreams& streams) {
    test_gray_rows<Sample>(streams, run.input.spec.width, rule.gray);
  });
}

// Each byte of a 32-bit lane has its turn as a float, so that none leaves its lane.
template <typename Bytes>
HWY_INLINE Bytes bytes_passing_hsv(Bytes first, Bytes green, Bytes third, const ColorRule& rule) {
  const SampleTag<Byte> d;
  const hn::RebindToSigned<FloatTag> ints;
#if HWY_TARGET == HWY_SCALAR
  const auto widen = [&](Bytes byte) { return hn::ConvertTo(kFloats, hn::PromoteTo(ints, byte)); };
  const bool passes =
      hn::AllTrue(kFloats, passes_hsv(widen(first), widen(green), widen(third), rule));
  return hn::Set(d, passes ? 255 : 0);
#else
  auto mask = hn::Zero(ints);
#pragma GCC unroll 4
  for (int shift = 0; shift < 32; shift += 8) {
    const auto widen = [&](Bytes bytes) HWY_ATTR {
      const auto shifted = hn::ShiftRightSame(hn::BitCast(ints, bytes), shift);
      return hn::ConvertTo(kFloats, hn::And(shifted, hn::Set(ints, 0xff)));
    };
    const auto passes = passes_hsv(widen(first), widen(green), widen(third), rule);
    mask = hn::Or(mask, hn::IfThenElseZero(hn::RebindMask(ints, passes),
                                           hn::Set(ints, static_cast<int>(0xffU << shift))));
  }
  return hn::BitCast(d, mask);
#endif
}

// If the rule tests grey, `out` begins as the row's grey levels.
template <int Channels>
void test_byte_row(const Byte* in, std::size_t width, const ColorRule rule, Byte* out) {
  const SampleTag<Byte> d;
  for (std::size_t x = 0; x < width; x += hn::Lanes(d)) {
    prefetch_ahead(in + Channels * x, Channels * hn::Lanes(d));
    auto first = hn::Zero(d);
    auto green = first;
    auto third = first;
    if constexpr (Channels == 4) {
      auto alpha = first;
      hn::LoadInterleaved4(d, in + Channels * x, first, green, third, alpha);
    } else {
      hn::LoadInterleaved3(d, in + Channels * x, first, green, third);
    }
    auto mask =
        rule.tests_hsv != 0 ? bytes_passing_hsv(first, green, third, rule) : hn::Set(d, 255);
    if (rule.tests_channels != 0) {
      mask = hn::IfThenElseZero(within_all(d, first, green, third, rule), mask);
    }
    if (rule.tests_gray != 0) {
      mask = hn::IfThenElseZero(within(d, hn::Load(d, out + x), rule.gray), mask);
    }
    hn::Store(mask, d, out + x);
  }
}

template <typename Sample>
void test_deep_row(const Sample* in, std::size_t width, const ColorRule rule, Byte* out) {
  const hn::Rebind<Sample, FloatTag> d;
  const auto widen = [](auto samples) HWY_ATTR {
    if constexpr (std::is_same_v<Sample, float>) {
      return samples;
    } else {
      return hn::ConvertTo(kFloats, hn::PromoteTo(hn::RebindToSigned<FloatTag>(), samples));
    }
  };
  for (std::size_t x = 0; x < width; x += hn::Lanes(d)) {
    prefetch_ahead(in + 3 * x, 3 * sizeof(Sample) * hn::Lanes(d));
    auto reds = hn::Zero(d);
    auto greens = reds;
    auto blues = reds;
    hn::LoadInterleaved3(d, in + 3 * x, reds, greens, blues);
    const Floats red = widen(reds);
    const Floats green = widen(greens);
    const Floats blue = widen(blues);
    auto mask = within_all(kFloats, red, green, blue, rule);
    if (rule.tests_hsv != 0) mask = hn::And(mask, passes_hsv(red, green, blue, rule));
    if (rule.tests_gray != 0) {
      const Floats gray = hn::Add(
          green, hn::Add(times(0.299F, hn::Sub(red, green)), times(0.114F, hn::Sub(blue, green))));
      mask = hn::And(mask, within(kFloats, gray, rule.gray));
    }
    store_mask(kFloats, mask, out + x);
  }
}

void test_color_row(const ConstImageView& in, int y, const ColorRule& rule, Byte* out) {
  const FormatInfo& format = info(in.spec.format);
  const int width = in.spec.width;
  if (format.sample_bytes == 4) return test_deep_row(in.row<float>(y), width, rule, out);
  if (format.sample_bytes == 2) return test_deep_row(in.row<std::uint16_t>(y), width, rule, out);
  if (rule.tests_gray != 0) rgb_to_gray_row(in, y, rule.luma, out);
  (format.channels == 4 ? test_byte_row<4> : test_byte_row<3>)(in.row(y), width, rule, out);
}

void test_image(const CpuRun& run, const ColorRule& rule) {
  constexpr int kStripRows = 16;
  const ImageSpec& spec = run.input.spec;
  if (spec.format == PixelFormat::gray8) return test_gray_image<Byte>(run, rule);
  if (spec.format == PixelFormat::gray16) return test_gray_image<std::uint16_t>(run, rule);
  if (spec.format == PixelFormat::float32) return test_gray_image<float>(run, rule);
  run.workers.for_each_strip(spec.height, kStripRows, [&](int first, int end, int /*worker*/) {
    for (int y = first; y < end; ++y) test_color_row(run.input, y, rule, run.output.row(y));
  });
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(test_image);

void in_range_on_cpu(const CpuRun& run, const ColorRule& rule) {
  HWY_DYNAMIC_DISPATCH(test_image)(run, rule);
}

}  // namespace fovea
#endif
