// The `resize` stage. Every method is a weighted sum down the columns and then along the rows.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/stage.hpp"

namespace fovea {

enum class ResizeMethod : std::uint8_t { linear, area, nearest };

// Long sums are taken in parts of this many taps, or float rounding would show in 16-bit images.
constexpr int kTapsPerPart = 128;

// How one axis is resampled. Each output weighs `count` neighbouring inputs, all inside the image.
struct ResizeTaps {
  int count = 0;
  std::vector<std::int32_t> first;  // For each output.
  std::vector<float> weights;       // Tap 0 of every output, then tap 1, and so on.
};

ResizeTaps resize_taps(ResizeMethod method, int input_size, int output_size);
// The taps for each sample of a padded row of interleaved pixels. They lie `channels` apart.
ResizeTaps taps_per_sample(const ResizeTaps& per_pixel, int channels);

// Throws UsageError when that would be too large.
ImageSpec resized_spec(const ImageSpec& input, const Params& params);

// Each worker needs one padded input row of floats as scratch.
void resize_on_cpu(const CpuRun& run, const ResizeTaps& per_sample, const ResizeTaps& per_row);
Expected resize_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
