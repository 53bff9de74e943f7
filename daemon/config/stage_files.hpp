// The files that a stage with a user's own code names: its source text, pictures and models.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "pipeline/stage_spec.hpp"

namespace fovea {

// Completes a stage that runs a user's code with what its files hold, or throws Error.
using StageLoader = std::function<void(StageSpec& stage)>;

// Formulas, kernels and networks, which a client may bring only with `allow_code`.
bool counts_as_user_code(const StageSpec& stage);

// It differs after a file has been written or replaced. All zeros if there is no such file.
using FileVersion = std::array<std::int64_t, 5>;
FileVersion file_version(const std::filesystem::path& path);

// The parameters of an unchecked stage that name a file.
std::vector<std::string> file_params(const StageSpec& stage);

StageSpec with_absolute_paths(StageSpec stage, const std::filesystem::path& base_dir);

// Makes each such path absolute, and reads a file of code into the parameter `code`, pictures
// into `images` and a model into `network`. A picture or a network that has not changed keeps its
// address. Throws SettingError.
void load_stage_files(StageSpec& stage, const std::filesystem::path& base_dir);
StageLoader files_below(std::filesystem::path base_dir);

}  // namespace fovea
