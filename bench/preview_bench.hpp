#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// From a 1080p image on the device to a JPEG on the host, by nvJPEG and by the daemon's fallback,
// which downloads it for libjpeg-turbo. There are none for other back ends than CUDA.
std::vector<Case> preview_cases(const Setting& setting);

}  // namespace fovea::bench
