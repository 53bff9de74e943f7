// Whole vectors of a frame's columns are summed down, wherever they hold a tap. Each input pixel
// then adds up its own columns. The compiler vectorises the loops over levels.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>

#include "kernels/pupil/ellipse.hpp"
#include "kernels/pupil/network_input.hpp"

#define FOVEA_SIMD_FILE "kernels/pupil/network_input_cpu.cpp"
#include "kernels/core/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::pupil::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using dialect::Span;

constexpr int kBlock = 16;  // Columns of the frame. Its padded rows hold whole blocks.
using FloatTag = hn::CappedTag<float, kBlock>;
using Floats = hn::Vec<FloatTag>;
constexpr int kLanes = hn::MaxLanes(FloatTag());

struct Range {
  int first = 0;
  int end = 0;
  int size() const { return end - first; }
};

Range inside_frame(std::span<const Span> spans, int size) {
  Range range{0, static_cast<int>(spans.size())};
  while (range.size() > 0 && !dialect::is_span_inside(spans[range.first], size)) ++range.first;
  while (range.size() > 0 && !dialect::is_span_inside(spans[range.end - 1], size)) --range.end;
  return range;
}

// Counted from the start of `inside`.
Range window_in(Range inside, int size, int margin) {
  return {std::clamp(margin - inside.first, 0, inside.size()),
          std::clamp(size - margin - inside.first, 0, inside.size())};
}

// The arrays in the scratch, as offsets in 32-bit words.
struct ScratchLayout {
  ScratchLayout(const ImageSpec& frame, int width, int height)
      : blocks(divide_up(frame.width, kBlock)),
        sums(blocks * kBlock),
        levels(sums + round_up(width * height + kBlock, kBlock)),
        taps(levels + width * height),
        block_places(taps + TAPS * width),
        used_blocks(block_places + blocks),
        end(used_blocks + blocks) {}

  int blocks;
  int column_sums = 0;
  int sums;
  int levels;
  int taps;
  int block_places;
  int used_blocks;
  int end;
};

struct ColumnTaps {
  std::span<const int> blocks;  // The first column of each block that holds a tap.
  std::span<const int> taps;    // Each input pixel's, as indices into those blocks' columns.
};

ColumnTaps place_taps(std::span<const Span> columns, int frame_width, const ScratchLayout& layout,
                      int* scratch) {
  const std::span<int> taps(scratch + layout.taps, TAPS * columns.size());
  for (std::size_t x = 0; x < columns.size(); ++x) {
    for (int tap = 0; tap < TAPS; ++tap)
      taps[x * TAPS + tap] = dialect::tap_of(columns[x], tap, frame_width);
  }
  int* places = scratch + layout.block_places;
  int* used = scratch + layout.used_blocks;
  std::fill_n(places, layout.blocks, -1);
  std::size_t count = 0;
  for (int& tap : taps) {
    int& place = places[tap / kBlock];
    if (place < 0) {
      place = static_cast<int>(count) * kBlock;
      used[count++] = tap / kBlock * kBlock;
    }
    tap = place + tap % kBlock;
  }
  return {{used, count}, taps};
}

// As read_sample() does. Integers stay so, since their sums are exact either way.
template <typename Sample>
HWY_INLINE auto load_samples(const Sample* from) {
  const auto samples = hn::LoadU(hn::Rebind<Sample, FloatTag>(), from);
  if constexpr (std::is_same_v<Sample, float>) {
    return hn::IfThenElseZero(hn::Le(hn::Abs(samples), hn::Set(FloatTag(), LARGEST_SAMPLE)),
                              samples);
  } else {
    return hn::PromoteTo(hn::RebindToSigned<FloatTag>(), samples);
  }
}

template <typename Sample>
HWY_INLINE void sum_columns(const ConstImageView& frame, Span row, std::span<const int> blocks,
                            float* RESTRICT sums) {
  const Sample* rows[TAPS];
  UNROLL for (int tap = 0; tap < TAPS; ++tap) {
    rows[tap] = frame.row<Sample>(dialect::tap_of(row, tap, frame.spec.height));
  }
  for (const int block : blocks) {
    for (int x = block; x < block + kBlock; x += kLanes, sums += kLanes) {
      auto sum = load_samples(rows[0] + x);
      UNROLL for (int tap = 1; tap < TAPS; ++tap) sum = hn::Add(sum, load_samples(rows[tap] + x));
      if constexpr (std::is_same_v<Sample, float>) {
        hn::Store(sum, FloatTag(), sums);
      } else {
        hn::Store(hn::ConvertTo(FloatTag(), sum), FloatTag(), sums);
      }
    }
  }
}

template <typename Sample>
void sum_taps(const ConstImageView& frame, const ColumnTaps columns, std::span<const Span> rows,
              float* RESTRICT column_sums, float* RESTRICT sums) {
  for (const Span row : rows) {
    sum_columns<Sample>(frame, row, columns.blocks, column_sums);
    for (std::size_t first = 0; first < columns.taps.size(); first += TAPS) {
      float sum = column_sums[columns.taps[first]];
      UNROLL for (int tap = 1; tap < TAPS; ++tap) sum += column_sums[columns.taps[first + tap]];
      *sums++ = sum;
    }
  }
}

