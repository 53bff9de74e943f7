// From a network's output tensors to the stage's image or tables.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/id_counter.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/onnx/network.hpp"
#include "kernels/onnx/preprocessor.hpp"

namespace fovea::onnx {

// What a decoder is bound to.
struct DecoderInput {
  const StageInput& stage;
  const Params& params;
  InputFormat format;
  Placement placement;
  // The network's, without dynamic sizes: all, or the one that the parameter `output` names.
  std::vector<TensorSpec> outputs;
  std::vector<std::string> labels;  // By class or keypoint. It may be empty.

  // From the input tensor's pixels to those of the stage's input.
  Transform tensor_to_frame() const {
    return Transform::from_resized(placement.width, placement.height, stage.spec.width,
                                   stage.spec.height) *
           Transform::scale_and_shift(1, 1, -placement.left, -placement.top);
  }
};

// The last part of the stage's operation, which owns it. The calls that it shares with Operation
// mean the same. Tensors come in the order of tensors(), and are aligned as AlignedBytes.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Those of the network's outputs that it reads.
  virtual std::vector<TensorSpec> tensors() const = 0;
  virtual std::optional<ImageSpec> output() const { return std::nullopt; }
  virtual Transform transform() const { return {}; }

  // The shared scratch begins with its own.
  virtual CpuScratch cpu_scratch() const { return {}; }
  virtual void run_cpu(const CpuRun& run, std::span<const std::byte* const> tensors) = 0;

  // Adds its buffers and passes, after those that are there.
  virtual void add_to_recipe(const GpuTarget& target, std::span<const BufferId> tensors,
                             GpuRecipe& recipe) = 0;
  virtual void run_gpu(GpuRun& run) = 0;
  virtual void collect_gpu(const GpuRun& /*run*/) {}

  virtual StateChange state_change() const { return StateChange::never; }
  virtual void save_state(std::vector<double>& /*state*/) const {}
  virtual void load_state(StateReader /*state*/) {}
  virtual void count_with(const IdCounter& /*counter*/) {}
};

// One choice of the parameter `decode`.
struct DecoderType {
  std::string name;
  // Optional.
  std::vector<TableSpec> (*tables)(const Params&, std::span<const std::string> labels) = nullptr;
  // Throws Error, with the shapes that it expects, if the outputs are not of its kind.
  std::unique_ptr<Decoder> (*make)(const DecoderInput&) = nullptr;
};

}  // namespace fovea::onnx
