#include <algorithm>

#include "kernels/color/conversion.hpp"
#include "kernels/core/row_streams.hpp"
#include "kernels/crop/crop.hpp"

#define FOVEA_SIMD_FILE "kernels/color/conversion_cpu.cpp"
#include "kernels/core/simd.hpp"

// These build on simd.hpp.
#include "kernels/color/block_lanes.hpp"
#include "kernels/color/pair_lanes.hpp"
#include "kernels/color/pixel_lanes.hpp"

FOVEA_SIMD_BEGIN
namespace {

// Numbers are passed by value throughout: a store of bytes could alias a reference to them, and
// they would be loaded again in every step.

using Byte = std::uint8_t;
constexpr int kStripRows = 16;

// RGB orders

template <int Channels>
void rgb_row_to_gray(const Byte* in, int width, const PixelWeights weights, Byte* out) {
#if HWY_TARGET == HWY_SCALAR
  for (int x = 0; x < width; ++x) out[x] = luma_of(in + Channels * x, weights);
#else
  for (const Byte* end = out + width; out < end;
       out += kVectorBytes, in += Channels * kVectorBytes) {
    prefetch_ahead(in, Channels * kVectorBytes);
    const auto luma = [&](int quarter) HWY_ATTR __attribute__((always_inline)) {
      return luma_of(load_quarter<Channels>(in + quarter * kQuarterPixels * Channels), weights);
    };
    hn::Store(pack_bytes(luma(0), luma(1), luma(2), luma(3)), BlockTag<Byte>(), out);
  }
#endif
}

void any_rgb_row_to_gray(const ConstImageView& in, int y, PixelWeights weights, Byte* out) {
  const auto to_gray = info(in.spec.format).channels == 4 ? rgb_row_to_gray<4> : rgb_row_to_gray<3>;
  to_gray(in.row(y), in.spec.width, weights, out);
}

// The byte of an input row that a byte of rgb8 is a copy of.
template <int Channels, bool BlueFirst>
constexpr int source_of(int byte) {
  const int channel = BlueFirst ? 2 - byte % 3 : byte % 3;
  return byte / 3 * Channels + std::min(channel, Channels - 1);
}

#if HWY_TARGET == HWY_SCALAR

template <int Channels, bool BlueFirst, typename Streams>
void reorder_rows(const Streams streams, std::size_t width) {
  for (const RowStream& row : streams) {
    for (int byte = 0; byte < 3 * static_cast<int>(width); ++byte) {
      row.out[byte] = row.in[source_of<Channels, BlueFirst>(byte)];
    }
  }
}

#else

// Three vectors of rgb8. Each block picks from the two blocks' worth of input at its `start`.
struct Reordering {
  static constexpr int kBytes = 3 * kVectorBytes;
  alignas(kRowAlignmentPixels) std::array<Byte, kBytes> near_picks{};
  alignas(kRowAlignmentPixels) std::array<Byte, kBytes> far_picks{};
  std::array<std::int32_t, kBytes / kBlockBytes> starts{};
};

template <int Channels, bool BlueFirst>
constexpr Reordering kReordering = [] {
  Reordering table;
  for (int byte = 0; byte < Reordering::kBytes; ++byte) {
    const int block = byte / kBlockBytes;
    table.starts[block] = block * kBlockBytes / 3 * Channels;
    const int offset = source_of<Channels, BlueFirst>(byte) - table.starts[block];
    table.near_picks[byte] = offset < kBlockBytes ? offset : kPicksZero;
    table.far_picks[byte] = offset < kBlockBytes ? kPicksZero : offset - kBlockBytes;
  }
  return table;
}();

template <int Channels, bool BlueFirst>
HWY_INLINE void reorder_step(const Byte* in, Byte* out) {
  constexpr const Reordering& kTable = kReordering<Channels, BlueFirst>;
  const BlockTag<Byte> d;
#pragma GCC unroll 3
  for (int block = 0; block < 3 * kBlocks; block += kBlocks) {
    const auto pick_from = [&](const Byte* from, const auto& picks) HWY_ATTR {
      return hn::TableLookupBytesOr0(load_blocks(from, &kTable.starts[block]),
                                     hn::Load(d, &picks[block * kBlockBytes]));
    };
    auto bytes = pick_from(in, kTable.near_picks);
    if (Channels > 1) bytes = hn::Or(bytes, pick_from(in + kBlockBytes, kTable.far_picks));
    hn::Store(bytes, d, out + block * kBlockBytes);
  }
}

template <int Channels, bool BlueFirst, typename Streams>
void reorder_rows(const Streams streams, std::size_t width) {
  for (std::size_t x = 0; x < width; x += kVectorBytes) {
    for (const RowStream& row : streams) {
      row.prefetch_step(Channels * x, Channels * kVectorBytes, 3 * x, 3 * kVectorBytes);
      reorder_step<Channels, BlueFirst>(row.in + Channels * x, row.out + 3 * x);
    }
  }
}

#endif

// From gray8 or an RGB order, to rgb8.
void reorder_image(const CpuRun& run, bool blue_first) {
  const int channels = info(run.input.spec.format).channels;
  auto reorder = reorder_rows<1, false, RowStreams>;
  if (channels == 3) {
    reorder = blue_first ? reorder_rows<3, true, RowStreams> : reorder_rows<3, false, RowStreams>;
  } else if (channels == 4) {
    reorder = blue_first ? reorder_rows<4, true, RowStreams> : reorder_rows<4, false, RowStreams>;
  }
  for_each_row_streams(run.workers, run.input, run.output,
                       [&](const RowStreams& streams) { reorder(streams, run.input.spec.width); });
}

// Grey

template <typename Sample>
void scale_row(const Sample* in, int width, float scale, Byte* out) {
  using FloatTag = hn::CappedTag<float, kRowAlignmentPixels>;
  const FloatTag floats;
  const hn::Rebind<Sample, FloatTag> samples;
  const hn::Rebind<Byte, FloatTag> bytes;
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(floats))) {
    auto value = hn::Set(floats, scale);
    if constexpr (std::is_same_v<Sample, float>) {
      value = hn::Mul(value, hn::Load(samples, in + x));
    } else {
      const auto whole = hn::PromoteTo(hn::RebindToSigned<FloatTag>(), hn::Load(samples, in + x));
      value = hn::Mul(value, hn::ConvertTo(floats, whole));
    }
    // The comparison also turns NaN black.
    value = hn::IfThenElseZero(hn::Gt(value, hn::Zero(floats)), value);
    value = hn::Min(value, hn::Set(floats, 255));
    hn::Store(hn::DemoteTo(bytes, hn::NearestInt(value)), bytes, out + x);
  }
}

