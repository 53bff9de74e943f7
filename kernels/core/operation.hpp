#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/core/cpu_run.hpp"
#include "kernels/core/geometry.hpp"
#include "kernels/core/gpu_recipe.hpp"
#include "kernels/core/image.hpp"
#include "kernels/core/tracker_state.hpp"

namespace fovea {

// A stage bound to its parameters and its input's format and size. One with no input is a
// generator. A plan owns it, and keeps it while those stay the same, so it may carry state from
// frame to frame. Only the stream's thread runs it, in frame order, on one back end.
class Operation {
 public:
  virtual ~Operation() = default;

  // The image it makes; none when it passes its input on.
  virtual std::optional<ImageSpec> output() const = 0;
  // From the output's pixels to the input's.
  virtual Transform transform() const { return {}; }
  // Only of a generator. A stage's tables are declared by its StageType.
  virtual std::vector<TableSpec> source_tables() const { return {}; }
  // If so, it is run with the complete tables of the steps before it.
  virtual bool reads_tables() const { return false; }

  // One that runs a user's code reads these images instead of its input, and has no CPU code.
  virtual std::span<const ImageSpec> operands() const { return {}; }
  virtual bool needs_compiler() const { return false; }

  // For one that remembers earlier frames. save_state() appends to an empty list. What it keeps
  // in a GpuBuffer that is_memory() is saved and loaded for it.
  virtual StateChange state_change() const { return StateChange::never; }
  virtual void save_state(std::vector<double>& /*state*/) const {}
  virtual void load_state(StateReader /*state*/) {}
  // Before any frame: it replaces `older`, of the same stage, type and input, whose parameters have
  // changed. That may still be running, so the two can share state, but neither touches it here.
  virtual void inherit(const Operation& /*older*/) {}

  virtual CpuScratch cpu_scratch() const { return {}; }
  virtual std::vector<CpuLibraryCall> cpu_library_calls() const { return {}; }
  virtual void run_cpu(const CpuRun& run) = 0;

  // Called once, before any frame.
  virtual GpuRecipe gpu_recipe(const GpuTarget& target) = 0;
  virtual void run_gpu(GpuRun& run) { run.enqueue(0); }
  // Called when the device has finished the frame, to turn downloads into rows. Later frames
  // may already have been through run_gpu(), unless this is a generator.
  virtual void collect_gpu(const GpuRun& /*run*/) {}
};

}  // namespace fovea
