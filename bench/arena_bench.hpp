// The `background` stage on moving animals, alone and with `blobs` and linking.
#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

std::vector<Case> arena_cases(const Setting& setting);

}  // namespace fovea::bench
