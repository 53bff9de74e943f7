#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/core/prefetch.hpp"
#include "kernels/regions/regions.hpp"

#define FOVEA_SIMD_FILE "kernels/regions/regions_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

// For each Cell::run(), all bits are set in the samples outside it.
template <typename Bits>
constexpr auto kOutsideRun = [] {
  constexpr int kBytes = sizeof(Bits);
  std::array<std::array<Bits, kCellBytes / kBytes>, Cell::kRuns> masks{};
  for (int run = 0; run < Cell::kRuns; ++run) {
    for (int byte = 0; byte < kCellBytes; byte += kBytes) {
      const bool is_outside = byte < run % kCellBytes || byte > run / kCellBytes;
      masks[run][byte / kBytes] = is_outside ? std::numeric_limits<Bits>::max() : 0;
    }
  }
  return masks;
}();

// The same sum, in lanes that are wide enough for a whole batch.
template <typename V>
HWY_INLINE auto widen(V samples) {
  using D = hn::DFromV<V>;
  if constexpr (std::is_same_v<hn::TFromD<D>, float>) {
    return hn::PromoteTo(hn::Rebind<double, D>(), samples);
  } else if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return hn::SumsOf8(samples);
  } else if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::PromoteTo(hn::Rebind<std::uint32_t, D>(), samples);
  } else {
    const hn::Repartition<std::uint32_t, D> pairs;
    const auto both = hn::BitCast(pairs, samples);
    return hn::Add(hn::And(both, hn::Set(pairs, 0xffff)), hn::ShiftRight<16>(both));
  }
}

template <typename V>
HWY_INLINE void add_lanes(V vector, auto& total) {
  const hn::DFromV<V> d;
  std::array<hn::TFromV<V>, hn::MaxLanes(d)> lanes;
  hn::StoreU(vector, d, lanes.data());
  for (const auto lane : lanes) total += static_cast<std::remove_cvref_t<decltype(total)>>(lane);
}

// Running sums over pieces of `kBytes`. Floats have a sum for each place in the piece, so the
// order of additions does not depend on the width of a vector.
template <typename Sample, int kBytes>
class PieceSums {
  static constexpr bool kIsFloat = std::is_same_v<Sample, float>;
  static constexpr std::size_t kSamples = kBytes / sizeof(Sample);
  using Bits = hwy::MakeUnsigned<Sample>;
  using D =
      hn::Rebind<Sample, hn::CappedTag<std::conditional_t<kIsFloat, double, Sample>, kSamples>>;
  using DBits = hn::RebindToUnsigned<D>;
  using Wide = decltype(widen(hn::Zero(D())));
  static constexpr std::size_t kLanes = hn::MaxLanes(D());
  static constexpr std::size_t kVectors = kSamples / kLanes;
  static constexpr std::size_t kSums = kIsFloat ? kVectors : 1;

 public:
  HWY_INLINE PieceSums() {
    for (std::size_t i = 0; i < kSums; ++i) levels_[i] = differences_[i] = widen(hn::Zero(D()));
    level_counts_ = difference_counts_ = hn::Zero(DBits());
  }

