#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "kernels/onnx/box_finder.hpp"

namespace fovea::onnx::boxes {
namespace {

// As in box_kernels.cl.
constexpr std::array kColumnThreads{32, 8};
constexpr int kBatch = 256;
struct BoxSummary {
  int boxes = 0;
  int truncated = 0;
};

}  // namespace

GpuBoxFinder::GpuBoxFinder(BufferId tensor, const BoxFormat& format, const BoxLimits& limits,
                           GpuRecipe& recipe)
    : summary_(recipe.add_mapped(sizeof(BoxSummary))),
      rows_(recipe.add_mapped(limits.max_boxes * sizeof(Box))) {
  const std::size_t batches = divide_up(std::min(format.candidates, MAX_CANDIDATES), kBatch);
  const std::size_t list_size = format.candidates + kBatch;
  const BufferId count = recipe.add_scratch(sizeof(int));
  const BufferId listed = recipe.add_scratch(list_size * sizeof(Box));
  const BufferId keys = recipe.add_scratch(list_size * sizeof(uint64));
  const BufferId sorted = recipe.add_scratch(batches * kBatch * sizeof(Box));
  const BufferId kept = recipe.add_scratch(limits.max_boxes * sizeof(Box));

  const GpuProgram program{{"onnx/numbers.cl", "onnx/boxes.cl", "onnx/box_kernels.cl"}};
  const std::array groups{divide_up(format.candidates, kColumnThreads[0]), 1, 1};
  std::vector<GpuLaunch>& pass = recipe.passes.back();
  pass.push_back({program,
                  "list_candidates",
                  groups,
                  kColumnThreads,
                  {tensor, format, limits.score_min, count, listed, keys}});
  pass.push_back(
      {program, "sort_candidates", groups, kColumnThreads, {count, listed, keys, sorted}});
  pass.push_back({program,
                  "suppress_duplicates",
                  {1, 1, 1},
                  {kBatch, 1},
                  {count, sorted, limits, kept, rows_, summary_}});
}

FoundBoxes GpuBoxFinder::collect(const GpuRun& run) const {
  const BoxSummary summary = run.host_copy<BoxSummary>(summary_)[0];
  return {run.fetch<Box>(rows_, summary.boxes), summary.truncated != 0};
}

}  // namespace fovea::onnx::boxes
