#pragma once

#include <string_view>

#include "daemon/sinks/sink.hpp"

namespace fovea {

// Logs what stages have decided by themselves in a frame. See Table::notice().
void log_notices(std::string_view stream, const FrameResult& result);

}  // namespace fovea