  // `outside` is null if all of the piece is inside the region.
  HWY_INLINE void add(const std::byte* piece, const Bits* outside, std::byte* memory) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kVectors; ++i) {
      auto now = hn::LoadU(D(), reinterpret_cast<const Sample*>(piece) + i * kLanes);
      if constexpr (kBytes == kCellBytes) {
        const auto mask = hn::BitCast(D(), hn::LoadU(DBits(), outside + i * kLanes));
        now = kIsFloat ? hn::Or(mask, now) : hn::AndNot(mask, now);
      }
      Sample* remembered = reinterpret_cast<Sample*>(memory) + i * kLanes;
      add_vector(now, hn::LoadU(D(), remembered), i % kSums);
      hn::StoreU(now, D(), remembered);
    }
  }

  HWY_INLINE void add_to(RegionSums<double>& total) const {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSums; ++i) {
      add_lanes(levels_[i], total.levels);
      add_lanes(differences_[i], total.differences);
    }
    if constexpr (kIsFloat) {
      add_lanes(level_counts_, total.level_count);
      add_lanes(difference_counts_, total.difference_count);
    }
  }

 private:
  HWY_INLINE void add_vector(hn::Vec<D> now, hn::Vec<D> last, std::size_t sum) {
    if constexpr (kIsFloat) {
      add_finite(now, levels_[sum], level_counts_);
      add_finite(hn::Abs(hn::Sub(now, last)), differences_[sum], difference_counts_);
    } else {
      const auto difference = hn::Or(hn::SaturatedSub(now, last), hn::SaturatedSub(last, now));
      levels_[sum] = hn::Add(levels_[sum], widen(now));
      differences_[sum] = hn::Add(differences_[sum], widen(difference));
    }
  }

  static HWY_INLINE void add_finite(hn::Vec<D> values, Wide& sums, hn::Vec<DBits>& counts) {
    const auto is_finite =
        hn::Le(hn::Abs(values), hn::Set(D(), std::numeric_limits<Sample>::max()));
    sums = hn::Add(sums, widen(hn::IfThenElseZero(is_finite, values)));
    counts = hn::Sub(counts, hn::BitCast(DBits(), hn::VecFromMask(D(), is_finite)));
  }

  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array may drop a vector's attributes.
  Wide levels_[kSums];
  Wide differences_[kSums];
  // NOLINTEND(modernize-avoid-c-arrays)
  hn::Vec<DBits> level_counts_;
  hn::Vec<DBits> difference_counts_;
};

template <typename Sample>
RegionSums<double> sum_samples(const ConstImageView& image, const CellBatch& batch,
                               const Cell* cells, std::byte* memory) {
  const std::size_t stride = image.stride[0];
  const std::byte* top = image.data[0] + batch.top * stride;
  PieceSums<Sample, kCellBytes> of_cells;
  PieceSums<Sample, kBlockCells * kCellBytes> of_blocks;
  const std::size_t end = batch.first_cell + batch.cells;
  for (std::size_t index = batch.first_cell; index < end;) {
    const Cell cell = cells[index];
    const std::byte* pixels = top + cell.offset(stride);
    std::byte* remembered = memory + index * kCellBytes;
    if (cell.begins_block()) {
      prefetch_ahead(pixels, 1);
      prefetch_ahead(remembered, 1);
      of_blocks.add(pixels, nullptr, remembered);
      index += kBlockCells;
    } else {
      // A processor does not foresee the short rows of a small region.
      prefetch(top + cells[index + kSpareCells].offset(stride));
      of_cells.add(pixels, kOutsideRun<hwy::MakeUnsigned<Sample>>[cell.run()].data(), remembered);
      index += 1;
    }
  }
  RegionSums<double> sums;
  of_cells.add_to(sums);
  of_blocks.add_to(sums);
  if (!std::is_same_v<Sample, float>) sums.level_count = sums.difference_count = batch.pixels;
  return sums;
}

}  // namespace

RegionSums<double> sum_cell_batch(const ConstImageView& image, const CellBatch& batch,
                                  const Cell* cells, std::byte* memory) {
  if (image.spec.format == PixelFormat::gray8) {
    return sum_samples<std::uint8_t>(image, batch, cells, memory);
  }
  if (image.spec.format == PixelFormat::gray16) {
    return sum_samples<std::uint16_t>(image, batch, cells, memory);
  }
  return sum_samples<float>(image, batch, cells, memory);
}

FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(sum_cell_batch);

void sum_cells_on_cpu(const CpuRun& run, const CellList& list, std::span<RegionSums<double>> sums) {
  constexpr std::size_t kTaskCells = 4096;
  const auto task_batches =
      static_cast<int>(divide_up(kTaskCells * sums.size(), list.cells.size()));
  auto* stamps = reinterpret_cast<std::uint32_t*>(run.memory + list.stamps_offset());
  const auto sum_batches = [&](int first, int end, int /*worker*/) {
    for (int index = first; index < end; ++index) {
      const CellBatch& batch = list.batches[index];
      sums[index] =
          HWY_DYNAMIC_DISPATCH(sum_cell_batch)(run.input, batch, list.cells.data(), run.memory);
      if (std::exchange(stamps[index], batch.stamp) != batch.stamp) {
        sums[index].difference_count = kNoLastFrame;
      }
    }
  };
  run.workers.for_each_strip(static_cast<int>(sums.size()), task_batches, sum_batches);
}

}  // namespace fovea
#endif
