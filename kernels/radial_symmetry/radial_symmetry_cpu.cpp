// In real images few pixels vote. So the voters are listed once, and the work for each ring follows
// the lists up to the Gaussian's column pass. A worker owns a band of rows and gathers the votes
// that fall into it, which needs no atomics.
#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/radial_symmetry/workspace.hpp"

#define FOVEA_SIMD_FILE "kernels/radial_symmetry/radial_symmetry_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

constexpr std::int64_t kOneMagnitudeStep = std::int64_t{1} << kVoteCountBits;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Lists the pixels of row y that vote, from that row's gradient. A strip's rows come in order.
void list_voters(const VoteRule& rule, const GradientRow& gradient, int y,
                 const SharedWorkspace& shared) {
  const int width = shared.smoothed_rows.spec.width;
  const std::size_t row =
      y % kFilterStripRows == 0 ? y * shared.stride : shared.voters[y - 1].end();
  const float threshold = rule.threshold;
  std::int32_t* voter_x = shared.voter_x + row;
  int count = 0;
  for (int left = 0; left < width; left += float_lanes()) {
    const auto strong =
        hn::Gt(load_samples(gradient.magnitude + left), hn::Set(FloatTag(), threshold));
    if (hn::AllFalse(FloatTag(), strong)) continue;
    for (int x = left; x < std::min(width, left + float_lanes()); ++x) {
      const float magnitude = gradient.magnitude[x];
      voter_x[count] = x;
      count += static_cast<int>(magnitude > threshold) & static_cast<int>(magnitude < kInfinity);
    }
  }
  shared.voters[y] = {row, count};

  for (int i = 0; i < count; ++i) {
    const int x = voter_x[i];
    const float magnitude = gradient.magnitude[x];
    const float steps = std::min(magnitude, rule.max_magnitude) * rule.fixed_point_scale;
    const std::int64_t vote = static_cast<std::int64_t>(steps + 0.5F) * kOneMagnitudeStep + 1;
    const int sign = 1 - 2 * static_cast<int>(gradient.y[x] < 0);
    const float divisor = static_cast<float>(sign) * magnitude;
    shared.unit_x[row + i] = gradient.x[x] / divisor;
    shared.unit_y[row + i] = gradient.y[x] / divisor;
    shared.votes[row + i] = sign * vote;
  }
}

// The band's cell for each voter of row y, `reach` pixels along its unit vector.
void pick_cells(const SharedWorkspace& shared, int y, int reach, RowRange band,
                std::int32_t* targets) {
  const IntTag d;
  const auto [row, count] = shared.voters[y];
  const auto stride = static_cast<int>(shared.stride);
  const Floats scale = hn::Set(FloatTag(), static_cast<float>(reach));
  const auto last_x = hn::Set(d, shared.smoothed_rows.spec.width - 1);
  const auto last_y = hn::Set(d, band.end - band.first - 1);
  // Each lane has its own cell for misses, so that their additions do not wait for one another.
  const auto missed = hn::Iota(d, kMaxVoteBandRows * stride);
  const float* unit_x = shared.unit_x + row;
  const float* unit_y = shared.unit_y + row;
  const std::int32_t* voter_x = shared.voter_x + row;
  for (int i = 0; i < count; i += float_lanes()) {
    const auto dx = round_to_even(hn::Mul(scale, load_samples(unit_x + i)));
    const auto dy = round_to_even(hn::Mul(scale, load_samples(unit_y + i)));
    const auto cell_x = hn::Add(hn::LoadU(d, voter_x + i), dx);
    const auto cell_y = hn::Add(hn::Set(d, y - band.first), dy);
    const auto room =
        hn::Min(hn::Min(cell_x, hn::Sub(last_x, cell_x)), hn::Min(cell_y, hn::Sub(last_y, cell_y)));
    const auto cell = hn::Add(hn::Mul(cell_y, hn::Set(d, stride)), cell_x);
    hn::StoreU(hn::IfThenElse(hn::Lt(room, hn::Zero(d)), missed, cell), d, targets + i);
  }
}

