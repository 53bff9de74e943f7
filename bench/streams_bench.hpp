#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// Many streams at once: how much of the link they use, how late their results are, and how time and
// memory grow with streams and pixels. See CameraBank for where their frames come from.
std::vector<Case> streams_cases(const Setting& setting);

}  // namespace fovea::bench
