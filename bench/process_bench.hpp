#pragma once

#include <vector>

#include "bench/case.hpp"
#include "bench/child_process.hpp"

namespace fovea::bench {

// `fovea serve` as a process of its own, from the folder that holds this program: how soon it has a
// result, and what it costs while nobody watches.
std::vector<Case> process_cases(const Setting& setting);

// Runs the `fovea` beside this program. Its lines are those of its standard output and error.
ChildProcess start_fovea(std::vector<std::string> arguments);

}  // namespace fovea::bench
