// How libraries get at a device's queue and memory. A library is a folder NAME that defines
// prepare_NAME(), with the signature of PrepareLibrary, and a line in libraries.txt.
#pragma once

#include <any>
#include <memory>
#include <vector>

#include "kernels/core/library_call.hpp"
#include "pipeline/device.hpp"

namespace fovea {

// The buffers that a call names, by lane. They stay where they are.
using LaneBuffers = std::vector<std::vector<Buffer>>;

// One LibraryCall made ready for one routine. One thread uses it at a time.
class LibraryRoutine {
 public:
  virtual ~LibraryRoutine() = default;
  // Whether its first enqueue() may still compile or load code.
  virtual bool needs_warm_up() const { return false; }
  // Calls on different lanes may overlap on the device.
  virtual void enqueue(int lane, Queue& queue) = 0;
};

// It runs while a plan is built, so it may load, compile and allocate. Only a library knows how
// much memory it needs, so it asks the device's budgets itself. It throws Error.
using PrepareLibrary = std::unique_ptr<LibraryRoutine> (*)(const std::any& settings, Device& device,
                                                           const LaneBuffers& buffers);

std::unique_ptr<LibraryRoutine> prepare_library_call(const LibraryCall& call, Device& device,
                                                     const LaneBuffers& buffers);

}  // namespace fovea
