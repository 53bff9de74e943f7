#pragma once

#include <vector>

#include "bench/case.hpp"

namespace fovea::bench {

// These time a real stream from a frame of the synthetic eye being ready in its slot to its result,
// one frame at a time. The floor is that frame's upload alone. Every result must be on the pupil.
std::vector<Case> latency_cases(const Setting& setting);

}  // namespace fovea::bench
