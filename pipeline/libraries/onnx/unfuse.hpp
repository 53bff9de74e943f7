#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fovea::ort {

// A model that was saved after optimising it for the CPU has FusedConv nodes, most of which the
// CUDA provider takes and then fails on. This turns each back into a Conv and its activation.
// None if the model has no such node.
std::optional<std::string> unfuse_convolutions(std::string_view model);

}  // namespace fovea::ort
