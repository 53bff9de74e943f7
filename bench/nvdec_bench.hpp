#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// H.264 1080p video, decoded by NVDEC and taken through grey, Gaussian and Sobel without leaving
// the device. There are none for other back ends than CUDA.
std::vector<Case> nvdec_cases(const Setting& setting);

}  // namespace fovea::bench
