#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "pipeline/backends/cuda/cuda_queue.hpp"
#include "pipeline/libraries/onnx/cuda_graph.hpp"
#include "pipeline/libraries/onnx/cuda_memory.hpp"
#include "pipeline/libraries/onnx/session.hpp"

namespace fovea::ort {

// The tensors of one run, in device buffers: the input, and then the outputs.
struct BoundTensors {
  std::vector<Buffer> buffers;
  std::vector<std::string> names;
  std::vector<const char*> name_pointers;
  std::vector<Handle<Value>> owners;
  std::vector<Value*> values;
};

// A network's weights on a GPU, for inputs of one shape. All streams that run it share one, and
// lock mutex() while they use it.
class CudaSession {
 public:
  // Throws Error, which says what to install, if there is no CUDA provider.
  static std::shared_ptr<CudaSession> get(const NetworkRun& run, Device& device);

  CudaSession(const NetworkRun& run, Device& device);
  ~CudaSession();

  std::mutex& mutex() { return mutex_; }
  cuda::CudaQueue& queue() { return *queue_; }

  BoundTensors bind(const NetworkRun& run, const std::vector<Buffer>& buffers) const;
  // Runs the network on queue(), and waits for it.
  void run(BoundTensors& tensors) { run_with(*waiting_, tensors); }
  // Throws NotCapturable if the network needs the host as it runs.
  std::unique_ptr<NetworkGraph> capture(BoundTensors& tensors);
  // Launches the graph on queue() and waits for it.
  void try_graph(const NetworkGraph& graph);
  // The shortest such run so far; other work on the GPU makes a run look longer than it is.
  Clock::duration run_time() const { return run_time_; }

 private:
  void recover(BoundTensors& tensors);
  void run_with(const RunOptions& options, BoundTensors& tensors);

  Device& device_;
  std::mutex mutex_;
  std::shared_ptr<Env> environment_;
  std::unique_ptr<cuda::CudaQueue> queue_;
  MemoryBudget::Reservation library_memory_;
  SessionMemory memory_;
  Handle<RunOptions> waiting_;
  Handle<RunOptions> not_waiting_;
  Handle<Session> session_;
  Clock::duration run_time_ = Clock::duration::max();
};

}  // namespace fovea::ort
