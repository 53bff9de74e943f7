// The `resize` stage. Every method is a weighted sum down the columns and then along the rows.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/stage.hpp"

namespace fovea {

enum class ResizeMethod : std::uint8_t { linear, area, nearest };

// Long sums are taken in parts of this many taps, or float rounding would show in 16-bit images.
constexpr int kTapsPerPart = 128;

// The most that a CPU vector holds. A step of four vectors stays within a row's padding.
constexpr int kResizeLanes = kRowAlignmentPixels / 4;

// How one axis is resampled. Each output weighs `count` neighbouring inputs, all inside the image.
struct ResizeTaps {
  int count = 0;
  std::vector<std::int32_t> first;  // For each output.
  std::vector<float> weights;       // Tap 0 of every output, then tap 1, and so on.
};

ResizeTaps resize_taps(ResizeMethod method, int input_size, int output_size);
// The taps for each sample of a row, filled up to whole vectors. They lie `channels` apart.
ResizeTaps taps_per_sample(const ResizeTaps& per_pixel, int channels);

// Throws UsageError when that would be too large.
ImageSpec resized_spec(const ImageSpec& input, const Params& params);

// A padded row, and a margin. Each CPU worker needs this for the input and for the output.
inline std::size_t resize_scratch_floats(const ImageSpec& spec) {
  const int padded = round_up(spec.width, kRowAlignmentPixels) * info(spec.format).channels;
  return padded + 2 * kRowAlignmentPixels;
}

// For any number of taps, in two passes over floats.
void resize_on_cpu(const CpuRun& run, const ResizeTaps& per_sample, const ResizeTaps& per_row);
Expected resize_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
