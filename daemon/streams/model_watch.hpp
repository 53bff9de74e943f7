#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/config/stage_files.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {

// Tells what the files of models hold. A model is too large to read at every poll, so it is read
// once after each change, when its files have stood still. One thread uses it.
class ModelWatch {
 public:
  struct Contents {
    std::string sha256;
    std::string problem;  // Instead, if it cannot be loaded.
  };

  // Of a stage that has its network. None while the files are changing.
  std::optional<Contents> poll(const StageSpec& stage);
  // Forgets the models that nobody has polled since the last call.
  void forget_unused();

 private:
  struct Model {
    std::vector<FileVersion> versions;
    std::chrono::steady_clock::time_point changed_at;
    std::optional<Contents> contents;
    bool is_used = false;
  };

  std::map<std::filesystem::path, Model> models_;
};

}  // namespace fovea
