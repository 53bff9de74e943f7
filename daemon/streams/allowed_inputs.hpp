// The files and cameras that [api] lets a client choose from, as JSON. Both may take seconds.
#pragma once

#include <filesystem>
#include <string>

#include "daemon/config/api_table.hpp"

namespace fovea {

// What a folder holds, or for an empty `path` the files and folders in `read_paths`. Throws
// ForbiddenError, whether or not the path exists, and UsageError for what is no readable folder.
std::string folder_json(const std::string& path, const std::filesystem::path& base_dir,
                        const ApiSettings& api);

// Searches for cameras of each kind, as far as `api` allows.
std::string cameras_json(const std::filesystem::path& base_dir, const ApiSettings& api);

}  // namespace fovea
