#include "kernels/regions/cells.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"

namespace fovea {
namespace {

// Keeps every offset into the memory within an int.
constexpr std::size_t kMaxCells = std::size_t{1} << 26;
// In a shorter run, the branch between blocks and single cells would be hard to predict.
constexpr int kMinBytesForBlocks = 10 * kCellBytes;

// FNV-1a, by words.
std::uint32_t stamp_of(const CellBatch& batch, std::span<const Cell> cells) {
  constexpr std::uint32_t kOffsetBasis = 2166136261;
  constexpr std::uint32_t kPrime = 16777619;
  std::uint32_t hash = kOffsetBasis;
  const auto add = [&](std::uint32_t word) {
    hash = (hash ^ word) * kPrime;
    hash ^= hash >> 16;  // A product alone never carries the high bits down.
  };
  add(batch.first_cell);
  add(batch.top);
  for (const Cell cell : cells.subspan(batch.first_cell, batch.cells)) add(cell.bits);
  return std::max(hash, 1U);
}

class CellLister {
 public:
  explicit CellLister(const ImageSpec& image)
      : height_(image.height), sample_bytes_(info(image.format).sample_bytes) {}

  void add_region(const PlacedRegion& region) {
    const auto row = [&](double y) { return static_cast<int>(std::clamp<double>(y, 0, height_)); };
    const int top = row(std::ceil(region.top_left().y));
    const int end = row(std::floor(region.bottom_right().y) + 1);
    begin_batch(top < end ? top : 0);
    for (int y = top; y < end; ++y) {
      region.find_runs(y, runs_);
      for (const PixelRun run : runs_)
        add_run(y, run.first * sample_bytes_, run.end * sample_bytes_);
      if (list_.cells.size() > kMaxCells) {
        throw UsageError("regions: together they cover more than {} MiB of samples; use fewer",
                         kMaxCells * kCellBytes >> 20);
      }
    }
    list_.batch_ends.push_back(list_.batches.size());
  }

  CellList finish() {
    for (CellBatch& batch : list_.batches) batch.stamp = stamp_of(batch, list_.cells);
    list_.cells.resize(list_.cells.size() + kSpareCells);
    return std::move(list_);
  }

 private:
  void begin_batch(int top) {
    list_.batches.push_back({.first_cell = static_cast<int>(list_.cells.size()), .top = top});
  }

  void add_run(int y, int first_byte, int end_byte) {
    const bool has_blocks = end_byte - first_byte >= kMinBytesForBlocks;
    for (int column = first_byte / kCellBytes; column * kCellBytes < end_byte; ++column) {
      if (const CellBatch& last = list_.batches.back();
          last.cells == kBatchCells || y - last.top >= Cell::kRows) {
        begin_batch(y);
      }
      CellBatch& batch = list_.batches.back();
      const int left = column * kCellBytes;
      const int first = std::max(first_byte - left, 0);
      const int last = std::min(end_byte - left, kCellBytes) - 1;
      const bool begins_block = has_blocks && first == 0 && column % kBlockCells == 0 &&
                                left + kBlockCells * kCellBytes <= end_byte &&
                                batch.cells + kBlockCells <= kBatchCells;
      const auto place = static_cast<std::uint32_t>(y - batch.top) << Cell::kRowShift |
                         static_cast<std::uint32_t>(column) << Cell::kColumnShift;
      const auto run = static_cast<std::uint32_t>(first + last * kCellBytes);
      list_.cells.push_back({place | run | (begins_block ? Cell::kBlockBit : 0)});
      batch.cells += 1;
      batch.pixels += (last + 1 - first) / sample_bytes_;
    }
  }

  int height_;
  int sample_bytes_;
  std::vector<PixelRun> runs_;
  CellList list_;
};

}  // namespace

CellList list_cells(std::span<const PlacedRegion> regions, const ImageSpec& image) {
  CellLister lister(image);
  for (const PlacedRegion& region : regions) lister.add_region(region);
  return lister.finish();
}

}  // namespace fovea
