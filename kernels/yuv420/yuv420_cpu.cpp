#include <algorithm>
#include <array>

#include "kernels/core/prefetch.hpp"
#include "kernels/yuv420/yuv420.hpp"

#define FOVEA_SIMD_FILE "kernels/yuv420/yuv420_cpu.cpp"
#include "kernels/core/simd.hpp"

// These build on simd.hpp.
#include "kernels/color/block_lanes.hpp"
#include "kernels/color/pixel_lanes.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Byte = std::uint8_t;
constexpr int kStripChromaRows = 8;

// The rows that share one row of chroma. At an odd height the last top row is also the bottom one.
struct RowPair {
  const Byte* top;
  const Byte* bottom;
  Byte* top_luma;
  Byte* bottom_luma;
  Byte* u;
  Byte* v;
};

RowPair row_pair(const CpuRun& run, int chroma_y) {
  const int top = 2 * chroma_y;
  const int bottom = std::min(top + 1, run.input.spec.height - 1);
  const ImageView& out = run.output;
  Byte* u = out.row(chroma_y, 1);
  Byte* v = out.spec.format == PixelFormat::i420 ? out.row(chroma_y, 2) : u + 1;
  return {run.input.row(top), run.input.row(bottom), out.row(top), out.row(bottom), u, v};
}

// The 2x2 pixels from column x on, one at a time. At an odd width the last column counts twice.
template <int Channels, bool Planar>
void convert_square(const RowPair& rows, int x, int width, const RgbToYuv& weights) {
  int u = weights.u.bias;
  int v = weights.v.bias;
  for (const int column : {x, std::min(x + 1, width - 1)}) {
    const Byte* top = rows.top + Channels * column;
    const Byte* bottom = rows.bottom + Channels * column;
    rows.top_luma[column] = luma_of(top, weights.y);
    rows.bottom_luma[column] = luma_of(bottom, weights.y);
    u += weigh(top, weights.u) + weigh(bottom, weights.u);
    v += weigh(top, weights.v) + weigh(bottom, weights.v);
  }
  // In full range, pure red and pure blue round up to 256.
  rows.u[Planar ? x / 2 : x] = std::min(u >> kBlockWeightBits, 255);
  rows.v[Planar ? x / 2 : x] = std::min(v >> kBlockWeightBits, 255);
}

#if HWY_TARGET == HWY_SCALAR

template <int Channels, bool Planar>
void convert_rows(const RowPair rows, int width, const RgbToYuv weights) {
  for (int x = 0; x < width; x += 2) convert_square<Channels, Planar>(rows, x, width, weights);
}

#else

// Gives a quarter's luma, and adds its first and third channels, less green, to `tints`. Chroma
// needs no more, because its weights sum to zero.
template <int Channels>
HWY_INLINE Words convert_quarter(const Byte* from, const PixelWeights& weights, Halves& tints) {
  const Quarter pixels = load_quarter<Channels>(from);
  tints = hn::Add(tints, hn::Sub(pixels.outer, pixels.green));
  return luma_of(pixels, weights);
}

HWY_INLINE Words chroma_of(Halves tints, const PixelWeights& weights) {
  const Words sum = dot_pairs(tints, all_pairs(weights.first, weights.third));
  return hn::ShiftRight<kBlockWeightBits>(hn::Add(sum, all(weights.bias)));
}

// Two quarters of both rows. Each block of `chroma` gets U and then V of squares 0, 2, 1 and 3.
template <int Channels>
HWY_INLINE void convert_half(const RowPair& rows, std::ptrdiff_t x, const RgbToYuv& weights,
                             Halves& top_luma, Halves& bottom_luma, Halves& chroma) {
  Halves left = all<std::int16_t>(0);
  Halves right = left;
  const auto convert = [&](const Byte* row) HWY_ATTR __attribute__((always_inline)) {
    return pack_blocks<std::int16_t>(
        convert_quarter<Channels>(row + Channels * x, weights.y, left),
        convert_quarter<Channels>(row + Channels * (x + kQuarterPixels), weights.y, right));
  };
  top_luma = convert(rows.top);
  bottom_luma = convert(rows.bottom);
  const Words kept = hn::OddEven(as<std::int32_t>(right), as<std::int32_t>(left));
  const Words others = hn::OddEven(as<std::int32_t>(left), as<std::int32_t>(right));
  const Halves squares = hn::Add(as<std::int16_t>(kept), as<std::int16_t>(hn::Shuffle2301(others)));
  chroma = pack_blocks<std::int16_t>(chroma_of(squares, weights.u), chroma_of(squares, weights.v));
}

