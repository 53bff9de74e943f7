#pragma once

#include "bench/report.hpp"
#include "pipeline/device.hpp"

namespace fovea::bench {

// Times one step of a Plummer sphere on a GPU, beside the textbook kernel's forces alone. `count`
// is a multiple of 256. Throws Error if either is wrong.
Row time_nbody(int count, Device& device);

}  // namespace fovea::bench
