#include <algorithm>
#include <cmath>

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
// Down a column of 8-bit samples. The product with a high byte keeps 7 fraction bits.
constexpr int kColumnWeightBits = 15;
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
  Entries group{shuffles.windows.data(), reinterpret_cast<const Byte*>(shuffles.picks.data()),
                reinterpret_cast<const Byte*>(shuffles.weights.data())};
  for (const Byte* end = out + bytes; out < end; group = group + group_entries) {
#pragma GCC unroll 4
    for (int block = 0; block < kShuffleGroup; ++block) {
      prefetch(next_rows.top + group.windows[block]);
      if (!std::is_same_v<Method, Copy>) prefetch(next_rows.bottom + group.windows[block]);
    }
    prefetch_ahead(out, kShuffleGroup * kBlockBytes);
#pragma GCC unroll 2
    for (int block = 0; block < kShuffleGroup; block += kBlocks, out += kBlocks * kBlockBytes) {
      Entries at = group + block;
      hn::Store(make(at, terms), BlockTag<Byte>(), out);
    }
  }
}

// Halving wide samples would take many terms, and needs no table.
template <typename Sample>
void halve_row(const ResizeShuffles& /*shuffles*/, const RowPair rows, const RowPair next_rows,
               int bytes, Byte* out) {
  constexpr std::ptrdiff_t kStep = kBlocks * kBlockBytes;
  const auto load = [](const Byte* from) HWY_ATTR { return hn::Load(BlockTag<Byte>(), from); };
  const auto halve = [&](std::ptrdiff_t x) HWY_ATTR {
    if constexpr (std::is_same_v<Sample, float>) {
      return hn::MulAdd(as<float>(load(rows.bottom + x)), all(0.25F),
                        hn::Mul(as<float>(load(rows.top + x)), all(0.25F)));
    } else {
      const auto top = as<std::uint32_t>(load(rows.top + x));
      const auto bottom = as<std::uint32_t>(load(rows.bottom + x));
      const auto low = all<std::uint32_t>(0xffff);
      const auto sum = hn::Add(hn::Add(hn::And(top, low), hn::ShiftRight<16>(top)),
                               hn::Add(hn::And(bottom, low), hn::ShiftRight<16>(bottom)));
      return as<Sample>(
          round_scaled(hn::ConvertTo(BlockTag<float>(), as<std::int32_t>(sum)), 0.25F));
    }
  };
  for (std::ptrdiff_t x = 0; x < 2 * std::ptrdiff_t{bytes}; x += 2 * kStep, out += kStep) {
    prefetch(next_rows.top + x, 2 * kStep);
    prefetch(next_rows.bottom + x, 2 * kStep);
    prefetch_ahead(out, kStep);
    const Blocks<Sample> left = halve(x);
    const Blocks<Sample> right = halve(x + kStep);
    // Of 16-bit samples, the odd lanes are zero.
    const Blocks<Sample> means = hn::Add(hn::ConcatEven(BlockTag<Sample>(), right, left),
                                         hn::ConcatOdd(BlockTag<Sample>(), right, left));
    hn::Store(as<Byte>(means), BlockTag<Byte>(), out);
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
    return halves ? halve_row<float> : row_function<BlendInFloats<float> >(shuffles.terms);
  }
  if (in.format == PixelFormat::gray16) {
    using Sample = std::uint16_t;
    return halves ? halve_row<Sample> : row_function<BlendInFloats<Sample> >(shuffles.terms);
  }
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
