// Which of a network's outputs are its heat maps, and where their cells lie.
#pragma once

#include "kernels/core/geometry.hpp"
#include "kernels/onnx/maps.hpp"

namespace fovea::onnx::maps {

struct HeatMaps {
  MapTensor heat;       // A channel for each keypoint.
  Transform to_tensor;  // From cells to the input tensor's pixels.
  // The location refinement: the x and then the y of each keypoint. Without one, no channels.
  MapTensor offsets;
  Point offset_scale;  // Turns those into the input tensor's pixels.
};

// Throws Error if the outputs do not suit the parameters.
HeatMaps find_heat_maps(const DecoderInput& input);

}  // namespace fovea::onnx::maps
