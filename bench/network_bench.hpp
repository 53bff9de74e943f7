#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// The onnx stage with Setting::model, a YOLOX detector, on 1080p frames. The floor of a frame's
// latency is its upload and the network alone, and its boxes must be the peer's.
std::vector<Case> network_cases(const Setting& setting);

}  // namespace fovea::bench