template <bool Planar>
HWY_INLINE void store_chroma(Blocks<Byte> chroma, const RowPair& rows, std::ptrdiff_t x) {
  if constexpr (Planar) {
    alignas(kBlockBytes) static constexpr Picks kPlanes{0, 2, 1, 3, 8,  10, 9,  11,
                                                        4, 6, 5, 7, 12, 14, 13, 15};
    const BlockTag<std::uint64_t> runs;
    const hn::Half<BlockTag<Byte> > half;
    const auto planes = as<std::uint64_t>(pick(chroma, kPlanes));
    const auto u = as<Byte>(hn::ConcatEven(runs, planes, planes));
    const auto v = as<Byte>(hn::ConcatOdd(runs, planes, planes));
    hn::Store(hn::LowerHalf(half, u), half, rows.u + x / 2);
    hn::Store(hn::LowerHalf(half, v), half, rows.v + x / 2);
  } else {
    alignas(kBlockBytes) static constexpr Picks kPairs{0, 4,  2,  6,  1, 5,  3,  7,
                                                       8, 12, 10, 14, 9, 13, 11, 15};
    hn::Store(pick(chroma, kPairs), BlockTag<Byte>(), rows.u + x);
  }
}

// The structs are copies: a store of bytes could alias references, and force reloads in each step.
template <int Channels, bool Planar>
void convert_rows(const RowPair rows, int width, const RgbToYuv weights) {
  const std::ptrdiff_t ahead = 2 * (rows.bottom - rows.top);
  for (std::ptrdiff_t x = 0; x < width; x += kVectorBytes) {
    prefetch(rows.top + ahead + Channels * x, Channels * kVectorBytes);
    prefetch(rows.bottom + ahead + Channels * x, Channels * kVectorBytes);
    Halves top0, top1, bottom0, bottom1, chroma0, chroma1;
    convert_half<Channels>(rows, x, weights, top0, bottom0, chroma0);
    convert_half<Channels>(rows, x + 2 * kQuarterPixels, weights, top1, bottom1, chroma1);
    hn::Store(pack_blocks<Byte>(top0, top1), BlockTag<Byte>(), rows.top_luma + x);
    hn::Store(pack_blocks<Byte>(bottom0, bottom1), BlockTag<Byte>(), rows.bottom_luma + x);
    store_chroma<Planar>(pack_blocks<Byte>(chroma0, chroma1), rows, x);
  }
  if (width % 2 == 1) convert_square<Channels, Planar>(rows, width - 1, width, weights);
}

#endif

void yuv420_image(const CpuRun& run, const RgbToYuv& weights) {
  const ImageSpec& spec = run.output.spec;
  const bool planar = spec.format == PixelFormat::i420;
  const auto from_3 = planar ? convert_rows<3, true> : convert_rows<3, false>;
  const auto from_4 = planar ? convert_rows<4, true> : convert_rows<4, false>;
  const auto convert = info(run.input.spec.format).channels == 3 ? from_3 : from_4;
  run.workers.for_each_strip(spec.rows(1), kStripChromaRows, [&](int first, int end, int) {
    for (int y = first; y < end; ++y) convert(row_pair(run, y), spec.width, weights);
  });
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(yuv420_image);

void yuv420_on_cpu(const CpuRun& run, const RgbToYuv& weights) {
  HWY_DYNAMIC_DISPATCH(yuv420_image)(run, weights);
}

}  // namespace fovea
#endif
