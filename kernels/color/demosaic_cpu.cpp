#include <algorithm>
#include <cstring>

#include "kernels/color/conversion.hpp"
#include "kernels/core/prefetch.hpp"

#define FOVEA_SIMD_FILE "kernels/color/demosaic_cpu.cpp"
#include "kernels/core/simd.hpp"

// This builds on simd.hpp.
#include "kernels/color/pair_lanes.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Byte = std::uint8_t;

// A row of the mosaic, with its reflected neighbours at -1 and at the width.
const Byte* bordered_row(const ConstImageView& in, int y, Byte* to) {
  const int width = in.spec.width;
  const int height = in.spec.height;
  if (y < 0) y = std::min(1, height - 1);
  if (y == height) y = std::max(height - 2, 0);
  const Byte* row = in.row(y);
  std::memcpy(to, row, width);
  to[-1] = row[std::min(1, width - 1)];
  to[width] = row[std::max(width - 2, 0)];
  return to;
}

HWY_INLINE PairVec mean_of_sum(PairVec sum_of_four) {
  return hn::ShiftRight<2>(hn::Add(sum_of_four, hn::Set(kPairs, 2)));
}

// The same as luma_of(), for full range. Weights are split so that both sums fit 16 bits.
HWY_INLINE PairVec gray_of(PairVec first, PairVec second, PairVec third,
                           const PixelWeights& weights) {
  constexpr int kLowBits = kWeightBits - 8;
  const auto dot = [&](auto part) HWY_ATTR {
    return hn::Add(hn::Add(hn::Mul(first, hn::Set(kPairs, part(weights.first))),
                           hn::Mul(second, hn::Set(kPairs, part(weights.second)))),
                   hn::Mul(third, hn::Set(kPairs, part(weights.third))));
  };
  const PairVec high = dot([](int weight) { return weight >> kLowBits; });
  const PairVec low = dot([](int weight) { return weight & ((1 << kLowBits) - 1); });
  const PairVec half = hn::Set(kPairs, weights.bias >> kLowBits);
  return hn::ShiftRight<8>(hn::Add(hn::Add(high, half), hn::ShiftRight<kLowBits>(low)));
}

// A row has green and one more colour: its own. The rows around it have the other. Each lane holds
// a green site and a site of the row's own colour, and the pixel beyond each is of the other kind.
template <bool GreenFirst, bool ToGray>
void demosaic_row(const Byte* above, const Byte* middle, const Byte* below, const Byte* next_input,
                  int width, bool red_row, PixelWeights luma, Byte* out) {
  if (!red_row) std::swap(luma.first, luma.third);
  constexpr auto kAtGreen = GreenFirst ? first_of : second_of;
  constexpr auto kAtOwn = GreenFirst ? second_of : first_of;
  constexpr int kGreenSide = GreenFirst ? -2 : 2;
  for (int x = 0; x < width; x += pair_step()) {
    prefetch(next_input + x);
    const PairVec green = kAtGreen(load_pairs(middle + x));
    const PairVec own = kAtOwn(load_pairs(middle + x));
    const PairVec next_own = kAtOwn(load_pairs(middle + x + kGreenSide));
    const PairVec next_green = kAtGreen(load_pairs(middle + x - kGreenSide));
    const PairVec up = load_pairs(above + x);
    const PairVec down = load_pairs(below + x);
    const PairVec next_other = hn::Add(kAtGreen(load_pairs(above + x - kGreenSide)),
                                       kAtGreen(load_pairs(below + x - kGreenSide)));

    const PairVec own_at_green = hn::AverageRound(own, next_own);
    const PairVec other_at_green = hn::AverageRound(kAtGreen(up), kAtGreen(down));
    const PairVec green_at_own =
        mean_of_sum(hn::Add(hn::Add(green, next_green), hn::Add(kAtOwn(up), kAtOwn(down))));
    const PairVec other_at_own =
        mean_of_sum(hn::Add(hn::Add(kAtGreen(up), kAtGreen(down)), next_other));

    if constexpr (ToGray) {
      const PairVec at_green = gray_of(own_at_green, green, other_at_green, luma);
      const PairVec at_own = gray_of(own, green_at_own, other_at_own, luma);
      store_pairs(GreenFirst ? make_pairs(at_green, at_own) : make_pairs(at_own, at_green),
                  out + x);
      continue;
    }
    const PairVec owns = GreenFirst ? make_pairs(own_at_green, own) : make_pairs(own, own_at_green);
    const PairVec greens =
        GreenFirst ? make_pairs(green, green_at_own) : make_pairs(green_at_own, green);
    const PairVec others = GreenFirst ? make_pairs(other_at_green, other_at_own)
                                      : make_pairs(other_at_own, other_at_green);
    store_rgb(red_row ? owns : others, greens, red_row ? others : owns, out + 3 * x);
  }
}

// The scratch holds a ring of three bordered rows. `out` is where row `first` goes.
void demosaic_strip(const ConstImageView& in, int first, int end, const Decoding& decoding,
                    bool to_gray, Byte* scratch, Byte* out, std::size_t out_stride) {
  const int width = in.spec.width;
  const int pitch = conversion_row_bytes(width);
  const auto from_green = to_gray ? demosaic_row<true, true> : demosaic_row<true, false>;
  const auto from_own = to_gray ? demosaic_row<false, true> : demosaic_row<false, false>;
  const auto fetch = [&](int y) {
    return bordered_row(in, y, scratch + (y + 1) % 3 * pitch + kRowAlignmentPixels);
  };
  const Byte* above = fetch(first - 1);
  const Byte* middle = fetch(first);
  for (int y = first; y < end; ++y, out += out_stride) {
    const Byte* below = fetch(y + 1);
    const bool red_row = y % 2 == decoding.red_y;
    const bool green_first = red_row == (decoding.red_x == 1);
    const Byte* next_input = in.row(std::min(y + 2, in.spec.height - 1));
    (green_first ? from_green : from_own)(above, middle, below, next_input, width, red_row,
                                          decoding.luma, out);
    above = middle;
    middle = below;
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(demosaic_strip);

void demosaic_on_cpu(const CpuRun& run, const Decoding& decoding) {
  constexpr int kStripRows = 16;
  const bool to_gray = run.output.spec.format == PixelFormat::gray8;
  const auto make_strip = HWY_DYNAMIC_DISPATCH(demosaic_strip);
  run.workers.for_each_strip(
      run.input.spec.height, kStripRows, [&](int first, int end, int worker) {
        make_strip(run.input, first, end, decoding, to_gray, run.scratch<std::uint8_t>(worker),
                   run.output.row(first), run.output.stride[0]);
      });
}

void demosaic_row_on_cpu(const ConstImageView& input, int y, const Decoding& decoding, bool to_gray,
                         std::uint8_t* scratch, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(demosaic_strip)(input, y, y + 1, decoding, to_gray, scratch, out, 0);
}

}  // namespace fovea
#endif
