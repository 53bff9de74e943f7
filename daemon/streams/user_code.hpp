// Rules for the stages that run a user's own code.
#pragma once

#include <span>

#include "pipeline/stage_spec.hpp"

namespace fovea {

class Device;

// Whether the stage brings no code or file of its own, or only that of one of `running`. Then it
// takes what was loaded for that one. Throws SettingError if that is a model that does not suit it.
bool keeps_known_code(StageSpec& stage, std::span<const StageSpec> running);

// Gives resolved stages the versions of their files that `running` has taken on since.
void follow_saved_files(std::vector<StageSpec>& stages, std::span<const StageSpec> running);

// Compiles the code of resolved stages for a small grey frame, so that a mistake shows before any
// frame has come. Throws UsageError with the compiler's words, and Error if there is no compiler.
void compile_user_code(std::span<const StageSpec> stages, Device& device);

}  // namespace fovea
