// The detector behind the spots stage: from a frame to fitted spots, on each kind of device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/stage.hpp"
#include "kernels/spots/portable.hpp"

namespace fovea::spots {

enum class Polarity : std::uint8_t { bright, dark };

struct DetectorSettings {
  double radius_min = 0;
  double radius_max = 0;
  double threshold = 0;
  int max_peaks = 0;
};

// The levels that cover a range of radii, laid out for one frame size. It never changes.
struct Pyramid {
  Pyramid(const ImageSpec& input, const DetectorSettings& settings);

  const Plane& frame() const { return levels[0].sharp; }
  int cell_count() const { return cells_along(frame().width) * cells_along(frame().height); }
  Search search_for(Polarity polarity) const {
    Search signed_search = search;
    signed_search.sign = polarity == Polarity::dark ? -1 : 1;
    return signed_search;
  }

  std::vector<Level> levels;
  Search search{};
  std::size_t floats = 0;          // In all planes.
  std::size_t possible_peaks = 0;  // No frame has more.
};

// The strongest peaks, in no particular order. Those with a height are spots. Valid
// until the next frame.
struct Detection {
  std::span<const Blob> blobs;
  bool truncated = false;
};

CpuScratch detector_scratch(const Pyramid& pyramid);
Detection detect_on_cpu(const Pyramid& pyramid, Polarity polarity, const CpuRun& run);

// The part of the CPU's work that follows the candidates. Their number is that of `blobs`.
std::size_t fit_scratch_bytes(const Pyramid& pyramid);
void fit_on_cpu(const Pyramid& pyramid, const float* planes, Candidate* candidates,
                std::span<Blob> blobs, std::byte* scratch, Workers& workers);

// The mapped buffers in which a GPU leaves its Detection.
struct DetectionBuffers {
  BufferId peak_count;
  BufferId blobs;
};

// Adds a pass for each polarity, and returns their buffers in the same order.
std::vector<DetectionBuffers> add_detector(const Pyramid& pyramid,
                                           std::span<const Polarity> polarities,
                                           const GpuTarget& target, GpuRecipe& recipe);
Detection downloaded_detection(const GpuRun& run, const DetectionBuffers& buffers);

}  // namespace fovea::spots
