// The regions' pixels as a list of cells, which every back end walks. A cell is 16 aligned bytes
// of one row, of which one run belongs to a region. regions.cl declares the same types.
//
// The stage's memory holds the last frame's samples of each cell in turn, with 0 or NaN outside the
// run, and then a stamp for each batch. Recordings store it, so none of this may change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/regions/region.hpp"

namespace fovea {

constexpr int kCellBytes = 16;
constexpr int kBatchCells = 1024;
// In a long run, the CPU takes this many whole cells at once.
constexpr int kBlockCells = 4;
// The list ends with this many unused cells, so that a loop can look ahead.
constexpr int kSpareCells = 64;

// From the lowest bit: the run's first byte (4 bits), its last byte (4), the cell's column (13),
// whether it begins a block (1), and its row below the batch's top (10).
struct Cell {
  static constexpr int kRuns = 256;
  static constexpr int kColumnShift = 8;
  static constexpr int kColumns = 1 << 13;
  static constexpr std::uint32_t kBlockBit = 1U << 21;
  static constexpr int kRowShift = 22;
  static constexpr int kRows = 1 << 10;

  std::uint32_t bits = 0;

  std::size_t run() const { return bits % kRuns; }
  bool begins_block() const { return (bits & kBlockBit) != 0; }
  std::size_t offset(std::size_t stride) const {
    return (bits >> kRowShift) * stride +
           std::size_t{kCellBytes} * ((bits >> kColumnShift) % kColumns);
  }
};

// Cells of one region that are summed together. So few that integer sums fit 31 bits.
struct CellBatch {
  std::int32_t first_cell = 0;
  std::int32_t cells = 0;
  std::int32_t top = 0;
  std::int32_t pixels = 0;
  // A hash of its cells, and never 0. The memory holds their last frame only if it has this stamp:
  // not in the first frame, and not after the region has moved.
  std::uint32_t stamp = 0;
};

struct CellList {
  std::vector<Cell> cells;
  std::vector<CellBatch> batches;
  std::vector<std::size_t> batch_ends;  // For each region, which has at least one batch.

  std::size_t stamps_offset() const { return (cells.size() - kSpareCells) * kCellBytes; }
  std::size_t memory_bytes() const {
    return stamps_offset() + batches.size() * sizeof(std::uint32_t);
  }
};

// Throws UsageError if there would be too many.
CellList list_cells(std::span<const PlacedRegion> regions, const ImageSpec& image);

// A batch's `difference_count` if the memory lacked its stamp.
constexpr std::int32_t kNoLastFrame = -1;

// Of a batch or a region. Only finite samples and differences count.
template <typename Sum>
struct RegionSums {
  Sum levels = 0;
  Sum differences = 0;
  std::int32_t level_count = 0;
  std::int32_t difference_count = 0;
};

}  // namespace fovea
