#include <algorithm>
#include <cmath>
#include <type_traits>

#include "kernels/core/prefetch.hpp"
#include "kernels/resize/resize_shuffles.hpp"

#define FOVEA_SIMD_FILE "kernels/resize/resize_shuffles_cpu.cpp"
#include "kernels/core/simd.hpp"

// This builds on simd.hpp.
#include "kernels/color/block_lanes.hpp"

FOVEA_SIMD_BEGIN
namespace {

#if HWY_TARGET == HWY_SCALAR

bool shuffle_image(const CpuRun& /*run*/, const ResizeShuffles& /*shuffles*/,
                   const ResizeTaps& /*per_row*/) {
  return false;
}

#else

using Byte = std::uint8_t;
constexpr int kStripRows = 16;
constexpr int kSumFractionBits = 7 + kShuffleWeightBits;

// To the nearest whole number, ties to even: adding 1.5 * 2^23 leaves that in the low bits.
HWY_INLINE Blocks<std::int32_t> round_scaled(Blocks<float> values, float scale = 1) {
  const Blocks<float> bias = all(0x1.8p23F);
  return hn::Sub(as<std::int32_t>(hn::MulAdd(values, all(scale), bias)), as<std::int32_t>(bias));
}

// The inputs of one output row.
struct RowPair {
  const Byte* top;
  const Byte* bottom;
  float top_weight;
  float bottom_weight;
};

RowPair row_pair(const ConstImageView& in, const ResizeTaps& taps, int y) {
  const Byte* top = in.row(taps.first[y]);
  if (taps.count == 1) return {top, top, 0.5F, 0.5F};
  return {top, in.row(taps.first[y] + 1), taps.weights[y], taps.weights[taps.first.size() + y]};
}

// A place in the table, for a vector's worth of blocks.
struct Entries {
  const std::int32_t* windows;
  const Byte* picks;
  const Byte* weights;

  HWY_INLINE Entries operator+(std::size_t count) const {
    return {windows + count, picks + count * kShuffleBytes, weights + count * kShuffleBytes};
  }
  HWY_INLINE Blocks<Byte> pick(const Byte* row) const {
    return hn::TableLookupBytesOr0(load_blocks(row, windows), hn::Load(BlockTag<Byte>(), picks));
  }
  template <typename Weight>
  HWY_INLINE Blocks<Weight> weight() const {
    return as<Weight>(hn::Load(BlockTag<Byte>(), weights));
  }
};

// Each of these makes a vector of output from the terms at `at`, and moves that on.

struct Copy {
  RowPair rows;

  HWY_INLINE Blocks<Byte> operator()(Entries& at, int terms) const {
    Blocks<Byte> bytes = all<Byte>(0);
#pragma GCC unroll 2
    for (int i = 0; i < terms; ++i, at = at + kShuffleGroup) {
      bytes = hn::Or(bytes, at.pick(rows.top));
    }
    return bytes;
  }
};

// The sums are exact where the weights are multiples of 1/128, and else within 0.05 levels.
struct BlendBytes {
  RowPair rows;
  std::uint16_t top_weight = std::lrint(rows.top_weight * (1 << kColumnWeightBits));
  std::uint16_t bottom_weight = (1 << kColumnWeightBits) - top_weight;

  HWY_INLINE Blocks<std::int32_t> part(Entries& at, int terms) const {
    Blocks<std::int32_t> sum = all<std::int32_t>(0);
#pragma GCC unroll 2
    for (int i = 0; i < terms; ++i, at = at + kShuffleGroup) {
      const auto top = hn::MulHigh(as<std::uint16_t>(at.pick(rows.top)), all(top_weight));
      const auto bottom = hn::MulHigh(as<std::uint16_t>(at.pick(rows.bottom)), all(bottom_weight));
      const auto columns = as<std::int16_t>(hn::Add(top, bottom));
      sum = hn::Add(sum, dot_pairs(columns, at.weight<std::int16_t>()));
    }
    return round_scaled(hn::ConvertTo(BlockTag<float>(), sum), 1.F / (1 << kSumFractionBits));
  }

