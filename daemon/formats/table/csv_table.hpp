#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fovea/v1/result.pb.h"
#include "kernels/core/flat_columns.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {

// A value of a frame that is not in its result: nothing, a text or a number.
using ExtraCell = std::variant<std::monostate, std::string_view, std::uint64_t>;

// Results as CSV, with one line for each frame, or for each item if a stage lists items. The
// columns never change, and a value that a frame lacks is an empty cell. See
// docs/reference/results.md.
class CsvTable {
 public:
  // The columns are those of the resolved `stages`, and of what the source adds to its `first`
  // result; or those of `only_stage`, without a prefix.
  CsvTable(const std::vector<StageSpec>& stages, const v1::Result& first,
           std::string_view only_stage = {}, std::span<const std::string> extra_columns = {});

  // None ends in a newline.
  std::string header() const;
  std::string rows(const v1::Result& result) const;  // At least one.
  void append_rows(std::string& lines, const v1::Result& result,
                   std::span<const ExtraCell> extra_cells = {}) const;

 private:
  TableSpecs tables_;
  std::vector<FlatColumn> columns_;
  std::size_t first_extra_ = 0;
};

// Those of the frame, and those of all the tables or of one stage's. Clients are given them too.
std::vector<FlatColumn> csv_columns(const TableSpecs& tables, std::string_view only_stage = {});

// What `only_stage` may be: "source" if the source has tables, and each stage that has.
std::vector<std::string> measuring_stages(const std::vector<StageSpec>& stages,
                                          const v1::Result& first);

}  // namespace fovea
