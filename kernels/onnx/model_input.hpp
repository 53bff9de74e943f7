// Works out the tensor that a model gets, from what it states and from the stage's parameters.
#pragma once

#include <vector>

#include "base/params.hpp"
#include "kernels/core/image.hpp"
#include "kernels/onnx/network.hpp"
#include "kernels/onnx/preprocessor.hpp"

namespace fovea::onnx {

struct ModelInput {
  InputFormat format;
  // The frame is the first image of the batch. If the model insists on more, they are zeros.
  TensorSpec tensor;
  int batch = 1;
  std::vector<TensorSpec> outputs;  // For that input.
};

// Throws Error if the model takes no image, or not as the parameters say.
ModelInput choose_input(const Network& network, const ImageSpec& frame, const Params& params);

}  // namespace fovea::onnx
