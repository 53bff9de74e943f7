// Tables laid side by side, with a name for every value. These are the columns of a CSV, and one
// stage's are what STAGE.COLUMN refers to, as in `left.x` or `left.reflection_1_x`.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/table.hpp"

namespace fovea {

// In the order of CsvCell in proto/fovea/v1/table.proto, which explains them.
enum class FlatCell : std::uint8_t { frame, value, item, count, truncated };

struct FlatColumn {
  std::string name;
  FlatCell cell = FlatCell::frame;
  std::size_t table = 0;
  std::size_t column = 0;
  std::size_t row = 0;
};

// Of all the tables, or of one stage's without their prefix. No two have the same name, and none
// has one that is `taken`. See docs/reference/results.md.
std::vector<FlatColumn> flatten(const TableSpecs& tables, std::string_view only_stage = {},
                                std::set<std::string> taken = {});

// The stages that have tables, in their order.
std::vector<std::string> stages_of(const TableSpecs& tables);

}  // namespace fovea
