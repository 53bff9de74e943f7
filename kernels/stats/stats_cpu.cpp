#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

#include "kernels/core/prefetch.hpp"
#include "kernels/separable/border.hpp"
#include "kernels/stats/stats.hpp"
#include "kernels/stats/workspace.hpp"

#define FOVEA_SIMD_FILE "kernels/stats/stats_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using stats::Moments;
using stats::Scale;
using stats::Sums;
using stats::Tally;

using Ints = hn::CappedTag<std::int32_t, kRowAlignmentPixels / 4>;
// Sums of doubles run in this many columns on every target, so that all of them round alike.
constexpr int kSumColumns = 8;
using Doubles = hn::CappedTag<double, kSumColumns>;

template <typename Sample>
struct Rows {
  const Sample* above;
  const Sample* middle;
  const Sample* below;
  int width;
};

// Calls body(x, keep) for vectors of `d` that start `step` apart. keep(vector) zeroes the lanes at
// and beyond `end`.
template <typename D, typename Body>
HWY_INLINE void for_each_vector(D d, int x, int end, int step, const Body& body) {
  for (; x + static_cast<int>(hn::Lanes(d)) <= end; x += step) {
    body(x, [](hn::Vec<D> all) HWY_ATTR { return all; });
  }
  if (x >= end) return;
  const auto inside = hn::FirstN(d, end - x);
  body(x, [inside](hn::Vec<D> some) HWY_ATTR { return hn::IfThenElseZero(inside, some); });
}

template <typename D, typename Sample>
HWY_INLINE hn::Vec<D> load_wide(D d, const Sample* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Sample, D>(), from));
}

template <typename D, typename Sample>
HWY_INLINE hn::Vec<D> laplacians_at(D d, const Rows<Sample>& rows, int x) {
  const auto across = hn::Add(load_wide(d, rows.middle + x - 1), load_wide(d, rows.middle + x + 1));
  const auto down = hn::Add(load_wide(d, rows.above + x), load_wide(d, rows.below + x));
  const auto centre = load_wide(d, rows.middle + x);
  const auto twice = hn::Add(centre, centre);
  return hn::Sub(hn::Add(across, down), hn::Add(twice, twice));
}

template <typename D>
HWY_INLINE auto lane_sum(D d, hn::Vec<D> lanes) {
  return hn::GetLane(hn::SumOfLanes(d, lanes));
}

// The first and the last pixel of a row, whose neighbours are mirrored.
template <typename Sample>
void add_edge_laplacians(const Rows<Sample>& rows, Tally& tally) {
  for (int x = 0; x < rows.width; x += std::max(rows.width - 1, 1)) {
    const double beside = rows.middle[border_index(x - 1, rows.width, Border::reflect101)];
    const double value = 2 * beside + rows.above[x] + rows.below[x] - 4.0 * rows.middle[x];
    if constexpr (std::is_integral_v<Sample>) {
      tally.laplacian_sums.add_value(static_cast<std::int64_t>(value));
    } else if (std::isfinite(value)) {
      tally.laplacian.add({1, value, 0});
    }
  }
}

// Neighbours often share a bin. In tables of their own they do not wait for each other.
template <typename Bin>
void count_bins(const Bin* bins, int width, std::uint32_t* tables) {
  int x = 0;
  for (; x + stats::kCountTables <= width; x += stats::kCountTables) {
#pragma GCC unroll 8
    for (int table = 0; table < stats::kCountTables; ++table) {
      ++tables[std::size_t{bins[x + table]} * stats::kCountTables + table];
    }
  }
  for (; x < width; ++x) ++tables[std::size_t{bins[x]} * stats::kCountTables];
}

// A mask has only 0 and 255, which can be counted a vector at a time. Returns how many pixels it
// has counted, from the start of the row.
int count_mask_bins(const std::uint8_t* row, int width, std::uint32_t* tables) {
  constexpr std::uint8_t kSet = 255;
  const hn::CappedTag<std::uint8_t, kRowAlignmentPixels> d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  std::uint32_t set = 0;
  int x = 0;
  for (; x + lanes <= width; x += lanes) {
    const auto levels = hn::LoadU(d, row + x);
    const auto is_set = hn::Eq(levels, hn::Set(d, kSet));
    if (!hn::AllTrue(d, hn::Or(is_set, hn::Eq(levels, hn::Zero(d))))) break;
    set += hn::CountTrue(d, is_set);
  }
  tables[0] += x - set;
  tables[std::size_t{kSet} * stats::kCountTables] += set;
  return x;
}

