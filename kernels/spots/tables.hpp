// The table of the `spots` stage.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/table.hpp"

namespace fovea {

struct Spot {
  double x = 0;
  double y = 0;
  double radius = 0;
  double score = 0;
  std::uint64_t id = 0;  // Stays with a spot from frame to frame, counting from 1; 0 for none.
  double mass = Table::kMissing;
  double eccentricity = Table::kMissing;
  double error = Table::kMissing;
};

TableSpec spots_table();
// Without the columns from `mass` on, which only a measured spot has.
TableSpec drawn_spots_table();
// The polarity that is sought. It has no row until that is decided.
TableSpec spot_search_table();

// Both take either table of spots.
void add_spot(Table& table, const Spot& spot);
std::vector<Spot> read_spots(const Table& table);

}  // namespace fovea
