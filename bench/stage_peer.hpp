// Other libraries' ways of doing what one stage does on the CPU.
#pragma once

#include "bench/peer.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea::bench {

// The images are a multiple of 128 pixels wide where they are YUV, so that no plane has padding.
struct StageJob {
  StageSpec stage;  // Resolved: every parameter has its value. Borders are reflect101.
  ImageLayout input;
  ImageLayout output;
};

// Every way that OpenCV has, which may be none. Throws Error if it is not installed.
std::vector<Peer> opencv_stage_peers(const StageJob& job, int threads);

// From an RGB order to 4:2:0. There are none if libyuv is not installed, or with several threads,
// since it uses only one.
std::vector<Peer> libyuv_peers(const ImageLayout& input, const ImageLayout& output, int threads);

}  // namespace fovea::bench
