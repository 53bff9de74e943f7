#include <algorithm>

#include "kernels/resize/resize.hpp"

namespace fovea {
namespace {

// The inputs of one output. Positions are whole fractions, so that no boundary is misjudged.
struct Footprint {
  std::int64_t first = 0;
  std::vector<float> weights;
};

float ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<float>(part) / static_cast<float>(whole);
}

Footprint linear_footprint(std::int64_t index, std::int64_t inputs, std::int64_t outputs) {
  const std::int64_t pixel = 2 * outputs;
  const auto centre =
      std::clamp<std::int64_t>((2 * index + 1) * inputs - outputs, 0, (inputs - 1) * pixel);
  const std::int64_t beyond = centre % pixel;
  if (beyond == 0) return {centre / pixel, {1}};
  return {centre / pixel, {ratio(pixel - beyond, pixel), ratio(beyond, pixel)}};
}

Footprint area_footprint(std::int64_t index, std::int64_t inputs, std::int64_t outputs) {
  const std::int64_t start = index * inputs;
  const std::int64_t end = start + inputs;
  Footprint footprint{start / outputs, {}};
  for (std::int64_t edge = footprint.first * outputs; edge < end; edge += outputs) {
    const std::int64_t covered = std::min(end, edge + outputs) - std::max(start, edge);
    footprint.weights.push_back(ratio(covered, inputs));
  }
  return footprint;
}

Footprint footprint_of(ResizeMethod method, int index, int inputs, int outputs) {
  if (method == ResizeMethod::linear) return linear_footprint(index, inputs, outputs);
  if (method == ResizeMethod::area) return area_footprint(index, inputs, outputs);
  return {(2 * std::int64_t{index} + 1) * inputs / (2 * std::int64_t{outputs}), {1}};
}

}  // namespace

ResizeTaps resize_taps(ResizeMethod method, int input_size, int output_size) {
  ResizeTaps taps;
  std::vector<Footprint> footprints;
  for (int index = 0; index < output_size; ++index) {
    footprints.push_back(footprint_of(method, index, input_size, output_size));
    taps.count = std::max(taps.count, static_cast<int>(footprints.back().weights.size()));
  }
  // Short footprints are filled up with zeros, on the side that stays inside the image.
  taps.weights.resize(taps.count * footprints.size());
  for (std::size_t index = 0; index < footprints.size(); ++index) {
    const Footprint& footprint = footprints[index];
    taps.first.push_back(std::min(static_cast<int>(footprint.first), input_size - taps.count));
    std::size_t tap = footprint.first - taps.first.back();
    for (const float weight : footprint.weights) taps.weights[tap++ * output_size + index] = weight;
  }
  return taps;
}

ResizeTaps taps_per_sample(const ResizeTaps& per_pixel, int channels) {
  const int pixels = static_cast<int>(per_pixel.first.size());
  const int samples = round_up(pixels * channels, kResizeLanes);
  const auto pixel_of = [&](int sample) { return std::min(sample / channels, pixels - 1); };
  ResizeTaps taps{per_pixel.count};
  for (int sample = 0; sample < samples; ++sample) {
    taps.first.push_back(per_pixel.first[pixel_of(sample)] * channels + sample % channels);
  }
  for (int tap = 0; tap < taps.count; ++tap) {
    for (int sample = 0; sample < samples; ++sample) {
      taps.weights.push_back(per_pixel.weights[tap * pixels + pixel_of(sample)]);
    }
  }
  return taps;
}

}  // namespace fovea
