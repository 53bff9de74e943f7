#pragma once

#include <vector>

#include "daemon/config/problems.hpp"
#include "daemon/service/settings.hpp"

namespace fovea {

// Reads each [streams.NAME] table of a config, starting from `defaults`.
std::vector<StreamSettings> read_streams(const TomlNode& streams, const StreamSettings& defaults,
                                         Problems& problems);

}  // namespace fovea