void add_laplacians(const Rows<std::uint8_t> rows, Tally& tally) {
  // As many squares as an int can hold.
  constexpr int kRunPixels = 2048;
  const hn::ScalableTag<std::int16_t> d;
  const hn::ScalableTag<std::int32_t> wide;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const auto ones = hn::Set(d, 1);
  for (int first = 1; first < rows.width - 1; first += kRunPixels) {
    auto sum = hn::Zero(wide);
    auto other_sum = sum;
    auto squares = sum;
    auto other_squares = sum;
    const int end = std::min(first + kRunPixels, rows.width - 1);
    for_each_vector(d, first, end, lanes, [&](int x, auto keep) HWY_ATTR {
      prefetch_ahead(rows.below + x, 1);
      const auto value = keep(laplacians_at(d, rows, x));
      sum = hn::ReorderWidenMulAccumulate(wide, value, ones, sum, other_sum);
      squares = hn::ReorderWidenMulAccumulate(wide, value, value, squares, other_squares);
    });
    tally.laplacian_sums.add(
        {lane_sum(wide, hn::Add(sum, other_sum)),
         static_cast<std::uint64_t>(lane_sum(wide, hn::Add(squares, other_squares)))});
  }
}

// Of value_at(x) from `first` to `end`. The sum must fit an int.
template <typename ValueAt>
HWY_INLINE Sums sums_of(int first, int end, const ValueAt& value_at) {
  const Ints d;
  auto sum = hn::Zero(d);
  auto squares = hn::MulEven(sum, sum);
  for_each_vector(d, first, end, static_cast<int>(hn::Lanes(d)), [&](int x, auto keep) HWY_ATTR {
    const auto value = keep(value_at(x));
    sum = hn::Add(sum, value);
    squares = hn::Add(squares, hn::MulEven(value, value));
#if HWY_TARGET != HWY_SCALAR
    const auto odd = hn::DupOdd(value);
    squares = hn::Add(squares, hn::MulEven(odd, odd));
#endif
  });
  const hn::DFromV<decltype(squares)> wide;
  return {lane_sum(d, sum), static_cast<std::uint64_t>(lane_sum(wide, squares))};
}

void add_laplacians(const Rows<std::uint16_t> rows, Tally& tally) {
  constexpr int kRunPixels = 8192;
  for (int first = 1; first < rows.width - 1; first += kRunPixels) {
    tally.laplacian_sums.add(
        sums_of(first, std::min(first + kRunPixels, rows.width - 1), [&](int x) HWY_ATTR {
          prefetch_ahead(rows.below + x, 1);
          return laplacians_at(Ints(), rows, x);
        }));
  }
}

// Of the finite ones among value_at(x), from `first` to `end`.
template <typename ValueAt>
HWY_INLINE Moments moments_of(int first, int end, double pivot, const ValueAt& value_at) {
  const Doubles d;
  std::array<std::array<double, kSumColumns>, 3> columns{};
  for (int column = 0; column < kSumColumns; column += static_cast<int>(hn::Lanes(d))) {
    auto count = hn::Zero(d);
    auto sum = count;
    auto squares = count;
    for_each_vector(d, first + column, end, kSumColumns, [&](int x, auto keep) HWY_ATTR {
      const auto distance = hn::Sub(value_at(x), hn::Set(d, pivot));
      const auto is_finite = hn::Lt(hn::Abs(distance), hn::Set(d, HUGE_VAL));
      const auto counted = keep(hn::IfThenElseZero(is_finite, distance));
      count = hn::Add(count, keep(hn::IfThenElseZero(is_finite, hn::Set(d, 1))));
      sum = hn::Add(sum, counted);
      squares = hn::Add(squares, hn::Mul(counted, counted));
    });
    hn::StoreU(count, d, &columns[0][column]);
    hn::StoreU(sum, d, &columns[1][column]);
    hn::StoreU(squares, d, &columns[2][column]);
  }
  const auto total = [](const auto& parts) {
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  };
  return Moments::around(pivot, total(columns[0]), total(columns[1]), total(columns[2]));
}

void add_laplacians(const Rows<float> rows, Tally& tally) {
  tally.laplacian.add(moments_of(1, rows.width - 1, 0, [&](int x) HWY_ATTR {
    prefetch_ahead(rows.below + x, 1);
    return laplacians_at(Doubles(), rows, x);
  }));
}

template <typename D>
HWY_INLINE void add_extremes(D d, hn::Vec<D> minimum, hn::Vec<D> maximum, std::size_t blacks,
                             std::size_t whites, Tally& tally) {
  tally.add({.minimum = static_cast<double>(hn::GetLane(hn::MinOfLanes(d, minimum))),
             .maximum = static_cast<double>(hn::GetLane(hn::MaxOfLanes(d, maximum))),
             .black_pixels = static_cast<std::int64_t>(blacks),
             .white_pixels = static_cast<std::int64_t>(whites)});
}