void gray_row_to_rgb(const ConstImageView& in, int y, float scale, Byte* scratch, Byte* out) {
  const int width = in.spec.width;
  if (in.spec.format == PixelFormat::gray16) {
    scale_row(in.row<std::uint16_t>(y), width, scale, scratch);
  } else {
    scale_row(in.row<float>(y), width, scale, scratch);
  }
  reorder_rows<1, false>(std::array{RowStream{scratch, out}}, width);
}

// YUV

constexpr hn::RebindToSigned<PairTag> kTerms;
using TermVec = hn::Vec<decltype(kTerms)>;

HWY_INLINE TermVec set_term(int value) { return hn::Set(kTerms, static_cast<std::int16_t>(value)); }

HWY_INLINE TermVec luma_term(PairVec luma, const YuvToRgb& yuv) {
  const PairVec gain = hn::BitCast(kPairs, set_term(yuv.y_gain));
  const PairVec product = hn::MulHigh(hn::ShiftLeft<8>(luma), gain);
  return hn::Add(hn::BitCast(kTerms, product), set_term(yuv.y_bias));
}

HWY_INLINE TermVec chroma_term(PairVec chroma, int gain) {
  // Flipping the top bit subtracts the neutral 128.
  const PairVec centred = hn::Xor(hn::ShiftLeft<8>(chroma), hn::Set(kPairs, 0x8000));
  return hn::MulHigh(hn::BitCast(kTerms, centred), set_term(gain));
}

HWY_INLINE PairVec terms_to_level(TermVec sum) {
  return hn::BitCast(kPairs, hn::Clamp(hn::ShiftRight<kTermBits>(sum), set_term(0), set_term(255)));
}

HWY_INLINE PairVec levels_of_pair(TermVec left, TermVec right, TermVec chroma) {
  return make_pairs(terms_to_level(hn::Add(left, chroma)), terms_to_level(hn::Add(right, chroma)));
}

template <PixelFormat Format>
HWY_INLINE void load_yuv(const std::array<const Byte*, kMaxPlanes>& rows, int x, PairVec& left,
                         PairVec& right, PairVec& u, PairVec& v) {
  if constexpr (Format == PixelFormat::yuyv || Format == PixelFormat::uyvy) {
    constexpr bool kLumaFirst = Format == PixelFormat::yuyv;
    prefetch_ahead(rows[0] + 2 * x, 2 * pair_step());
    PairVec with_u, with_v;
    hn::LoadInterleaved2(kPairs, reinterpret_cast<const std::uint16_t*>(rows[0]) + x, with_u,
                         with_v);
    left = kLumaFirst ? first_of(with_u) : second_of(with_u);
    right = kLumaFirst ? first_of(with_v) : second_of(with_v);
    u = kLumaFirst ? second_of(with_u) : first_of(with_u);
    v = kLumaFirst ? second_of(with_v) : first_of(with_v);
    return;
  }
  prefetch_ahead(rows[0] + x, pair_step());
  left = first_of(load_pairs(rows[0] + x));
  right = second_of(load_pairs(rows[0] + x));
  if constexpr (Format == PixelFormat::nv12) {
    u = first_of(load_pairs(rows[1] + x));
    v = second_of(load_pairs(rows[1] + x));
  } else {
    const hn::Rebind<Byte, PairTag> bytes;
    u = hn::PromoteTo(kPairs, hn::Load(bytes, rows[1] + x / 2));
    v = hn::PromoteTo(kPairs, hn::Load(bytes, rows[2] + x / 2));
  }
}

