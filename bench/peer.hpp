// Other libraries' ways of doing what a case does, with the same input and output types.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "kernels/dilate/element.hpp"
#include "pipeline/device.hpp"

namespace fovea::bench {

enum class Task : std::uint8_t {
  to_i420,
  to_nv12,
  sobel_magnitude,
  filter,
  chain,
  dilate,
  erode,
  median,
  hsv_range,
  level_range,
  warp,
  stats
};

// The Gaussian that a filter of this many taps holds.
constexpr double sigma_for_taps(int count) { return (count - 1) / 6.0; }
// The chain is grey, Gaussian and Sobel magnitude. Its blur is that of nppiFilterGaussBorder, whose
// impulse response has this sigma, although its manual gives 1.6.
constexpr int kChainTaps = 5;
constexpr double kChainSigma = 1.4;

struct PeerJob {
  Task task = Task::filter;
  std::vector<float> taps;  // Of a filter or a chain: a Gaussian, for rows and columns alike.
  ImageLayout input;
  ImageLayout output;
  ElementShape shape = ElementShape::rect;  // Of a dilation or an erosion, with `size`.
  int size = 0;                             // Also of a median.
  ParamMap params;                          // Of a warp.
};

// What a peer of `stats` writes at the start of its output. It is spared the focus measure.
struct PeerStats {
  static constexpr int kBins = 256;

  double mean;
  double standard_deviation;
  std::array<std::byte, sizeof(float)> minimum;  // These begin with a sample of the input's type.
  std::array<std::byte, sizeof(float)> maximum;
  std::array<std::uint32_t, kBins> histogram;
};

struct Peer {
  std::string name;
  std::function<void(const Buffer& input, const Buffer& output)> run;
};

// Each returns every way that the library has, which may be none. They throw Error if the library
// is not installed. Borders are replicated, which is all that NPP offers.
std::vector<Peer> npp_peers(const PeerJob& job, Device& device, Queue& queue);
std::vector<Peer> opencv_peers(const PeerJob& job, int threads);

}  // namespace fovea::bench