// Scale's formula in 16-bit lanes, as a long multiplication.
template <typename D>
HWY_INLINE hn::Vec<D> bins_of(D d, hn::Vec<D> above_black, const Scale& scale) {
  const auto digit = [&](std::uint32_t value)
                         HWY_ATTR { return hn::Set(d, static_cast<std::uint16_t>(value)); };
  const auto fraction = hn::Mul(above_black, digit(scale.step_high));
  const auto rest = hn::MulHigh(above_black, digit(scale.step_low));
  const auto no_carry = hn::Eq(hn::Add(fraction, rest), hn::SaturatedAdd(fraction, rest));
  const auto whole = hn::Add(hn::Mul(above_black, digit(scale.step_high >> 16)),
                             hn::MulHigh(above_black, digit(scale.step_high)));
  return hn::Add(whole, hn::IfThenZeroElse(no_carry, digit(1)));
}

// Also writes each pixel's bin to `bins`.
void add_levels(const std::uint16_t* row, int width, const Scale scale, std::uint16_t* bins,
                Tally& tally) {
  const hn::CappedTag<std::uint16_t, kRowAlignmentPixels> d;
  const auto black = hn::Set(d, static_cast<std::uint16_t>(scale.black));
  const auto white = hn::Set(d, static_cast<std::uint16_t>(scale.white));
  auto inverse_minimum = hn::Zero(d);
  auto maximum = hn::Zero(d);
  std::size_t blacks = 0;
  std::size_t whites = 0;
  for_each_vector(d, 0, width, static_cast<int>(hn::Lanes(d)), [&](int x, auto keep) HWY_ATTR {
    // Beyond the end it is 0, which is not white. As `raised` it is not black.
    const auto level = keep(hn::Load(d, row + x));
    const auto inverse = keep(hn::Not(level));
    const auto raised = hn::Not(inverse);
    inverse_minimum = hn::Max(inverse_minimum, inverse);
    maximum = hn::Max(maximum, level);
    const auto up_to_white = hn::Min(level, white);
    blacks += hn::CountTrue(d, hn::Eq(hn::Max(raised, black), black));
    whites += hn::CountTrue(d, hn::Eq(up_to_white, white));
    hn::Store(bins_of(d, hn::SaturatedSub(up_to_white, black), scale), d, bins + x);
  });
  add_extremes(d, hn::Not(inverse_minimum), maximum, blacks, whites, tally);
  tally.level_sums.add(
      sums_of(0, width, [&](int x) HWY_ATTR { return load_wide(Ints(), row + x); }));
}

// What is not finite goes to the bin after the last.
void add_levels(const float* row, int width, const Scale scale, std::uint16_t* bins, Tally& tally) {
  const hn::RebindToFloat<Ints> d;
  const hn::Rebind<std::uint16_t, Ints> narrow;
  const auto infinity = hn::Set(d, INFINITY);
  const auto black = hn::Set(d, scale.black);
  const auto last_bin = hn::Set(d, static_cast<float>(scale.bins - 1));
  const auto no_bin = hn::Set(d, static_cast<float>(scale.bins));
  auto minimum = infinity;
  auto maximum = hn::Neg(infinity);
  std::size_t blacks = 0;
  std::size_t whites = 0;
  for_each_vector(d, 0, width, static_cast<int>(hn::Lanes(d)), [&](int x, auto keep) HWY_ATTR {
    const auto level = hn::Load(d, row + x);
    const auto counts = hn::Lt(hn::Abs(level), keep(infinity));
    const auto or_highest = hn::IfThenElse(counts, level, infinity);
    const auto or_lowest = hn::IfThenElse(counts, level, hn::Neg(infinity));
    minimum = hn::Min(minimum, or_highest);
    maximum = hn::Max(maximum, or_lowest);
    blacks += hn::CountTrue(d, hn::Le(or_highest, black));
    whites += hn::CountTrue(d, hn::Ge(or_lowest, hn::Set(d, scale.white)));
    const auto position = hn::Mul(hn::Sub(level, black), hn::Set(d, scale.bins_per_unit));
    const auto bin = hn::IfThenElse(counts, hn::Clamp(position, hn::Zero(d), last_bin), no_bin);
    hn::Store(hn::DemoteTo(narrow, hn::ConvertTo(Ints(), bin)), narrow, bins + x);
  });
  add_extremes(d, minimum, maximum, blacks, whites, tally);
  const float* pivot = std::find_if(row, row + width, [](float one) { return std::isfinite(one); });
  if (pivot == row + width) return;
  tally.levels.add(
      moments_of(0, width, *pivot, [&](int x) HWY_ATTR { return load_wide(Doubles(), row + x); }));
}

