#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// A live stream into a recording in the folder for temporary files, and the replay of that.
std::vector<Case> recording_cases(const Setting& setting);

}  // namespace fovea::bench
