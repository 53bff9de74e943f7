#include <algorithm>

#include "kernels/yuv420/yuv420.hpp"

#define FOVEA_SIMD_FILE "kernels/yuv420/yuv420_cpu.cpp"
#include "kernels/core/simd.hpp"

// This builds on simd.hpp.
#include "kernels/color/pixel_lanes.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Byte = std::uint8_t;
constexpr int kStripChromaRows = 16;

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

// Stores the chroma of the blocks in two vectors' width of pixels, starting at pixel x.
template <bool Planar>
HWY_INLINE void store_chroma(PixelVec top_left, PixelVec top_right, PixelVec bottom_left,
                             PixelVec bottom_right, const RgbToYuv& weights, const RowPair& rows,
                             int x) {
  const PixelVec even = add_neighbours(hn::Add(even_bytes(top_left), even_bytes(bottom_left)),
                                       hn::Add(even_bytes(top_right), even_bytes(bottom_right)));
  const PixelVec odd = add_neighbours(hn::Add(odd_bytes(top_left), odd_bytes(bottom_left)),
                                      hn::Add(odd_bytes(top_right), odd_bytes(bottom_right)));
  // In full range, pure red and pure blue round up to 256.
  const PixelVec u = weigh<kBlockWeightBits>(even, odd, weights.u);
  const PixelVec v = weigh<kBlockWeightBits>(even, odd, weights.v);
  if constexpr (Planar) {
    const hn::Rebind<Byte, PixelTag> bytes;
    hn::Store(hn::DemoteTo(bytes, u), bytes, rows.u + x / 2);
    hn::Store(hn::DemoteTo(bytes, v), bytes, rows.v + x / 2);
  } else {
    const hn::Rebind<std::uint16_t, PixelTag> pairs;
    const PixelVec most = hn::Set(kPixels, 255);
    const PixelVec both = hn::Or(hn::Min(u, most), hn::ShiftLeft<8>(hn::Min(v, most)));
    hn::Store(hn::DemoteTo(pairs, both), pairs, reinterpret_cast<std::uint16_t*>(rows.u + x));
  }
}

// The chroma of a last block that is one pixel wide.
Byte edge_chroma(const Byte* top, const Byte* bottom, const PixelWeights& weights) {
  const int column = weights.first * (top[0] + bottom[0]) + weights.second * (top[1] + bottom[1]) +
                     weights.third * (top[2] + bottom[2]);
  return static_cast<Byte>(std::min((2 * column + weights.bias) >> kBlockWeightBits, 255));
}

// The structs are copies: a store of bytes could alias references, and force reloads in each step.
template <int Channels, bool Planar>
void convert_rows(const RowPair rows, int width, const RgbToYuv weights) {
  const int lanes = pixel_lanes();
  const int step = Channels * lanes;
  for (int x = 0; x < width; x += 4 * lanes) {
    const Byte* top = rows.top + Channels * x;
    const Byte* bottom = rows.bottom + Channels * x;
    const PixelVec top0 = load_pixels<Channels>(top);
    const PixelVec top1 = load_pixels<Channels>(top + step);
    const PixelVec bottom0 = load_pixels<Channels>(bottom);
    const PixelVec bottom1 = load_pixels<Channels>(bottom + step);
    store_chroma<Planar>(top0, top1, bottom0, bottom1, weights, rows, x);
    const PixelVec top2 = load_pixels<Channels>(top + 2 * step);
    const PixelVec top3 = load_pixels<Channels>(top + 3 * step);
    const PixelVec bottom2 = load_pixels<Channels>(bottom + 2 * step);
    const PixelVec bottom3 = load_pixels<Channels>(bottom + 3 * step);
    store_chroma<Planar>(top2, top3, bottom2, bottom3, weights, rows, x + 2 * lanes);
    store_levels(luma_of(top0, weights.y), luma_of(top1, weights.y), luma_of(top2, weights.y),
                 luma_of(top3, weights.y), rows.top_luma + x);
    store_levels(luma_of(bottom0, weights.y), luma_of(bottom1, weights.y),
                 luma_of(bottom2, weights.y), luma_of(bottom3, weights.y), rows.bottom_luma + x);
  }
  if (width % 2 == 0) return;
  const int last = width - 1;
  const Byte* top = rows.top + Channels * last;
  const Byte* bottom = rows.bottom + Channels * last;
  rows.u[Planar ? last / 2 : last] = edge_chroma(top, bottom, weights.u);
  rows.v[Planar ? last / 2 : last] = edge_chroma(top, bottom, weights.v);
}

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
