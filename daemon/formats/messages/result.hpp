// A frame's tables, to and from a Result.
#pragma once

#include <string_view>

#include "fovea/v1/result.pb.h"
#include "pipeline/frame.hpp"

namespace fovea {

// Overwrites `message` with one frame's result, published now. Pass the same message for every
// frame: its lists keep their memory.
void fill_result(v1::Result& message, std::string_view stream, const FrameResult& result);

// What a message says of its own declaration. It has no units, tolerances or plots of its own.
std::shared_ptr<const TableSpec> spec_of(const v1::Table& message);
TableSpecs source_tables_of(const v1::Result& result);

// The result's values in tables of these declarations, found by stage, name and column. What it
// lacks stays empty. It may come from a file, and from the first release.
std::vector<Table> read_tables(const v1::Result& result, const TableSpecs& specs);
// One of the result's own tables, as it describes itself.
Table table_of(const v1::Result& result, const v1::Table& message);

}  // namespace fovea
