#pragma once

#include <vector>

#include "bench/stage_peer.hpp"

namespace fovea::bench {

// Radial symmetry of both polarities, as one would compose it from OpenCV's calls.
std::vector<Peer> opencv_symmetry_peers(const StageJob& job);

}  // namespace fovea::bench
