#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// `fovea serve` as a process of its own, from the folder that holds this program: how soon it has a
// result, and what it costs while nobody watches.
std::vector<Case> process_cases(const Setting& setting);

}  // namespace fovea::bench
