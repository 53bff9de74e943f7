// A user's neural network, as the stage sees it. pipeline/libraries/onnx loads and runs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace fovea {

// Only the first three are for inputs.
enum class TensorType : std::uint8_t { float32, float16, uint8, boolean, int32, int64, other };
// Whether a network has itself turned an output into probabilities, and how. `logits` come straight
// from a linear layer.
enum class Scores : std::uint8_t { unknown, logits, sigmoid, softmax };

// A tensor's elements lie back to back, with the last dimension running fastest.
struct TensorSpec {
  static constexpr std::int64_t kDynamic = -1;

  std::string name;
  TensorType type = TensorType::float32;
  std::vector<std::int64_t> shape;
  std::string type_name;            // As ONNX calls it, for messages.
  Scores scores = Scores::unknown;  // Only from Network::outputs_for().

  bool holds_probabilities() const {
    return scores == Scores::sigmoid || scores == Scores::softmax;
  }
  std::size_t element_bytes() const {
    if (type == TensorType::int64) return 8;
    if (type == TensorType::float32 || type == TensorType::int32) return 4;
    return type == TensorType::float16 ? 2 : 1;
  }
  // These two need a shape without dynamic sizes.
  std::int64_t elements() const {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  }
  std::size_t bytes() const { return elements() * element_bytes(); }
};

// What a model file held when it was read. It never changes, so any thread may use it.
class Network {
 public:
  virtual ~Network() = default;

  // The outputs' real shapes for an input without dynamic sizes. It may run the network once, and
  // throws Error if the network does not take that input.
  virtual std::vector<TensorSpec> outputs_for(const TensorSpec& input) const = 0;

  std::string sha256;  // In hexadecimal; it covers weights in other files too.
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::map<std::string, std::string, std::less<>> metadata;
};

// The settings of the library "onnx". Its buffers hold the input, and then each of these outputs.
struct NetworkRun {
  std::shared_ptr<const Network> network;
  TensorSpec input;
  std::vector<TensorSpec> outputs;  // Some of those from outputs_for().
};

}  // namespace fovea
