#pragma once

#include <filesystem>
#include <optional>

#include "daemon/config/problems.hpp"
#include "daemon/recording/record_settings.hpp"

namespace fovea {

// A stream's `record`: a table, or a path alone. None if it has problems.
std::optional<RecordSettings> read_record_table(const TomlNode& record,
                                                const std::filesystem::path& base_dir,
                                                Problems& problems);

}  // namespace fovea
