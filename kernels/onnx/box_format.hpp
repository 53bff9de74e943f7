// How a detector's output tensor holds its boxes.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/gpu/prelude_host.hpp"
#include "kernels/onnx/decoder.hpp"

namespace fovea::onnx::boxes {

using dialect::as_float, dialect::as_uint, dialect::clamp, dialect::fabs, dialect::fmax,
    dialect::fmin, dialect::min;
using dialect::uchar, dialect::uint, dialect::uint64, dialect::ushort;
using std::fma;

// clang-format off
#include "kernels/onnx/numbers.cl"
#include "kernels/onnx/boxes.cl"
// clang-format on

// In the order of the choices of the parameter `box_layout`.
enum class BoxLayout : std::uint8_t { automatic, v5, v8, end_to_end };

struct BoxOutput {
  TensorSpec tensor;
  // Those that its shape, the labels and the model's metadata allow. A real detector has one. If
  // there are more, each frame's numbers decide.
  std::vector<BoxFormat> formats;
  // If every box lies this near the origin, the numbers are not pixels.
  float min_extent = 0;
};

// Both throw Error if no output holds such boxes.
BoxOutput find_yolo_output(const DecoderInput& input);
BoxOutput find_yolox_output(const DecoderInput& input);

}  // namespace fovea::onnx::boxes