// The votes that go down into the band (`direction` 1), or up into it (-1).
void gather_votes(const VoteRule& rule, int radius, int direction, RowRange band,
                  const SharedWorkspace& shared, const WorkerWorkspace& own) {
  const int reach = direction * radius;
  const int first = std::max(0, band.first - std::max(reach, 0));
  const int end = std::min(shared.smoothed_rows.spec.height, band.end - std::min(reach, 0));
  // Bright votes are positive and dark ones negative, so limits drop those of an unwanted kind.
  const std::int64_t lowest = rule.dark != 0 ? std::numeric_limits<std::int64_t>::min() : 0;
  const std::int64_t highest = rule.bright != 0 ? std::numeric_limits<std::int64_t>::max() : 0;
  // Unsigned, because the cells for misses wrap around.
  auto* cells = reinterpret_cast<std::uint64_t*>(own.cells);
  std::uint8_t* touched = own.touched;
  std::int32_t* targets = own.targets;
  for (int y = first; y < end; ++y) {
    pick_cells(shared, y, reach, band, targets);
    const std::int64_t* votes = shared.votes + shared.voters[y].first;
    const int count = shared.voters[y].count;
    for (int i = 0; i < count; ++i) {
      const std::int32_t target = targets[i];
      cells[target] += std::min(std::max(direction * votes[i], lowest), highest);
      touched[target] = 1;
    }
  }
}

// One bit for each of 64 flags.
HWY_INLINE std::uint64_t flag_bits(const std::uint8_t* flags) {
  static_assert(std::endian::native == std::endian::little);
  // A product with this has the low bit of each of eight bytes in its top byte.
  constexpr std::uint64_t kGather = 0x0102040810204080;
  std::uint64_t bits = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 64; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, flags + i, sizeof eight);
    bits |= (eight * kGather >> 56) << i;
  }
  return bits;
}

// Empties one row of cells into own.strengths, and returns how many own.positions lists.
int take_cells(const Ring& ring, std::size_t row, int width, const WorkerWorkspace& own) {
  std::int64_t* cells = own.cells + row;
  int listed = 0;
  for (int left = 0; left < width; left += 64) {
    for (std::uint64_t bits = flag_bits(own.touched + row + left); bits != 0; bits &= bits - 1) {
      const int x = left + std::countr_zero(bits);
      const std::int64_t magnitude = (cells[x] + kOneMagnitudeStep / 2) >> kVoteCountBits;
      const auto count = static_cast<int>(cells[x] - magnitude * kOneMagnitudeStep);
      const float weight = ring.weights[std::min(std::abs(count), kSaturatedVoteCount)];
      own.strengths[x] = static_cast<float>(magnitude) * weight;
      own.positions[listed] = x;
      listed += static_cast<int>(cells[x] != 0);
      cells[x] = 0;
    }
  }
  std::fill_n(own.touched + row, width, 0);
  return listed;
}

// A Gaussian's taps with zeros around them, so that any block of a row can load its share.
class PaddedTaps {
 public:
  explicit PaddedTaps(std::span<const float> taps) {
    std::ranges::copy(taps, padded_.begin() + kMiddle - radius_of(taps));
  }
  const float* middle() const { return padded_.data() + kMiddle; }

 private:
  static constexpr int kMiddle = kMaxFilterReach + kRowAlignmentPixels;
  std::array<float, 2 * kMiddle + 1> padded_{};
};

// The row pass over a line that is zero but at the ascending positions from `first` to `end`.
void filter_sparse_line(const float* line, const int* first, const int* end, int width,
                        const PaddedTaps& taps, int radius, float* out) {
  const int block = 4 * float_lanes();
  for (int left = 0; left < width; left += block) {
    while (first != end && *first < left - radius) ++first;
    Floats a = hn::Zero(FloatTag());
    Floats b = a, c = a, d = a;
    for (const int* x = first; x != end && *x < left + block + radius; ++x) {
      add_four(line[*x], taps.middle() + (left - *x), a, b, c, d);
    }
    store_four(a, b, c, d, out + left);
  }
}

// The row pass over own.strengths, which it leaves zero. Both of its ways give the same sums.
void smooth_row(std::span<const float> taps, const PaddedTaps& padded, Border border, int listed,
                int width, const WorkerWorkspace& own, float* out) {
  const int radius = radius_of(taps);
  const int tap_count = static_cast<int>(taps.size());
  float* line = own.strengths;
  int* first = own.positions;
  int* end = first + listed;
  const bool near_edge = listed > 0 && (*first <= radius || end[-1] >= width - 1 - radius);
  if (near_edge) extend_line(line, width, 1, radius, border);

  if (listed * (tap_count + 4 * float_lanes()) > width * tap_count) {
    filter_extended_line(line, width, taps, out);
  } else {
    for (int step = 1; near_edge && step <= radius; ++step) {
      if (line[-step] != 0) *--first = -step;
      if (line[width - 1 + step] != 0) *end++ = width - 1 + step;
    }
    filter_sparse_line(line, first, end, width, padded, radius, out);
  }
  if (listed > 0) std::fill_n(line - radius, width + 2 * radius, 0.F);
}

