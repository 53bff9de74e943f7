// The arithmetic is that of deep_decode.cl, step for step, so the bytes are the same.
#include <algorithm>

#include "kernels/color/conversion.hpp"
#include "kernels/separable/border.hpp"

#define FOVEA_SIMD_FILE "kernels/color/deep_conversion_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Word = std::uint16_t;
constexpr int kStripRows = 16;

HWY_INLINE Floats times(float factor, Floats values) {
  return hn::Mul(hn::Set(FloatTag(), factor), values);
}

HWY_INLINE Floats luma_of(Floats red, Floats green, Floats blue) {
  return hn::Add(green,
                 hn::Add(times(0.299F, hn::Sub(red, green)), times(0.114F, hn::Sub(blue, green))));
}

template <typename Sample>
void rgb_row_to_gray(const Sample* in, int width, Sample* out) {
  const hn::Rebind<Sample, FloatTag> samples;
  const auto widen = [](auto values) HWY_ATTR {
    if constexpr (std::is_same_v<Sample, float>) {
      return values;
    } else {
      return hn::ConvertTo(FloatTag(), hn::PromoteTo(IntTag(), values));
    }
  };
  for (std::ptrdiff_t x = 0; x < width; x += float_lanes()) {
    auto red = hn::Zero(samples);
    auto green = red;
    auto blue = red;
    hn::LoadInterleaved3(samples, in + 3 * x, red, green, blue);
    store_samples(luma_of(widen(red), widen(green), widen(blue)), out + x);
  }
}

HWY_INLINE void store_rgb(Floats red, Floats green, Floats blue, Word* out) {
  const hn::Rebind<Word, FloatTag> words;
  const auto narrow = [&](Floats values)
                          HWY_ATTR { return hn::DemoteTo(words, round_to_even(values)); };
  hn::StoreInterleaved3(narrow(red), narrow(green), narrow(blue), words, out);
}

// The sum of the samples to the left and the right of each one from `x` on. At either end of the
// row, the one inside counts twice.
HWY_INLINE Floats sum_beside(const Word* row, int x, int width) {
  const IntTag ints;
  const int step = width > 1 ? 1 : 0;
  const Floats left = load_samples(row + x - step);
  const Floats right = load_samples(row + x + step);
  const auto is_at = [&](int column) HWY_ATTR {
    return hn::RebindMask(FloatTag(), hn::Eq(hn::Iota(ints, 0), hn::Set(ints, column - x)));
  };
  return hn::Add(hn::IfThenElse(is_at(0), right, left),
                 hn::IfThenElse(is_at(width - 1), left, right));
}

void demosaic_row(const ConstImageView& in, int y, const Decoding& decoding, bool to_gray,
                  Word* out) {
  const IntTag ints;
  const int width = in.spec.width;
  const auto row = [&](int index) {
    return in.row<Word>(border_index(index, in.spec.height, Border::reflect101));
  };
  const Word* above = row(y - 1);
  const Word* middle = row(y);
  const Word* below = row(y + 1);

  const bool red_row = y % 2 == decoding.red_y;
  const int green_x = red_row ? 1 - decoding.red_x : decoding.red_x;
  for (int x = 0; x < width; x += float_lanes()) {
    const auto parity = hn::And(hn::Add(hn::Iota(ints, 0), hn::Set(ints, x)), hn::Set(ints, 1));
    const auto on_green = hn::RebindMask(FloatTag(), hn::Eq(parity, hn::Set(ints, green_x)));
    const Floats centre = load_samples(middle + x);
    const Floats horizontal = times(0.5F, sum_beside(middle, x, width));
    const Floats vertical = times(0.5F, hn::Add(load_samples(above + x), load_samples(below + x)));
    const Floats diagonal =
        times(0.25F, hn::Add(sum_beside(above, x, width), sum_beside(below, x, width)));

    const Floats own = hn::IfThenElse(on_green, horizontal, centre);
    const Floats other = hn::IfThenElse(on_green, vertical, diagonal);
    const Floats red = red_row ? own : other;
    const Floats green =
        hn::IfThenElse(on_green, centre, times(0.5F, hn::Add(horizontal, vertical)));
    const Floats blue = red_row ? other : own;
    if (to_gray) {
      store_samples(luma_of(red, green, blue), out + x);
    } else {
      store_rgb(red, green, blue, out + std::ptrdiff_t{3} * x);
    }
  }
}

void convert_deep_row(const ConstImageView& in, int y, const Decoding& decoding, bool to_gray,
                      std::uint8_t* out) {
  const ImageSpec& spec = in.spec;
  if (spec.format == PixelFormat::rgb16) {
    rgb_row_to_gray(in.row<Word>(y), spec.width, reinterpret_cast<Word*>(out));
  } else if (spec.format == PixelFormat::rgb_float32) {
    rgb_row_to_gray(in.row<float>(y), spec.width, reinterpret_cast<float*>(out));
  } else {
    demosaic_row(in, y, decoding, to_gray, reinterpret_cast<Word*>(out));
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(convert_deep_row);

void convert_deep_row_on_cpu(const ConstImageView& input, int y, const Decoding& decoding,
                             bool to_gray, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(convert_deep_row)(input, y, decoding, to_gray, out);
}

void convert_deep_on_cpu(const CpuRun& run, const Decoding& decoding) {
  const bool to_gray = info(run.output.spec.format).model == ColorModel::gray;
  run.workers.for_each_strip(
      run.input.spec.height, HWY_NAMESPACE::kStripRows, [&](int first, int end, int /*worker*/) {
        for (int y = first; y < end; ++y) {
          convert_deep_row_on_cpu(run.input, y, decoding, to_gray, run.output.row(y));
        }
      });
}

}  // namespace fovea
#endif
