#include "kernels/radial_symmetry/votes_cpu.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/core/prefetch.hpp"

#define FOVEA_SIMD_FILE "kernels/radial_symmetry/votes_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Ints = hn::Vec<IntTag>;

constexpr std::int64_t kOneMagnitudeStep = std::int64_t{1} << kVoteCountBits;
constexpr int kBundleBits = std::countr_zero(unsigned{kBundleLines});

// Pixels that do not vote are sorted too, behind the voters, which saves a branch. They have
// several bins, so that neighbours do not wait for the same counter.
constexpr int kIdleBins = 8;

HWY_INLINE void prefetch_voter(const Voters& voters, std::size_t at) {
  prefetch(voters.x + at);
  prefetch(voters.unit_x + at);
  prefetch(voters.unit_y + at);
  prefetch(voters.votes + at);
}

// Gives each pixel of row y its bin. Its gradient becomes a unit vector, and its magnitude signed
// fixed-point steps, plus a half for the rounding.
void find_bins(const VoteRule& rule, int y, const SharedWorkspace& shared,
               const WorkerWorkspace& own) {
  const FloatTag d;
  const IntTag di;
  const GradientRow row = own.gradient;
  for (int x = 0; x < shared.width; x += float_lanes()) {
    prefetch_voter(shared.voters, y * shared.stride + x);
    const Floats magnitude = load_samples(row.magnitude + x);
    const auto votes = hn::And(hn::Gt(magnitude, hn::Set(d, rule.threshold)),
                               hn::Lt(magnitude, hn::Set(d, HUGE_VALF)));
    const Floats gradient_y = load_samples(row.y + x);
    const Floats divisor = hn::CopySign(magnitude, gradient_y);
    const Floats unit_y = hn::IfThenElseZero(votes, hn::Div(gradient_y, divisor));
    store_samples(hn::Div(load_samples(row.x + x), divisor), row.x + x);
    store_samples(unit_y, row.y + x);

    const Floats limited = hn::Min(magnitude, hn::Set(d, rule.max_magnitude));
    const Floats steps =
        hn::Add(hn::Mul(limited, hn::Set(d, rule.fixed_point_scale)), hn::Set(d, 0.5F));
    store_samples(hn::IfThenElseZero(votes, hn::CopySign(steps, gradient_y)), row.magnitude + x);

    const Floats slope = hn::Mul(unit_y, hn::Set(d, kSlopeBins));
    const Ints bin = hn::ConvertTo(di, hn::Min(slope, hn::Set(d, kSlopeBins - 1)));
    const Ints idle_bin =
        hn::Add(hn::And(hn::Iota(di, x), hn::Set(di, kIdleBins - 1)), hn::Set(di, kSlopeBins));
    hn::StoreU(hn::IfThenElse(hn::RebindMask(di, votes), bin, idle_bin), di, own.bins + x);
  }
}

// A counting sort.
void list_row(const VoteRule& rule, int y, const SharedWorkspace& shared,
              const WorkerWorkspace& own) {
  find_bins(rule, y, shared, own);
  const int width = shared.width;
  const std::int32_t* bins = own.bins;
  std::int32_t* ranks = own.ranks;
  std::array<int, kSlopeBins + kIdleBins> starts{};
  for (int x = 0; x < width; ++x) ranks[x] = starts[bins[x]]++;
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  std::copy_n(starts.begin(), kSlopeBins + 1, shared.bin_starts[y].begin());

  const std::size_t row = y * shared.stride;
  const Voters voters = shared.voters;
  const GradientRow found = own.gradient;
  for (int x = 0; x < width; ++x) {
    const std::size_t at = row + starts[bins[x]] + ranks[x];
    const float steps = found.magnitude[x];
    const int sign = (std::bit_cast<std::int32_t>(steps) >> 31) | 1;
    voters.x[at] = x;
    voters.unit_x[at] = found.x[x];
    voters.unit_y[at] = found.y[x];
    voters.votes[at] = static_cast<std::int64_t>(steps) * kOneMagnitudeStep + sign;
  }
}

