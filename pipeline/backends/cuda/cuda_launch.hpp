// Starting kernels: one at a time, a whole pass as a graph, or after another queue's.
#pragma once

#include <memory>

#include "pipeline/backends/cuda/cuda_queue.hpp"
#include "pipeline/backends/gpu/gpu_device.hpp"

namespace fovea::cuda {

std::unique_ptr<GpuKernel> make_kernel(Function function);
std::unique_ptr<GpuBatch> make_graph_batch(std::shared_ptr<const ContextHold> context);
std::unique_ptr<GpuFence> make_event_fence(const std::shared_ptr<const ContextHold>& context);

}  // namespace fovea::cuda
