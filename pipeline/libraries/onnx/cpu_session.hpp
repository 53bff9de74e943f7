#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "kernels/onnx/network.hpp"
#include "pipeline/libraries/onnx/ort_api.hpp"

namespace fovea {
class MemoryBudget;
}  // namespace fovea

namespace fovea::ort {

class HostArena;

// A network on the CPU provider, with its memory counted against a budget. Thread-safe.
class CpuSession {
 public:
  enum class Use : std::uint8_t { inspection, frames };  // The first opens sooner.

  CpuSession(const Network& network, MemoryBudget& budget, Use use);

  Session* get() const { return session_.get(); }

  void run(const IoBinding& tensors, HostArena& arena) const;
  // For outputs whose shapes are not known yet.
  std::vector<Handle<Value>> run(const TensorSpec& input, void* elements,
                                 const std::vector<TensorSpec>& outputs, HostArena& arena) const;

 private:
  Handle<Session> session_;
};

// For a daemon that is stopping. If this lives longer than `timeout`, all runs of a CpuSession fail
// from then on, each as soon as its present operator has finished.
class RunDeadline {
 public:
  explicit RunDeadline(std::chrono::milliseconds timeout);

 private:
  std::jthread timer_;
};

}  // namespace fovea::ort
