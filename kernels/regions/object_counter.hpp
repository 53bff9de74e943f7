// Counts the rows of an earlier stage's table by the regions that they lie in.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/stage.hpp"
#include "kernels/regions/region.hpp"

namespace fovea {

// Throws SettingError unless the `objects` parameter is empty, or names a table with positions.
void check_objects(const Params& params, const TableSpecs& earlier);

class ObjectCounter {
 public:
  // `regions` must outlive it. Throws UsageError if the objects lie in another coordinate space.
  ObjectCounter(const StageInput& input, const Params& params,
                std::span<const PlacedRegion> regions);

  // One for each region, or none if there is nothing to count. Valid until the next call.
  std::span<const int> count(std::span<const Table> earlier);

 private:
  bool is_counted(const TableSpec& table) const;
  void count_object(Point in_source);
  // The column and row of the bin that holds a point within the bounds.
  std::array<int, 2> bin_at(Point point) const;

  std::string objects_;
  std::string space_;
  Transform to_source_;
  std::span<const PlacedRegion> regions_;
  // A square grid over the bounds of all regions. Each bin lists those that may touch it.
  Point top_left_;
  Point bottom_right_;
  std::vector<std::vector<std::uint16_t>> bins_;
  std::vector<int> counts_;
};

}  // namespace fovea
