// A stage's data file, such as a calibration. It is read into the parameters that its type lists
// after the file's own, so that recordings and the fleet need no file.
#pragma once

#include <span>
#include <string_view>

#include "pipeline/stage_spec.hpp"

namespace fovea {

// The parameter in which an unchecked stage names one, or null.
const ParamSpec* named_data_file(const StageSpec& stage);

// Throws Error if the stage's type cannot use these contents.
void read_data_file(std::string_view contents, StageSpec& stage);

// What a loaded stage has from its data file, its file of code or its model.
ParamMap params_from_files(const StageSpec& stage);

// Whether the stage names no data file, or that of one of `running`, whose reading it then takes.
// A stage whose file has been taken away loses what it had from there.
bool keeps_known_data(StageSpec& stage, std::span<const StageSpec> running);

}  // namespace fovea
