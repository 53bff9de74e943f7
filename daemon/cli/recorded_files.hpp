// The kernels, pictures and models of a recording's stages.
#pragma once

#include <filesystem>
#include <span>

#include "pipeline/stage_spec.hpp"

namespace fovea {

struct RecordingTrust {
  std::filesystem::path path;  // Of the recording's file or folder.
  bool allow_code = false;
};

// Loads what a recorded stage needs to run. `before` are the stages that ran until now. Throws
// UsageError for code that the user has not allowed, and for a file that is gone or is another.
void load_recorded_files(StageSpec& stage, const RecordingTrust& trust,
                         std::span<const StageSpec> before);

}  // namespace fovea
