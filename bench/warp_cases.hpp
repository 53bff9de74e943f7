// The cases of `warp`, and what its peers need of one.
#pragma once

#include <vector>

#include "bench/kernel_cases.hpp"
#include "kernels/warp/warp_geometry.hpp"

namespace fovea::bench {

std::vector<KernelCase> warp_cases();

warp::Geometry geometry_of(const PeerJob& job);

// The input's x and y for each pixel of the output, row by row.
struct PositionMaps {
  explicit PositionMaps(const warp::Geometry& geometry);

  std::vector<float> x;
  std::vector<float> y;
};

std::vector<Peer> npp_warp_peers(const PeerJob& job, Device& device, Queue& queue);
std::vector<Peer> opencv_warp_peers(const PeerJob& job);

}  // namespace fovea::bench
