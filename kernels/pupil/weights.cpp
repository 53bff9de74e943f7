#include "kernels/pupil/weights.hpp"

#include <cstring>
#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "kernels/core/image.hpp"
#include "kernels/pupil/networks.hpp"

namespace fovea {

std::optional<std::string_view> embedded_weights(std::string_view name);

namespace pupil {
namespace {

// Each of these removes what it returns from the front of `bytes`.
template <typename T>
std::vector<T> take(std::string_view& bytes, int count) {
  const std::size_t size = count * sizeof(T);
  if (count <= 0 || size > bytes.size()) throw Error("pupil: this build's weights.bin is damaged");
  std::vector<T> values(count);
  std::memcpy(values.data(), bytes.data(), size);
  bytes.remove_prefix(size);
  return values;
}

std::vector<Layer> take_network(std::string_view& bytes) {
  std::vector<Layer> layers(take<std::int32_t>(bytes, 1)[0]);
  for (Layer& layer : layers) {
    for (int* member : {&layer.inputs, &layer.outputs, &layer.kernel, &layer.stride,
                        &layer.dilation, &layer.padding})
      *member = take<std::int32_t>(bytes, 1)[0];
    layer.biases = take<std::int32_t>(bytes, layer.outputs);
    layer.multipliers = take<std::int32_t>(bytes, layer.outputs);
    layer.weights =
        take<std::int8_t>(bytes, layer.outputs * layer.kernel * layer.kernel * layer.inputs);
  }
  return layers;
}

Weights parse_weights(std::string_view bytes) {
  return {.detector = take_network(bytes), .refiner = take_network(bytes)};
}

}  // namespace

std::int32_t Layer::limit(int output) const {
  return divide_up(MAX_ACTIVATION << ACTIVATION_SHIFT, multipliers[output]);
}

const Weights& trained_weights() {
  static const Weights weights = parse_weights(embedded_weights("pupil/weights.bin").value());
  return weights;
}

}  // namespace pupil
}  // namespace fovea