// Adjacent voters of one row.
struct Run {
  std::size_t first = 0;
  int count = 0;
};

// It includes every voter of row y whose vote lands `nearest` to `furthest` rows from it.
HWY_INLINE Run run_of(const SharedWorkspace& shared, int y, int radius, int nearest, int furthest) {
  // A product just short of a half can round to it, hence the 1.
  const int first_bin = std::max(0, (2 * nearest - 1) * kSlopeBins - 1) / (2 * radius);
  const int last_bin = std::min((2 * furthest + 1) * kSlopeBins / (2 * radius), kSlopeBins - 1);
  const BinStarts& starts = shared.bin_starts[y];
  return {y * shared.stride + starts[first_bin], starts[last_bin + 1] - starts[first_bin]};
}

// The cell for each voter, `reach` pixels along its unit vector. `row` counts from the band's top.
// Meanwhile it fetches the next run, which is too short for the hardware to foresee.
HWY_INLINE void pick_cells(const SharedWorkspace& shared, Run run, std::size_t next, int row,
                           int reach, std::int32_t* targets) {
  const IntTag d;
  const Voters voters = shared.voters;
  const Floats scale = hn::Set(FloatTag(), static_cast<float>(reach));
  const Ints last_x = hn::Set(d, shared.width - 1);
  const Ints last_y = hn::Set(d, kBundleLines - 1);
  // Each lane has its own cell for misses, so that their additions do not wait for one another.
  const Ints missed = hn::Iota(d, static_cast<int>(shared.stride) * kBundleLines);
  for (int i = 0; i < run.count; i += float_lanes()) {
    prefetch_voter(voters, next + i);
    const std::size_t at = run.first + i;
    const Ints dx = round_to_even(hn::Mul(scale, load_samples(voters.unit_x + at)));
    const Ints dy = round_to_even(hn::Mul(scale, load_samples(voters.unit_y + at)));
    const auto from_x = hn::LoadU(hn::Rebind<std::uint16_t, IntTag>(), voters.x + at);
    const Ints x = hn::Add(hn::PromoteTo(d, from_x), dx);
    const Ints y = hn::Add(hn::Set(d, row), dy);
    const Ints room = hn::Or(hn::Or(x, hn::Sub(last_x, x)), hn::Or(y, hn::Sub(last_y, y)));
    const Ints cell = hn::Add(hn::ShiftLeft<kBundleBits>(x), y);
    hn::StoreU(hn::IfThenElse(hn::Lt(room, hn::Zero(d)), missed, cell), d, targets + i);
  }
}

template <int kDirection>
HWY_INLINE void add_votes(const VoteRule& rule, const std::int64_t* votes, int count,
                          const WorkerWorkspace& own) {
  // Unsigned, because the cells for misses wrap around.
  auto* cells = reinterpret_cast<std::uint64_t*>(own.cells);
  const std::int32_t* targets = own.targets;
  if (rule.bright != 0 && rule.dark != 0) {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) cells[targets[i]] += kDirection * votes[i];
    return;
  }
  // Bright votes are positive and dark ones negative, so limits drop those of the unwanted kind.
  const std::int64_t lowest = rule.dark != 0 ? std::numeric_limits<std::int64_t>::min() : 0;
  const std::int64_t highest = rule.bright != 0 ? std::numeric_limits<std::int64_t>::max() : 0;
  for (int i = 0; i < count; ++i) {
    cells[targets[i]] += std::min(std::max(kDirection * votes[i], lowest), highest);
  }
}

