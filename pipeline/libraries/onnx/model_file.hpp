// Reads a model's files, so that ONNX Runtime itself never opens any.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace fovea::ort {

// With its weights. Protobuf can parse little more.
constexpr std::uint64_t kMaxModelBytes = 2'000'000'000;

struct ModelFile {
  // The file as it is, except that tensors with external data now hold that data themselves.
  std::string bytes;
  std::vector<std::string> weight_files;  // As the model names them.
};

// Throws Error, with a reason that does not repeat `path`.
ModelFile read_model_file(const std::filesystem::path& path);

}  // namespace fovea::ort
