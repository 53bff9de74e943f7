#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// The daemon's service and server, on a loopback port of this process, with WebSocket clients.
std::vector<Case> server_cases(const Setting& setting);

}  // namespace fovea::bench
