#include "pipeline/libraries/onnx/probabilities.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "kernels/core/random.hpp"
#include "kernels/onnx/maps.hpp"
#include "pipeline/libraries/onnx/cpu_session.hpp"
#include "pipeline/libraries/onnx/host_arena.hpp"
#include "pipeline/libraries/onnx/model_fields.hpp"
#include "pipeline/memory_budget.hpp"

namespace fovea::ort {
namespace {

// Calls visit(contents) for each field of that number.
template <typename Visit>
void for_each_field(std::string_view message, std::uint32_t number, const Visit& visit) {
  while (!message.empty()) {
    const Field field = take_field_of(message);
    if (field.number == number) visit(field.contents);
  }
}

std::string_view first_field(std::string_view message, std::uint32_t number) {
  while (!message.empty()) {
    const Field field = take_field_of(message);
    if (field.number == number) return field.contents;
  }
  return {};
}

// Whether the operator only moves, converts, picks or averages the values of its first input.
bool keeps_probabilities(std::string_view name) {
  constexpr std::array kOperators{
      "Identity",   "Cast",      "Dropout",           "Reshape",        "Flatten",
      "Squeeze",    "Unsqueeze", "Transpose",         "Slice",          "Gather",
      "Resize",     "Upsample",  "GlobalAveragePool", "GlobalMaxPool",  "AveragePool",
      "ReduceMean", "ReduceMax", "DequantizeLinear",  "QuantizeLinear", "MaxPool"};
  return std::ranges::count(kOperators, name) > 0;
}

bool is_linear_layer(std::string_view name) {
  return name == "Gemm" || name == "MatMul" || name == "Conv";
}

// Each element is one of a few values from 0 to 4, or a level.
std::vector<std::byte> noise_for(const TensorSpec& input, int trial) {
  constexpr int kValues = 16;
  constexpr int kFloat16Eighth = 0x3000;
  constexpr int kFloat16Step = 0x0140;
  Random dice(trial);
  std::vector<std::byte> noise(input.bytes());
  for (std::size_t offset = 0; offset < noise.size(); offset += input.element_bytes()) {
    const auto value = static_cast<int>(dice.below(kValues >> trial));
    const auto store = [&](auto element) { std::memcpy(&noise[offset], &element, sizeof element); };
    if (input.type == TensorType::float32) {
      store(static_cast<float>(value + 1) / 4);
    } else if (input.type == TensorType::float16) {
      store(static_cast<std::uint16_t>(kFloat16Eighth + kFloat16Step * value));
    } else {
      store(static_cast<std::uint8_t>(kValues * value));
    }
  }
  return noise;
}

bool sums_to_one(const TensorSpec& list, Value& value) {
  void* elements = nullptr;
  check(api().tensor_data(&value, &elements));
  double sum = 0;
  for (int index = 0; index < list.elements(); ++index) {
    const float score = onnx::maps::map_element(static_cast<const std::uint8_t*>(elements),
                                                static_cast<int>(list.type), index);
    if (score < 0) return false;
    sum += score;
  }
  return std::abs(sum - 1) < (list.type == TensorType::float16 ? 1e-2 : 1e-3);
}

}  // namespace

void mark_final_activations(std::string_view model, std::vector<TensorSpec>& outputs) {
  constexpr std::uint32_t kGraph = 7;
  constexpr std::uint32_t kNode = 1;
  constexpr std::uint32_t kInput = 1;
  constexpr std::uint32_t kOutput = 2;
  constexpr std::uint32_t kOperator = 4;
  // A graph lists each node after those that it reads.
  std::map<std::string_view, Scores> values;
  for_each_field(first_field(model, kGraph), kNode, [&](std::string_view node) {
    const std::string_view name = first_field(node, kOperator);
    Scores& scores = values[first_field(node, kOutput)];
    if (name == "Softmax") scores = Scores::softmax;
    if (name == "Sigmoid") scores = Scores::sigmoid;
    const Scores input = values[first_field(node, kInput)];
    if (keeps_probabilities(name)) scores = input;
    // A linear layer on probabilities may only merge classes.
    if (is_linear_layer(name) && input != Scores::softmax) scores = Scores::logits;
    if ((name == "Add" || name == "Relu") && input == Scores::logits) scores = Scores::logits;
    if (name == "LogSoftmax") scores = Scores::logits;
  });
  for (TensorSpec& output : outputs) output.scores = values[output.name];
}

void mark_distributions(const Network& network, const TensorSpec& input,
                        const std::shared_ptr<MemoryBudget>& budget,
                        std::vector<TensorSpec>& outputs) try {
  constexpr int kTrials = 2;
  std::vector<TensorSpec> lists;
  for (TensorSpec output : outputs) {
    // Of a batch, the first row.
    if (output.shape.size() > 1 && output.shape[0] == input.shape[0]) output.shape[0] = 1;
    if (onnx::maps::is_list_of_scores(output) && output.type != TensorType::uint8 &&
        output.elements() > 1 && output.scores == Scores::unknown) {
      lists.push_back(std::move(output));
    }
  }
  if (lists.empty()) return;

  const auto reservation = reserve_for_network(*budget, input.bytes());
  const CpuSession session(network, *budget, CpuSession::Use::inspection);
  for (int trial = 0; trial < kTrials && !lists.empty(); ++trial) {
    const auto arena = std::make_shared<HostArena>(budget);
    const auto values = session.run(input, noise_for(input, trial).data(), lists, *arena);
    std::vector<TensorSpec> kept;
    for (std::size_t index = 0; index < lists.size(); ++index) {
      if (sums_to_one(lists[index], *values[index])) kept.push_back(lists[index]);
    }
    lists = std::move(kept);
  }
  for (const TensorSpec& list : lists) {
    std::ranges::find(outputs, list.name, &TensorSpec::name)->scores = Scores::softmax;
  }
} catch (const BudgetError&) {
  throw;
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): it may still work on real frames.
}

}  // namespace fovea::ort
