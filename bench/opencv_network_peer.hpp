#pragma once

#include <functional>
#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/onnx/network.hpp"
#include "pipeline/device.hpp"

namespace fovea::bench {

struct Detection {
  double x = 0;  // Of the centre.
  double y = 0;
  double width = 0;
  double height = 0;
  int kind = 0;
  double score = 0;
};

// Finds the boxes in a BGR frame, the strongest first.
using Detector = std::function<std::vector<Detection>(const ConstImageView& frame)>;

// A YOLOX loop as scripts have it: OpenCV makes the tensor, ONNX Runtime takes and gives host
// tensors with its default options, and the host decodes them. It uses the CUDA provider if
// `device` is CUDA's. Empty without OpenCV's imgproc.
Detector opencv_network_peer(const NetworkRun& run, Device& device, int threads);

}  // namespace fovea::bench
