#include <algorithm>
#include <cstddef>

#include "bench/npp_function.hpp"
#include "bench/regions_bench.hpp"

namespace fovea::bench {

// NormDiff_L1 is quicker than AbsDiff and a second Mean, since it writes no image.
std::vector<RegionsPeer> npp_regions_peers(const RegionsJob& job, Device& device, Queue& queue) {
  const PixelFormat format = job.input.spec.format;
  const auto function = [&](const std::string& name, bool is_masked) {
    std::string suffix = npp::type_suffix(format);
    if (is_masked) suffix.insert(suffix.size() - 1, "M");
    return npp::Function("nppist", fmt::format("nppi{}_{}", name, suffix), device, queue);
  };
  std::size_t scratch_bytes = 0;
  for (const char* name : {"MeanGetBufferHostSize", "NormDiffL1GetBufferHostSize"}) {
    for (const bool is_masked : {false, true}) {
      std::size_t bytes = 0;
      function(name, is_masked)(npp::size_of(job.input), &bytes);
      scratch_bytes = std::max(scratch_bytes, bytes);
    }
  }
  const Buffer scratch = device.allocate(scratch_bytes, Place::device);
  std::vector<Buffer> masks;
  for (const RegionBox& box : job.boxes) {
    masks.push_back(box.mask.empty() ? Buffer{} : npp::filled_buffer(box.mask, device, queue));
  }

  const npp::Function mean = function("Mean", false);
  const npp::Function masked_mean = function("Mean", true);
  const npp::Function norm = function("NormDiff_L1", false);
  const npp::Function masked_norm = function("NormDiff_L1", true);
  const int step = npp::step_of(job.input);
  const auto run = [=](const Buffer& last, const Buffer& input, const Buffer& results) {
    for (std::size_t index = 0; index < job.boxes.size(); ++index) {
      const RegionBox& box = job.boxes[index];
      const int offset = box.top * step + box.left * info(format).sample_bytes;
      const std::uintptr_t before = last.handle + offset;
      const std::uintptr_t now = input.handle + offset;
      const std::uintptr_t level = results.handle + 2 * sizeof(double) * index;
      const std::uintptr_t motion = level + sizeof(double);
      const npp::Pair size{box.width, box.height};
      if (box.mask.empty()) {
        mean(now, step, size, scratch.handle, level);
        norm(now, step, before, step, size, motion, scratch.handle);
      } else {
        const std::uintptr_t mask = masks[index].handle;
        masked_mean(now, step, mask, box.width, size, scratch.handle, level);
        masked_norm(now, step, before, step, mask, box.width, size, motion, scratch.handle);
      }
    }
  };
  return {{"nppiMean + NormDiff_L1", run, true}};
}

}  // namespace fovea::bench