template <PixelFormat Format>
void convert_yuv_row(const ConstImageView& in, int y, const YuvToRgb yuv, bool to_gray, Byte* out) {
  const std::array rows{in.row(y), in.row(y / 2, 1), in.row(y / 2, 2)};
  const int width = in.spec.width;
  PairVec left, right, u, v;
  if (to_gray) {
    for (int x = 0; x < width; x += pair_step()) {
      load_yuv<Format>(rows, x, left, right, u, v);
      store_pairs(levels_of_pair(luma_term(left, yuv), luma_term(right, yuv), set_term(0)),
                  out + x);
    }
    return;
  }
  for (int x = 0; x < width; x += pair_step()) {
    load_yuv<Format>(rows, x, left, right, u, v);
    const TermVec first = luma_term(left, yuv);
    const TermVec second = luma_term(right, yuv);
    const TermVec green = hn::Add(chroma_term(u, yuv.u_to_green), chroma_term(v, yuv.v_to_green));
    store_rgb(levels_of_pair(first, second, chroma_term(v, yuv.v_to_red)),
              levels_of_pair(first, second, green),
              levels_of_pair(first, second, chroma_term(u, yuv.u_to_blue)), out + 3 * x);
  }
}

void convert_row(const ConstImageView& in, int y, const Decoding& decoding, bool to_gray,
                 Byte* scratch, Byte* out) {
  using enum PixelFormat;
  switch (in.spec.format) {
    case gray16:
    case float32:
      return gray_row_to_rgb(in, y, decoding.gray_scale, scratch, out);
    case yuyv:
      return convert_yuv_row<yuyv>(in, y, decoding.yuv, to_gray, out);
    case uyvy:
      return convert_yuv_row<uyvy>(in, y, decoding.yuv, to_gray, out);
    case nv12:
      return convert_yuv_row<nv12>(in, y, decoding.yuv, to_gray, out);
    case i420:
      return convert_yuv_row<i420>(in, y, decoding.yuv, to_gray, out);
    default:
      return any_rgb_row_to_gray(in, y, decoding.luma, out);
  }
}

void convert_image(const CpuRun& run, const Decoding& decoding) {
  const ImageSpec& spec = run.input.spec;
  const FormatInfo& format = info(spec.format);
  const bool to_gray = run.output.spec.format == PixelFormat::gray8;
  if (format.model == ColorModel::bayer) return demosaic_on_cpu(run, decoding);
  // In the full range, a plane of luma is the grey image.
  if (to_gray && format.planes > 1 && spec.range == ColorRange::full) return crop_on_cpu(run, 0, 0);
  if (!to_gray && (format.model == ColorModel::rgb || spec.format == PixelFormat::gray8)) {
    return reorder_image(run, decoding.swapped != 0);
  }
  run.workers.for_each_strip(spec.height, kStripRows, [&](int first, int end, int worker) {
    for (int y = first; y < end; ++y) {
      convert_row(run.input, y, decoding, to_gray, run.scratch<Byte>(worker), run.output.row(y));
    }
  });
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(convert_image);
HWY_EXPORT(convert_row);
HWY_EXPORT(any_rgb_row_to_gray);

void convert_row_on_cpu(const ConstImageView& input, int y, const Decoding& decoding, bool to_gray,
                        std::uint8_t* scratch, std::uint8_t* out) {
  if (info(input.spec.format).model == ColorModel::bayer) {
    return demosaic_row_on_cpu(input, y, decoding, to_gray, scratch, out);
  }
  HWY_DYNAMIC_DISPATCH(convert_row)(input, y, decoding, to_gray, scratch, out);
}

void rgb_to_gray_row(const ConstImageView& input, int y, PixelWeights luma, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(any_rgb_row_to_gray)(input, y, luma, out);
}

void convert_on_cpu(const CpuRun& run, const Decoding& decoding) {
  HWY_DYNAMIC_DISPATCH(convert_image)(run, decoding);
}

}  // namespace fovea
#endif
