// Networks on ONNX Runtime's CPU provider.
#pragma once

#include <memory>

#include "kernels/onnx/network.hpp"
#include "pipeline/libraries/library.hpp"

namespace fovea::ort {

// On a device that is not the host, the tensors go through pinned copies.
std::unique_ptr<LibraryRoutine> prepare_cpu_network(const NetworkRun& run, Device& device,
                                                    const LaneBuffers& buffers);

}  // namespace fovea::ort
