// From a detector's output in one format to the boxes that non-maximum suppression keeps.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/core/gpu_recipe.hpp"
#include "kernels/onnx/box_format.hpp"

namespace fovea::onnx::boxes {

struct FoundBoxes {
  std::span<const Box> boxes;  // The best first.
  bool truncated = false;
};

// `scratch` has room for all the format's candidates, and holds the result.
FoundBoxes find_boxes(const std::byte* tensor, const BoxFormat& format, const BoxLimits& limits,
                      Box* scratch);

// The same on a GPU. A decoder owns it.
class GpuBoxFinder {
 public:
  // Adds its buffers to the recipe, and its launches to the last pass.
  GpuBoxFinder(BufferId tensor, const BoxFormat& format, const BoxLimits& limits,
               GpuRecipe& recipe);

  // After that pass has been enqueued.
  void download(GpuRun& run) const { run.download(summary_); }
  FoundBoxes collect(const GpuRun& run) const;

 private:
  BufferId summary_;
  BufferId rows_;
};

}  // namespace fovea::onnx::boxes
