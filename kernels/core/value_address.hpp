// One number of a frame's tables, by the name that a user gives it in a formula or a sink:
//
//   left.x                  a column of the stage's main table
//   left.reflection_1_x     any other name in the stage's own CSV
//   left.reflections.x      a column of a further table; in a table of many rows, of the first row
//   left.reflections[1].x   of another row, counted from 0; beads[3].x in a main table
//   pose.nose.x             of a named row, where _ may stand for a space or a sign in its name
//   beads.count             the number of rows; also left.reflections.count, and beads.truncated
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/table.hpp"

namespace fovea {

// It holds names and no positions, so it stays valid when the stream's stages change.
struct ValueAddress {
  enum class Kind : std::uint8_t { cell, count, truncated };

  std::string text;  // As it was written.
  std::string stage;
  std::string table;  // Empty for the stage's main table.
  Kind kind = Kind::cell;
  std::size_t row = 0;
  std::string row_name;  // If it has one, that counts, and `row` is where it was.
  ColumnSpec column;     // The value's type, unit and role, also of a count.

  bool operator==(const ValueAddress&) const = default;
};

// Throws UsageError, with the nearest name, unless `text` names a number, an integer or a flag.
ValueAddress resolve_value(std::string_view text, const TableSpecs& tables);

// The numbers in the stages' own CSVs, in order. A table with a line for each row gives its count,
// and then the measurements of any named rows.
std::vector<ValueAddress> list_values(const TableSpecs& tables);

// Null if the frame has no such table. These two allocate nothing.
const Table* find_table(const ValueAddress& address, std::span<const Table> tables);
// NaN if the frame lacks the table, the row or the value. A flag is 1 or 0.
double read_value(const ValueAddress& address, std::span<const Table> tables);

}  // namespace fovea
