#pragma once

#include <functional>

#include "pipeline/device.hpp"

namespace fovea::bench {

// Records what `work` enqueues on a CUDA queue. The result enqueues it all again, in one call.
std::function<void()> capture_cuda_graph(Queue& queue, const std::function<void()>& work);

}  // namespace fovea::bench