// `sums` has room for another vector.
void scale_to_levels(float* RESTRICT sums, int count, bool inverted, int* RESTRICT levels) {
  if (inverted) {
    for (int i = 0; i < count; ++i) sums[i] = -sums[i];
  }
  std::fill_n(sums + count, kLanes, sums[0]);
  Floats low = hn::Set(FloatTag(), sums[0]);
  Floats high = low;
  for (int i = 0; i < count; i += kLanes) {
    low = hn::Min(low, hn::Load(FloatTag(), sums + i));
    high = hn::Max(high, hn::Load(FloatTag(), sums + i));
  }
  const float lowest = hn::GetLane(hn::MinOfLanes(FloatTag(), low));
  const float scale = dialect::level_scale(lowest, hn::GetLane(hn::MaxOfLanes(FloatTag(), high)));
  for (int i = 0; i < count; ++i) levels[i] = dialect::level_of(sums[i], lowest, scale);
}

// Of the levels up to `limit`: their mean distance from `origin`.
int mean_distance(const int* levels, int width, Range columns, Range rows, int origin, int limit) {
  constexpr int kMaxRun = 2048;  // So many levels have a total that fits in an int.
  std::int64_t total = 0;
  int count = 0;
  for (int y = rows.first; y < rows.end; ++y) {
    for (int first = columns.first; first < columns.end; first += kMaxRun) {
      const int* run = levels + y * width + first;
      const int length = std::min(kMaxRun, columns.end - first);
      int run_total = 0;
      for (int i = 0; i < length; ++i) {
        const int counts = static_cast<int>(run[i] <= limit);
        run_total += std::abs(run[i] - origin) & -counts;
        count += counts;
      }
      total += run_total;
    }
  }
  return count == 0 ? 0 : static_cast<int>(total / count);
}

dialect::Levels statistics_of(const int* levels, int width, int height, Range window_columns,
                              Range window_rows) {
  constexpr int kNoLimit = std::numeric_limits<int>::max();
  const Range all{0, width * height};
  const int mean = mean_distance(levels, 0, all, {0, 1}, 0, kNoLimit);
  const int window_mean = mean_distance(levels, width, window_columns, window_rows, 0, kNoLimit);
  return {mean, mean_distance(levels, 0, all, {0, 1}, mean, kNoLimit), window_mean,
          mean_distance(levels, width, window_columns, window_rows, 0, window_mean)};
}

void encode_row(const int* RESTRICT levels, int count, const dialect::Levels statistics,
                std::uint32_t* RESTRICT pixels) {
  for (int x = 0; x < count; ++x) pixels[x] = dialect::encode_level(levels[x], statistics);
}

void sample_and_encode(const ConstImageView& frame, const InputGrid& grid, std::byte* scratch,
                       const FeatureMap& input) {
  std::memset(input.data, 0, input.bytes());
  const Range columns = inside_frame(grid.columns, frame.spec.width);
  const Range rows = inside_frame(grid.rows, frame.spec.height);
  const int width = columns.size();
  if (width == 0 || rows.size() == 0) return;

  const ScratchLayout layout(frame.spec, input.width, input.height);
  auto* floats = reinterpret_cast<float*>(scratch);
  auto* ints = reinterpret_cast<int*>(scratch);
  const ColumnTaps taps =
      place_taps(grid.columns.subspan(columns.first, width), frame.spec.width, layout, ints);
  const auto sum =
      with_sample_type(frame.spec.format, [](auto sample) { return &sum_taps<decltype(sample)>; });
  sum(frame, taps, grid.rows.subspan(rows.first, rows.size()), floats + layout.column_sums,
      floats + layout.sums);

  int* levels = ints + layout.levels;
  scale_to_levels(floats + layout.sums, width * rows.size(), grid.inverted, levels);
  const dialect::Levels statistics =
      statistics_of(levels, width, rows.size(), window_in(columns, input.width, grid.window_margin),
                    window_in(rows, input.height, grid.window_margin));
  for (int y = rows.first; y < rows.end; ++y, levels += width)
    encode_row(levels, width, statistics, input.at<std::uint32_t>(columns.first, y));
}

}  // namespace
}  // namespace fovea::pupil::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::pupil {

HWY_EXPORT(sample_and_encode);

std::size_t input_scratch_bytes(const ImageSpec& frame, int width, int height) {
  return HWY_NAMESPACE::ScratchLayout(frame, width, height).end * sizeof(int);
}

void make_input(const ConstImageView& frame, const InputGrid& grid, std::byte* scratch,
                const FeatureMap& input) {
  HWY_DYNAMIC_DISPATCH(sample_and_encode)(frame, grid, scratch, input);
}

}  // namespace fovea::pupil
#endif
