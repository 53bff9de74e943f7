#include "base/error.hpp"
#include "pipeline/libraries/library.hpp"
#include "pipeline/libraries/onnx/cpu_network.hpp"

namespace fovea {

std::unique_ptr<LibraryRoutine> prepare_onnx(const std::any& settings, Device& device,
                                             const LaneBuffers& buffers) {
  const auto& run = std::any_cast<const NetworkRun&>(settings);
  if (device.native().cuda) throw Error("networks do not run on CUDA yet");
  return ort::prepare_cpu_network(run, device, buffers);
}

}  // namespace fovea
