// What Ultralytics' exporters state in a model's metadata.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/onnx/network.hpp"

namespace fovea::onnx {

struct InputSize {
  int width = 0;
  int height = 0;
};

// From `names`, a dictionary or a list as Python or JSON writes it. They are valid UTF-8 without
// control characters. Empty if the model has none, or if they are in some other form.
std::vector<std::string> stated_labels(const Network& network);

// From `imgsz`, the size at which the model was exported.
std::optional<InputSize> stated_size(const Network& network);

}  // namespace fovea::onnx
