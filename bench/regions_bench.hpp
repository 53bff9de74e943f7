// The `regions` stage beside masked means and differences in NPP and OpenCV.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/case.hpp"
#include "pipeline/device.hpp"

namespace fovea::bench {

// A region's box within the image. A peer reads no more than that.
struct RegionBox {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  int pixels = 0;
  std::vector<std::uint8_t> mask;  // Of the box, row by row. Empty if the region fills it.
};

struct RegionsJob {
  ImageLayout input;
  std::vector<RegionBox> boxes;
};

// A peer is handed the last frame, so it is spared keeping a copy.
struct RegionsPeer {
  std::string name;
  // Writes two doubles for each region: its mean level, and its mean or summed difference.
  std::function<void(const Buffer& last, const Buffer& input, const Buffer& results)> run;
  bool sums_differences = false;
};

// Both throw Error if the library is not installed.
std::vector<RegionsPeer> npp_regions_peers(const RegionsJob& job, Device& device, Queue& queue);
std::vector<RegionsPeer> opencv_regions_peers(const RegionsJob& job, int threads);

// The floor is a copy of the regions' pixels.
std::vector<Case> regions_cases(const Setting& setting);

}  // namespace fovea::bench
