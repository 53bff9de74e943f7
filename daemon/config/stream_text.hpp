#pragma once

#include <string>

#include "daemon/config/stream_settings.hpp"

namespace fovea {

// The [streams.NAME] table that reads as `stream`, without what is as in `defaults` or is a stage's
// default. Passwords are left out, and a comment says where.
std::string to_toml(const StreamSettings& stream, const StreamSettings& defaults);

}  // namespace fovea
