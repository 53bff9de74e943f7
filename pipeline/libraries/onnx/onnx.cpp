#include "pipeline/libraries/library.hpp"
#include "pipeline/libraries/onnx/cpu_network.hpp"
#include "pipeline/libraries/onnx/cuda_network.hpp"

namespace fovea {

std::unique_ptr<LibraryRoutine> prepare_onnx(const std::any& settings, Device& device,
                                             const LaneBuffers& buffers) {
  const auto& run = std::any_cast<const NetworkRun&>(settings);
  if (device.native().cuda) return ort::prepare_cuda_network(run, device, buffers);
  return ort::prepare_cpu_network(run, device, buffers);
}

}  // namespace fovea
