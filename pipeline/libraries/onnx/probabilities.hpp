// Tells from a model alone whether an output holds probabilities, so that no frame can change that.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "kernels/onnx/network.hpp"

namespace fovea {
class MemoryBudget;
}  // namespace fovea

namespace fovea::ort {

// Sets `scores` of each output that comes from a Softmax, a Sigmoid or a linear layer in the
// encoded model.
void mark_final_activations(std::string_view model, std::vector<TensorSpec>& outputs);

// The same for a list of scores that is normalised in any other way. If there is such a list, it
// runs the network on noise. The tensors have no dynamic sizes.
void mark_distributions(const Network& network, const TensorSpec& input,
                        const std::shared_ptr<MemoryBudget>& budget,
                        std::vector<TensorSpec>& outputs);

}  // namespace fovea::ort
