#pragma once

#include <memory>

#include "kernels/onnx/network.hpp"
#include "pipeline/libraries/library.hpp"

namespace fovea::ort {

// Runs a network on ONNX Runtime's CUDA provider. Each lane gets a CUDA graph with activations of
// its own. A network that needs the CPU as it runs cannot have one, and its runs take turns.
std::unique_ptr<LibraryRoutine> prepare_cuda_network(const NetworkRun& run, Device& device,
                                                     const LaneBuffers& buffers);

}  // namespace fovea::ort
