#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/onnx/network.hpp"

namespace fovea {

// Reads an ONNX file, and any weights that it keeps in other files of its folder. While somebody
// holds a network, files with the same contents give that same object. Thread-safe. Throws
// UsageError for a file that cannot be used, and Error if ONNX Runtime is missing.
std::shared_ptr<const Network> load_network(const std::filesystem::path& path);

// The model of a network from load_network(), with all weights inside it.
std::string_view model_bytes(const Network& network);
// An estimate of what a session keeps in memory for them.
std::size_t loaded_weight_bytes(const Network& network);
// The other files that it was read from, relative to the model's folder.
std::vector<std::string> weight_files(const Network& network);

// One line: its version and providers, or why it cannot be used and what to install.
std::string describe_onnx_runtime();

}  // namespace fovea
