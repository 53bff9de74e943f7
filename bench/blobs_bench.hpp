#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "bench/case.hpp"
#include "pipeline/device.hpp"

namespace fovea::bench {

// `blobs` without linking, from a mask on the device until its table is on the host.
std::vector<Case> blobs_cases(const Setting& setting);

// Another library's way from a gray8 mask to a list of components on the host.
struct BlobsPeer {
  std::string name;
  std::function<std::size_t(const Buffer& mask)> run;  // It returns their number.
};

// These throw Error if the library is not installed.
std::vector<BlobsPeer> opencv_blobs_peers(const ImageLayout& mask, int threads);
// The first only labels. The second also gives areas and boxes, but no centroids or moments. Both
// count the regions of zeros too.
std::vector<BlobsPeer> npp_blobs_peers(const ImageLayout& mask, Device& device, Queue& queue);

}  // namespace fovea::bench
