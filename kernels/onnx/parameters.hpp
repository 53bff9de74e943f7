// The parameters of the onnx stage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/params.hpp"

namespace fovea::onnx {

// In the order of the parameter's choices.
enum class Activation : std::uint8_t { automatic, none, sigmoid, softmax };

constexpr double kDefaultScale = 1.0 / 255;
constexpr int kMaxTensorSide = 8192;
constexpr int kMaxClassRows = 32;
constexpr std::size_t kMaxLabels = 65536;

std::vector<ParamSpec> param_specs();

}  // namespace fovea::onnx
