#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "pipeline/libraries/onnx/ort_api.hpp"
#include "pipeline/libraries/onnx/work_area.hpp"

namespace fovea::ort {

// The memory that a captured run keeps for itself, so that it may overlap with any other.
struct GraphMemory {
  explicit GraphMemory(Device& device);

  WorkArea activations;
  WorkArea constants;  // What is uploaded. Its parts are never used a second time.
};

// Where one session on CUDA takes its device memory and its pinned memory from. It outlives the
// session, which needs "session.use_env_allocators". One thread uses it at a time.
class SessionMemory {
 public:
  SessionMemory(Device& device, Env& environment);

  const MemoryInfo& on_device() const { return on_device_; }
  const WorkArea& pinned() const { return pinned_; }

  // Serves what ONNX Runtime allocates on this thread during `work`. If that throws because a block
  // was refused, this throws the refusal instead.
  void serve(const std::function<void()>& work);
  // While the result is held, device memory comes from `graph`, and pinned memory is not freed.
  [[nodiscard]] std::shared_ptr<void> divert_to(GraphMemory& graph);

 private:
  struct Hook;

  static const MemoryInfo& register_hooks(Env& environment, int device);
  std::uintptr_t allocate(Place place, std::size_t bytes);
  void free(Place place, std::uintptr_t address);

  const MemoryInfo& on_device_;
  WorkArea device_;  // The weights, and the activations of runs that are not captured.
  WorkArea pinned_;
  std::exception_ptr refusal_;

  // While it is diverted.
  GraphMemory* graph_ = nullptr;
  std::set<std::size_t> pinned_sizes_;
  std::vector<std::uintptr_t> pinned_to_free_;
};

}  // namespace fovea::ort
