#pragma once

#include <functional>
#include <memory>
#include <shared_mutex>

#include "base/error.hpp"
#include "pipeline/backends/cuda/cuda_queue.hpp"
#include "pipeline/libraries/onnx/cuda_memory.hpp"

namespace fovea::ort {

// The message says why.
class NotCapturable : public Error {
 public:
  using Error::Error;
};

// Waiting for the whole device, as opening and closing a session do, is an error during a capture
// on any thread. This keeps captures off for as long as it is held.
std::shared_lock<std::shared_mutex> hold_off_captures();

// One run of a network as a CUDA graph, which needs nothing from the host and has activations of
// its own. ONNX Runtime's own graphs would not do: they share their activations, so frames could
// not overlap, and while it captures one, other threads' allocations fail.
class NetworkGraph {
 public:
  // Captures what `run` enqueues on `queue`, with the memory that it takes from `session`. Throws
  // NotCapturable if that depends on the host.
  NetworkGraph(Device& device, cuda::CudaQueue& queue, SessionMemory& session,
               const std::function<void()>& run);

  // On any queue of the device.
  void launch(Queue& queue) const;

 private:
  GraphMemory memory_;
  std::shared_ptr<const void> driver_memory_;  // For what the graph allocates as it runs.
  std::shared_ptr<cuda::ExecutableTag> executable_;
};

}  // namespace fovea::ort
