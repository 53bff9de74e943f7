#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fovea/v1/result.pb.h"
#include "pipeline/stage_spec.hpp"

namespace fovea {

struct CsvColumn {
  std::string name;
  std::function<std::string(const v1::Result&)> cell;
};

// Results as a table with one row for each frame. The columns never change, and a finding that a
// frame lacks is an empty cell. Lists, such as the bodies' positions, have no place in it.
class CsvTable {
 public:
  // The columns are those of the resolved `stages`, and of what the source adds to its `first`
  // result.
  CsvTable(const std::vector<StageSpec>& stages, const v1::Result& first);

  // Neither ends in a newline.
  std::string header() const;
  std::string row(const v1::Result& result) const;

 private:
  std::vector<CsvColumn> columns_;
};

}  // namespace fovea
