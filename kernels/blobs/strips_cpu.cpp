#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/blobs/strips.hpp"
#include "kernels/core/prefetch.hpp"

#define FOVEA_SIMD_FILE "kernels/blobs/strips_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using blobs::Cell, blobs::Strips;

constexpr int kNoLabel = -1;

// A bit for each of a cell's samples that is not 0. Floats come as their bits.
template <typename Sample>
HWY_INLINE std::uint32_t nonzero_bits(const Sample* samples) {
  const hn::CappedTag<Sample, CELL_COLUMNS> tag;
  std::uint32_t zeros = 0;
  for (std::size_t x = 0; x < CELL_COLUMNS; x += hn::Lanes(tag)) {
    auto loaded = hn::Load(tag, samples + x);
    // A float's sign does not count.
    if constexpr (sizeof(Sample) == sizeof(float)) loaded = hn::ShiftLeft<1>(loaded);
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::Eq(loaded, hn::Zero(tag)), reinterpret_cast<std::uint8_t*>(&bits));
    zeros |= static_cast<std::uint32_t>(bits) << x;
  }
  return ~zeros;
}

// Returns whether the band has any pixel.
template <typename Sample>
bool pack_band(const ConstImageView& mask, int band, int cells_x, Cell* cells) {
  const bool has_lower = 2 * band + 1 < mask.spec.height;
  const Sample* upper = mask.row<Sample>(2 * band);
  const Sample* lower = has_lower ? mask.row<Sample>(2 * band + 1) : upper;
  const std::uint32_t lower_bits = has_lower ? ~0U : 0;
  const std::size_t next_band = 2 * mask.stride[0] / sizeof(Sample);
  std::uint32_t any = 0;
  for (int index = 0; index < cells_x; ++index) {
    const int x = index * CELL_COLUMNS;
    prefetch(upper + x + next_band, CELL_COLUMNS * sizeof(Sample));
    prefetch(lower + x + next_band, CELL_COLUMNS * sizeof(Sample));
    cells[index] = {nonzero_bits(upper + x), nonzero_bits(lower + x) & lower_bits};
    any |= columns_of(cells[index]);
  }
  const std::uint32_t within = blobs::columns_within((cells_x - 1) * CELL_COLUMNS, mask.spec.width);
  cells[cells_x - 1].upper &= within;
  cells[cells_x - 1].lower &= within;
  return any != 0;
}

// Gives each segment the label of one that it touches, or a new one, and adds its pixels to that
// label's moments.
class StripLabeller {
 public:
  StripLabeller(const Strips& strips, int strip)
      : strips_(strips), next_label_(strips.first_label(strip)), measured_(next_label_) {}

  int next_label() const { return next_label_; }

  void label_band(int band) {
    const int first = strips_.first_cell(band);
    const int above =
        band % Strips::kBands == 0 ? Strips::kEmptyBand : strips_.first_cell(band - 1);
    for (int index = 0; index < strips_.cells_x(); ++index) {
      if (columns_of(strips_.cells[first + index]) == 0) continue;
      label_cell(first + index, above + index, index * CELL_COLUMNS, 2 * band);
    }
  }

 private:
  // Segments that follow each other with one label are measured together.
  HWY_INLINE void label_cell(int index, int index_above, int x, int y) {
    const Cell cell = strips_.cells[index];
    const blobs::Neighbours around = strips_.neighbours(index, index_above);
    int* labels = strips_.labels + std::ptrdiff_t{index} * CELL_NODES;
    const int above = (index_above - index) * CELL_NODES;
    int pending_label = kNoLabel;
    std::uint32_t pending = 0;
    for (std::uint32_t rest = columns_of(cell); rest != 0;) {
      const std::uint32_t segment = blobs::first_segment(rest);
      rest ^= segment;
      const int label = label_of(contacts_of(segment, cell, around), around, labels, above);
      labels[blobs::node_of(segment)] = label;
      if (label != pending_label && pending != 0) {
        measure(pending_label, cell, pending, x, y);
        pending = 0;
      }
      pending_label = label;
      pending |= segment;
    }
    measure(pending_label, cell, pending, x, y);
  }

  HWY_INLINE int label_of(blobs::Contacts contacts, const blobs::Neighbours& around,
                          const int* labels, int above) {
    if (!any_contact(contacts)) {
      strips_.parents[next_label_] = next_label_;
      return next_label_++;
    }
    int root = strips_.find_root(labels[take_contact(&contacts, around, above)]);
    while (any_contact(contacts)) {
      root = strips_.unite(root, strips_.find_root(labels[take_contact(&contacts, around, above)]));
    }
    return root;
  }

  HWY_INLINE void measure(int label, Cell cell, std::uint32_t segments, int x, int y) {
    const blobs::Moments more =
        translate(measure_segments(blobs::kColumnSums.data(), cell, segments), x, y);
    if (label == measured_) {
      strips_.moments[measured_++] = more;
    } else {
      add_moments(strips_.moments[label], more);
    }
  }

  const Strips strips_;
  int next_label_;
  int measured_;  // The labels from this one on have no moments yet.
};

void label_strip(const ConstImageView& mask, const Strips& strips, int strip) {
  const auto pack = mask.spec.format == PixelFormat::gray8    ? pack_band<std::uint8_t>
                    : mask.spec.format == PixelFormat::gray16 ? pack_band<std::uint16_t>
                                                              : pack_band<std::uint32_t>;
  StripLabeller labeller(strips, strip);
  const int end_band = std::min(strips.bands(), (strip + 1) * Strips::kBands);
  for (int band = strip * Strips::kBands; band < end_band; ++band) {
    if (pack(mask, band, strips.cells_x(), strips.cells + strips.first_cell(band))) {
      labeller.label_band(band);
    }
  }
  strips.lists[strip] = {strips.moments + strips.first_label(strip),
                         strips.moments + labeller.next_label()};
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(label_strip);

void blobs::label_strips(const CpuRun& run, const Strips& strips) {
  run.workers.for_each(strips.count(), [&](int strip, int /*worker*/) {
    HWY_DYNAMIC_DISPATCH(label_strip)(run.input, strips, strip);
  });
}

}  // namespace fovea
#endif
