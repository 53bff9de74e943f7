#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "daemon/config/problems.hpp"

namespace fovea {

// What a stream that a client adds or changes may reach. Paths are absolute.
struct ApiSettings {
  std::vector<std::filesystem::path> read_paths;    // Files, folders and camera devices.
  std::vector<std::filesystem::path> record_paths;  // Folders.
  std::vector<std::filesystem::path> socket_paths;  // Folders.
  std::vector<std::string> addresses;               // As Url::origin() gives them.
  int max_streams = 256;                            // Those of the config count too.
  bool allow_code = false;                          // Formulas, kernels and models.
};

// Reads a config's [api] table. Relative paths start at `base_dir`.
ApiSettings read_api_table(const TomlNode& table, const std::filesystem::path& base_dir,
                           Problems& problems);

}  // namespace fovea
