// Starting kernels: one at a time, or a whole pass as a graph.
#pragma once

#include <memory>

#include "pipeline/backends/cuda/cuda_queue.hpp"
#include "pipeline/backends/gpu/gpu_device.hpp"

namespace fovea::cuda {

std::unique_ptr<GpuKernel> make_kernel(Function function);
std::unique_ptr<GpuBatch> make_graph_batch(std::shared_ptr<const ContextHold> context);

}  // namespace fovea::cuda
