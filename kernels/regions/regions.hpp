// The `regions` stage: what its operation, its CPU code and its reference share.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/stage.hpp"
#include "kernels/regions/cells.hpp"

namespace fovea {

// Each region has a table of its own, with one row.
struct RegionColumn {
  static constexpr std::size_t kMean = 0;
  static constexpr std::size_t kMotion = 1;
  static constexpr std::size_t kCount = 2;
  static constexpr std::size_t kVertices = 5;
};

std::vector<TableSpec> region_tables(const Params& params);

// How a region is drawn.
class RegionOutline {
 public:
  explicit RegionOutline(std::span<const Point> vertices);
  void add_row(Table& table, double mean, double motion, double count) const;

 private:
  Point centroid_;
  std::vector<double> coordinates_;
};

// Fills in `sums` for each batch, and leaves the input's cells in run.memory.
void sum_cells_on_cpu(const CpuRun& run, const CellList& list, std::span<RegionSums<double>> sums);

// Of `input`, where `last` came before it. It is given no objects to count.
Expected regions_reference(const ConstImageView& last, const ConstImageView& input,
                           const Params& params);

}  // namespace fovea