// The votes that go down into the band (kDirection 1), or up into it (-1).
template <int kDirection>
void gather_votes(const VoteRule& rule, int radius, int top, const SharedWorkspace& shared,
                  const WorkerWorkspace& own) {
  const int reach = kDirection * radius;
  const int first = std::max(0, top - std::max(reach, 0));
  const int end = std::min(shared.height, top + kBundleLines - std::min(reach, 0));
  const auto run_in = [&](int y) HWY_ATTR {
    const int nearest = kDirection > 0 ? top - y : y - (top + kBundleLines - 1);
    return run_of(shared, y, radius, nearest, nearest + kBundleLines - 1);
  };
  Run run = run_in(first);
  for (int y = first; y < end; ++y) {
    const Run next = run_in(std::min(y + 1, end - 1));
    pick_cells(shared, run, next.first, y - top, reach, own.targets);
    add_votes<kDirection>(rule, shared.voters.votes + run.first, run.count, own);
    run = next;
  }
}

// A gather is slower than looking a table up in registers, where it fits.
HWY_INLINE Floats look_up(const std::array<float, kBundleLines>& table, Ints index) {
  const FloatTag d;
  const IntTag di;
  if (2 * float_lanes() < kBundleLines) return hn::GatherIndex(d, table.data(), index);
  const auto lane = hn::IndicesFromVec(d, hn::And(index, hn::Set(di, float_lanes() - 1)));
  const auto in_first = hn::RebindMask(d, hn::Lt(index, hn::Set(di, float_lanes())));
  const Floats first = load_samples(table.data());
  const Floats last = load_samples(table.data() + kBundleLines - float_lanes());
  return hn::IfThenElse(in_first, hn::TableLookupLanes(first, lane),
                        hn::TableLookupLanes(last, lane));
}

// Empties the cells into own.bundle. It works on their 32-bit halves, which fill a vector.
void take_cells(const Ring& ring, int width, const WorkerWorkspace& own) {
  static_assert(std::endian::native == std::endian::little);
  constexpr int kLowMagnitudeBits = 32 - kVoteCountBits;
  const FloatTag d;
  const IntTag di;
  const hn::RebindToUnsigned<IntTag> du;
  std::array<float, kBundleLines> weights{};
  std::ranges::copy(ring.weights, weights.begin());
  auto* halves = reinterpret_cast<std::uint32_t*>(own.cells);
  float* strengths = own.bundle->data();
  for (int i = 0; i < width * kBundleLines; i += float_lanes()) {
    hn::Vec<decltype(du)> low, high;
    hn::LoadInterleaved2(du, halves, low, high);
    for (int half = 0; half < 2; ++half, halves += float_lanes()) {
      hn::Store(hn::Zero(du), du, halves);
    }
    const Ints count =
        hn::ShiftRight<kLowMagnitudeBits>(hn::BitCast(di, hn::ShiftLeft<kLowMagnitudeBits>(low)));
    // A negative count has borrowed a step from the magnitude.
    const Ints low_steps =
        hn::Sub(hn::BitCast(di, hn::ShiftRight<kVoteCountBits>(low)), hn::BroadcastSignBit(count));
    const Floats magnitude =
        hn::MulAdd(hn::ConvertTo(d, hn::BitCast(di, high)), hn::Set(d, 1 << kLowMagnitudeBits),
                   hn::ConvertTo(d, low_steps));
    const Ints saturated = hn::Min(hn::Abs(count), hn::Set(di, kSaturatedVoteCount));
    store_samples(hn::Mul(magnitude, look_up(weights, saturated)), strengths + i);
  }
}

void gather_band(const VoteRule& rule, const Ring& ring, int top, const SharedWorkspace& shared,
                 const WorkerWorkspace& own) {
  gather_votes<1>(rule, ring.radius, top, shared, own);
  gather_votes<-1>(rule, ring.radius, top, shared, own);
  take_cells(ring, shared.width, own);
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(list_row);
HWY_EXPORT(gather_band);

void list_voters(const VoteRule& rule, int y, const SharedWorkspace& shared,
                 const WorkerWorkspace& own) {
  HWY_DYNAMIC_DISPATCH(list_row)(rule, y, shared, own);
}

void gather_strengths(const VoteRule& rule, const Ring& ring, int top,
                      const SharedWorkspace& shared, const WorkerWorkspace& own) {
  HWY_DYNAMIC_DISPATCH(gather_band)(rule, ring, top, shared, own);
}

}  // namespace fovea
#endif