// From the voters to a band of shared.smoothed_rows, for one ring.
void vote_and_smooth_rows(const SymmetrySettings& settings, std::size_t ring, RowRange band,
                          const SharedWorkspace& shared, const WorkerWorkspace& own) {
  for (const int direction : {1, -1}) {
    gather_votes(settings.rule, settings.rings[ring].radius, direction, band, shared, own);
  }
  const int width = shared.smoothed_rows.spec.width;
  const PaddedTaps padded(settings.taps[ring]);
  for (int y = band.first; y < band.end; ++y) {
    const int listed =
        take_cells(settings.rings[ring], (y - band.first) * shared.stride, width, own);
    smooth_row(settings.taps[ring], padded, settings.border, listed, width, own,
               shared.smoothed_rows.row<float>(y));
  }
}

MapExtrema find_extrema(const ConstImageView& map, RowRange rows) {
  const FloatTag d;
  const int width = map.spec.width;
  MapExtrema found;
  for (int y = rows.first; y < rows.end; ++y) {
    const float* row = map.row<float>(y);
    for (int left = 0; left < width; left += float_lanes()) {
      const Floats values = load_samples(row + left);
      const auto beyond = hn::Or(hn::Lt(values, hn::Set(d, found.minimum)),
                                 hn::Gt(values, hn::Set(d, found.maximum)));
      if (hn::AllFalse(d, beyond)) continue;
      for (int x = left; x < std::min(width, left + float_lanes()); ++x) {
        found.include_later({row[x], y * width + x, row[x], y * width + x});
      }
    }
  }
  return found;
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {
namespace {

HWY_EXPORT(list_voters);
HWY_EXPORT(vote_and_smooth_rows);
HWY_EXPORT(find_extrema);

// Tall bands look at fewer voters twice, and short ones keep more workers busy.
int vote_band_rows(int height, int workers) {
  constexpr int kMinBandRows = 16;
  return std::clamp(divide_up(height, 2 * workers), kMinBandRows, kMaxVoteBandRows);
}

// Calls body(rows, workspace) for each strip of the image.
template <typename Body>
void for_each_strip(const CpuRun& run, int strip_rows, const Body& body) {
  run.workers.for_each_strip(
      run.input.spec.height, strip_rows, [&](int first, int end, int worker) {
        body(RowRange{first, end}, WorkerWorkspace(run.input.spec, run.scratch<std::byte>(worker)));
      });
}

}  // namespace

CpuScratch symmetry_cpu_scratch(const ImageSpec& input) {
  return {SharedWorkspace(input, nullptr).bytes, WorkerWorkspace(input, nullptr).bytes};
}

MapExtrema symmetry_on_cpu(const SymmetrySettings& settings, const CpuRun& run) {
  const ImageSpec& spec = run.input.spec;
  const SharedWorkspace shared(spec, run.shared_scratch);
  for_each_strip(run, kFilterStripRows, [&](RowRange rows, const WorkerWorkspace& own) {
    GradientScanner scanner(run.input, settings.border, rows.first, own.scanner);
    for (int y = rows.first; y < rows.end; ++y) {
      scanner.next(own.gradient);
      HWY_DYNAMIC_DISPATCH(list_voters)(settings.rule, own.gradient, y, shared);
      std::fill_n(run.output.row<float>(y), shared.stride, 0.F);
    }
  });

  const int band_rows = vote_band_rows(spec.height, run.workers.count());
  for (std::size_t ring = 0; ring < settings.rings.size(); ++ring) {
    for_each_strip(run, band_rows, [&](RowRange band, const WorkerWorkspace& own) {
      HWY_DYNAMIC_DISPATCH(vote_and_smooth_rows)(settings, ring, band, shared, own);
    });
    for_each_strip(run, kFilterStripRows, [&](RowRange rows, const WorkerWorkspace& own) {
      add_filtered_columns(shared.smoothed_rows, run.output, settings.taps[ring], settings.border,
                           rows, own.filter);
      if (ring + 1 == settings.rings.size() && run.wanted.findings) {
        shared.strip_extrema[rows.first / kFilterStripRows] =
            HWY_DYNAMIC_DISPATCH(find_extrema)(run.output, rows);
      }
    });
  }

  MapExtrema extrema;
  for (int strip = 0; strip < divide_up(spec.height, kFilterStripRows); ++strip) {
    extrema.include_later(shared.strip_extrema[strip]);
  }
  return extrema;
}

}  // namespace fovea
#endif