template <typename Sample>
Tally tally_rows(const ConstImageView& image, const Scale& scale, int first, int end,
                 const stats::WorkerSpace& space) {
  const auto row = [&](int y) {
    return image.row<Sample>(border_index(y, image.spec.height, Border::reflect101));
  };
  Tally tally;
  for (int y = first; y < end; ++y) {
    const Rows<Sample> rows{row(y - 1), row(y), row(y + 1), image.spec.width};
    add_laplacians(rows, tally);
    add_edge_laplacians(rows, tally);
    if constexpr (sizeof(Sample) == 1) {
      const int counted = count_mask_bins(rows.middle, rows.width, space.tables);
      count_bins(rows.middle + counted, rows.width - counted, space.tables);
    } else {
      add_levels(rows.middle, rows.width, scale, space.bins, tally);
      count_bins(space.bins, rows.width, space.tables);
    }
  }
  return tally;
}

void tally_stats_strip(const ConstImageView& image, const Scale& scale, int first, int end,
                       const stats::WorkerSpace& space, Tally& tally) {
  const PixelFormat format = image.spec.format;
  auto* tally_of = format == PixelFormat::gray8 ? tally_rows<std::uint8_t> : tally_rows<float>;
  if (format == PixelFormat::gray16) tally_of = tally_rows<std::uint16_t>;
  tally = tally_of(image, scale, first, end, space);
}

template <typename Sample>
void pick_deep_channel(const ConstImageView& color, const std::array<std::uint32_t, 3> masks,
                       int first, int end, const ImageView& gray) {
  const auto first_channel = std::ranges::max_element(masks) - masks.begin();
  for (int y = first; y < end; ++y) {
    const Sample* pixel = color.row<Sample>(y);
    for (Sample& level : std::span(gray.row<Sample>(y), color.spec.width)) {
      level = pixel[first_channel];
      if (masks[1] != 0) level = std::max(level, pixel[1]);
      if (masks[2] != 0) level = std::max(level, pixel[2]);
      pixel += masks.size();
    }
  }
}

void pick_stats_channel(const ConstImageView& color, const std::array<std::uint32_t, 3> masks,
                        int first, int end, const ImageView& gray) {
  if (color.spec.format == PixelFormat::rgb16) {
    return pick_deep_channel<std::uint16_t>(color, masks, first, end, gray);
  }
  if (color.spec.format == PixelFormat::rgb_float32) {
    return pick_deep_channel<float>(color, masks, first, end, gray);
  }
  const hn::CappedTag<std::uint8_t, kRowAlignmentPixels> d;
  const std::size_t channels = info(color.spec.format).channels;
  const std::size_t width = color.spec.width;
  const auto masked = [&](auto samples, int channel) HWY_ATTR {
    return hn::And(samples, hn::Set(d, static_cast<std::uint8_t>(masks[channel])));
  };
  for (int y = first; y < end; ++y) {
    const std::uint8_t* in = color.row(y);
    std::uint8_t* out = gray.row(y);
    for (std::size_t x = 0; x < width; x += hn::Lanes(d)) {
      auto a = hn::Zero(d);
      auto b = a;
      auto c = a;
      auto alpha = a;
      prefetch_ahead(in + channels * x, 4 * hn::Lanes(d));
      if (channels == 3) {
        hn::LoadInterleaved3(d, in + channels * x, a, b, c);
      } else {
        hn::LoadInterleaved4(d, in + channels * x, a, b, c, alpha);
      }
      hn::Store(hn::Max(hn::Max(masked(a, 0), masked(b, 1)), masked(c, 2)), d, out + x);
    }
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(tally_stats_strip);
HWY_EXPORT(pick_stats_channel);

CpuScratch stats::cpu_scratch_for(const Settings& settings) { return Workspace(settings).size(); }

stats::Tally stats::tally_on_cpu(const Settings& settings, const CpuRun& run,
                                 std::span<std::uint32_t> counts) {
  const Workspace space(settings);
  const int height = settings.gray.height;
  if (settings.is_color) {
    run.workers.for_each_strip(height, kStripRows, [&](int first, int end, int /*worker*/) {
      const auto pick = HWY_DYNAMIC_DISPATCH(pick_stats_channel);
      pick(run.input, settings.channel_masks, first, end, space.channel(run));
    });
  }
  const ConstImageView image = settings.is_color ? space.channel(run) : run.input;
  const std::span<Tally> strips = space.strips(run);
  run.workers.for_each_strip(height, kStripRows, [&](int first, int end, int worker) {
    const auto tally_strip = HWY_DYNAMIC_DISPATCH(tally_stats_strip);
    tally_strip(image, settings.scale, first, end, space.claim(run, worker),
                strips[first / kStripRows]);
  });
  space.take_counts(run, counts);
  Tally tally;
  for (const Tally& strip : strips) tally.add(strip);
  return tally;
}

}  // namespace fovea
#endif
