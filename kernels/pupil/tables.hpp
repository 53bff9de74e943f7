// The tables of the `pupil` stage: its main one, and then its reflections.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/core/table.hpp"
#include "kernels/spots/tables.hpp"

namespace fovea {

struct Pupil {
  double x = 0;
  double y = 0;
  double a = 0;  // Semi-axes, a >= b.
  double b = 0;
  double angle_deg = 0;  // Of the major axis, from +x towards +y, in [0, 180).
  double confidence = 0;
  double visible = 0;  // The share of the outline that was seen.
};

struct Eye {
  std::optional<Pupil> pupil;
  std::vector<Spot> reflections;  // They have no ids.
};

TableSpec pupil_table();
TableSpec reflections_table();

void add_eye(std::span<Table> tables, const Eye& eye);
Eye read_eye(std::span<const Table> tables);

}  // namespace fovea
