#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/report.hpp"
#include "pipeline/device.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea::bench {

// A stage with findings, on frames of the synthetic eye.
struct LatencyCase {
  std::string name;
  int width = 0;
  int height = 0;
  StageSpec stage;
};

std::vector<LatencyCase> latency_cases();

// Times a real stream from a frame being ready in its slot to its result, one frame at a time. The
// floor is that frame's upload alone. Throws Error if a result does not have the eye's pupil.
Row time_latency(const LatencyCase& one, const std::shared_ptr<Device>& device);

}  // namespace fovea::bench
