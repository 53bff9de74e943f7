// A list of stages worked out for one kind of frame: every image, and every step that makes one,
// with format conversions put in and duplicate work taken out. It knows no device.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/derived_operation.hpp"
#include "pipeline/frame.hpp"

namespace fovea {

constexpr int kNoImage = -1;
constexpr int kSourceImage = 0;
// Each stage may bring one conversion, and the source may be a generator.
constexpr std::size_t kMaxSteps = 2 * kMaxStages + 1;

struct GraphImage {
  ImageSpec spec;
  Transform to_source;

  bool operator==(const GraphImage&) const = default;
};

// All that an operation was made from: equal keys mean that one can stand in for the other.
struct StepKey {
  std::string name;
  std::string type;
  ParamMap params;
  GraphImage input;
  std::vector<ImageSpec> operands;
  StageImages images;
  std::string space;
  std::shared_ptr<const Network> network;

  bool operator==(const StepKey&) const = default;
};

struct GraphStep {
  StepKey key;
  std::shared_ptr<Operation> operation;
  int input = kNoImage;  // Indexes into Graph::images.
  int output = kNoImage;

  // Of a fused step: the images inside its chain, and FusedOperation::applies.
  std::vector<int> skipped_images;
  bool applies = true;

  std::vector<int> operands;  // The images behind Operation::operands().

  // Its own tables in Graph::tables, which follow those of the steps before it.
  std::size_t first_table = 0;
  std::size_t table_count = 0;

  DerivedOperation* derived = nullptr;  // The operation again, if it is one. It reads no image.

  // If its tables have columns in a plane's units: the way from those to source pixels.
  std::optional<Transform> plane_to_source;

  bool reads(int image) const { return input == image || std::ranges::count(operands, image) > 0; }
  bool is_fused() const { return !skipped_images.empty(); }
};

struct Graph {
  std::vector<GraphImage> images;
  std::vector<GraphStep> steps;  // Each after those it reads, and a fused one after its chain.
  std::vector<OutputInfo> outputs;
  std::vector<int> output_images;  // The image behind each of `outputs`.
  TableSpecs tables;
};

// `stages` are resolved. With a generator, `source` is its output. Throws UsageError when a stage
// does not suit its input.
Graph build_graph(const ImageSpec& source, const std::vector<StageSpec>& stages,
                  const std::shared_ptr<Operation>& generator = nullptr);

}  // namespace fovea