  HWY_INLINE Blocks<Byte> operator()(Entries& at, int terms) const {
    const auto a = part(at, terms);
    const auto b = part(at, terms);
    const auto c = part(at, terms);
    return pack_bytes(a, b, c, part(at, terms));
  }
};

template <typename Sample>
struct BlendInFloats {
  RowPair rows;

  static HWY_INLINE Blocks<float> to_floats(Blocks<Byte> picked) {
    if constexpr (std::is_same_v<Sample, float>) return as<float>(picked);
    return hn::ConvertTo(BlockTag<float>(), as<std::int32_t>(picked));
  }

  HWY_INLINE Blocks<float> part(Entries& at, int terms) const {
    Blocks<float> sum = all(0.F);
#pragma GCC unroll 2
    for (int i = 0; i < terms; ++i, at = at + kShuffleGroup) {
      const auto top = hn::Mul(to_floats(at.pick(rows.top)), all(rows.top_weight));
      const auto column = hn::MulAdd(to_floats(at.pick(rows.bottom)), all(rows.bottom_weight), top);
      sum = hn::MulAdd(column, at.weight<float>(), sum);
    }
    return sum;
  }

  HWY_INLINE Blocks<Byte> operator()(Entries& at, int terms) const {
    const Blocks<float> first = part(at, terms);
    if constexpr (std::is_same_v<Sample, float>) {
      return as<Byte>(first);
    } else {
      return as<Byte>(pack_blocks<Sample>(round_scaled(first), round_scaled(part(at, terms))));
    }
  }
};

// `Terms` is their count, or 0 for any. The structs are copies: a store of bytes could alias
// references, and force reloads in each step.
template <typename Method, int Terms>
void shuffle_row(const ResizeShuffles& shuffles, const RowPair rows, const RowPair next_rows,
                 int bytes, Byte* out) {
  const Method make{rows};
  const int terms = Terms != 0 ? Terms : shuffles.terms;
  const std::size_t group_entries = shuffles.entry(kShuffleGroup, 0, 0);
  const int group_span = shuffles.group_span;
  Entries group{shuffles.windows.data(), reinterpret_cast<const Byte*>(shuffles.picks.data()),
                reinterpret_cast<const Byte*>(shuffles.weights.data())};
  for (const Byte* end = out + bytes; out < end; group = group + group_entries) {
    prefetch(next_rows.top + *group.windows, group_span);
    if (!std::is_same_v<Method, Copy>) prefetch(next_rows.bottom + *group.windows, group_span);
    prefetch_ahead(out, kShuffleGroup * kBlockBytes);
#pragma GCC unroll 2
    for (int block = 0; block < kShuffleGroup; block += kBlocks, out += kVectorBytes) {
      Entries at = group + block;
      hn::Store(make(at, terms), BlockTag<Byte>(), out);
    }
  }
}

// Halving is common, and needs no table. Each of these makes a vector of means from two vectors of
// each row.

HWY_INLINE Blocks<Byte> load(const Byte* from) { return hn::Load(BlockTag<Byte>(), from); }

template <typename Lane>
HWY_INLINE Blocks<Lane> add_neighbours(Blocks<Lane> left, Blocks<Lane> right) {
  const BlockTag<Lane> d;
  return hn::Add(hn::ConcatEven(d, right, left), hn::ConcatOdd(d, right, left));
}

// Ties go to the even level.
template <typename Lane>
HWY_INLINE Blocks<Lane> mean_of_four(Blocks<Lane> sum) {
  const Blocks<Lane> one = all<Lane>(1);
  return hn::ShiftRight<2>(hn::Add(hn::Add(sum, one), hn::And(hn::ShiftRight<2>(sum), one)));
}

// Down the two rows, the sums of the low halves of the lanes, or of the high halves.
template <typename Lane, bool High>
HWY_INLINE Blocks<Lane> sum_halves(const Byte* top, const Byte* bottom) {
  constexpr int kBits = 4 * sizeof(Lane);
  const auto half = [](const Byte* from) HWY_ATTR {
    const Blocks<Lane> lanes = as<Lane>(load(from));
    return High ? hn::ShiftRight<kBits>(lanes) : hn::And(lanes, all<Lane>((1 << kBits) - 1));
  };
  return hn::Add(half(top), half(bottom));
}

HWY_INLINE Blocks<Byte> halve_floats(const Byte* top, const Byte* bottom) {
  const auto columns = [&](int x) HWY_ATTR {
    return hn::MulAdd(as<float>(load(bottom + x)), all(0.25F),
                      hn::Mul(as<float>(load(top + x)), all(0.25F)));
  };
  return as<Byte>(add_neighbours<float>(columns(0), columns(kVectorBytes)));
}

HWY_INLINE Blocks<Byte> halve_gray16(const Byte* top, const Byte* bottom) {
  using Pair = std::uint32_t;
  const auto means = [&](int x) HWY_ATTR {
    return as<std::uint16_t>(
        mean_of_four<Pair>(hn::Add(sum_halves<Pair, false>(top + x, bottom + x),
                                   sum_halves<Pair, true>(top + x, bottom + x))));
  };
  return as<Byte>(hn::ConcatEven(BlockTag<std::uint16_t>(), means(kVectorBytes), means(0)));
}

HWY_INLINE Blocks<Byte> halve_four_channels(const Byte* top, const Byte* bottom) {
  using Pair = std::uint16_t;
  using Pixel = std::uint32_t;
  const auto means = [&](auto high) HWY_ATTR {
    const auto left = sum_halves<Pair, high>(top, bottom);
    const auto right = sum_halves<Pair, high>(top + kVectorBytes, bottom + kVectorBytes);
    return mean_of_four<Pair>(as<Pair>(add_neighbours<Pixel>(as<Pixel>(left), as<Pixel>(right))));
  };
  return as<Byte>(hn::Or(means(std::false_type()), hn::ShiftLeft<8>(means(std::true_type()))));
}

template <auto Halve>
void halve_row(const ResizeShuffles& /*shuffles*/, const RowPair rows, const RowPair next_rows,
               int bytes, Byte* out) {
  for (std::ptrdiff_t x = 0; x < bytes; x += kVectorBytes) {
    prefetch(next_rows.top + 2 * x, 2 * kVectorBytes);
    prefetch(next_rows.bottom + 2 * x, 2 * kVectorBytes);
    prefetch_ahead(out + x, kVectorBytes);
    hn::Store(Halve(rows.top + 2 * x, rows.bottom + 2 * x), BlockTag<Byte>(), out + x);
  }
}

template <typename Method>
auto row_function(int terms) {
  if (terms == 1) return shuffle_row<Method, 1>;
  return terms == 2 ? shuffle_row<Method, 2> : shuffle_row<Method, 0>;
}

auto row_function(const ResizeShuffles& shuffles, const ImageSpec& in, const ImageSpec& out) {
  const bool halves = in.width == 2 * out.width && in.height == 2 * out.height;
  if (shuffles.copies) return row_function<Copy>(shuffles.terms);
  if (in.format == PixelFormat::float32) {
    return halves ? halve_row<halve_floats> : row_function<BlendInFloats<float> >(shuffles.terms);
  }
  if (in.format == PixelFormat::gray16) {
    return halves ? halve_row<halve_gray16>
                  : row_function<BlendInFloats<std::uint16_t> >(shuffles.terms);
  }
  if (halves && info(in.format).channels == 4) return halve_row<halve_four_channels>;
  return row_function<BlendBytes>(shuffles.terms);
}

bool shuffle_image(const CpuRun& run, const ResizeShuffles& shuffles, const ResizeTaps& per_row) {
  const ImageSpec& spec = run.output.spec;
  const auto make_row = row_function(shuffles, run.input.spec, spec);
  const int bytes = static_cast<int>(spec.row_bytes());
  run.workers.for_each_strip(spec.height, kStripRows, [&](int first, int end, int) {
    for (int y = first; y < end; ++y) {
      make_row(shuffles, row_pair(run.input, per_row, y),
               row_pair(run.input, per_row, std::min(y + 1, spec.height - 1)), bytes,
               run.output.row(y));
    }
  });
  return true;
}

#endif

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(shuffle_image);

bool resize_by_shuffles(const CpuRun& run, const ResizeShuffles& shuffles,
                        const ResizeTaps& per_row) {
  return shuffles.terms > 0 && HWY_DYNAMIC_DISPATCH(shuffle_image)(run, shuffles, per_row);
}

}  // namespace fovea
#endif
