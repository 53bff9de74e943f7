#include "daemon/config/model_files.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "base/error.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"

namespace fovea {

std::filesystem::path model_path(const StageSpec& stage) {
  const auto given = stage.params.find(kModelParam);
  if (given == stage.params.end() || !find_stage_type(stage.type).runs_network()) return {};
  const auto* path = std::get_if<std::string>(&given->second);
  return path != nullptr ? *path : "";
}

void load_model(StageSpec& stage) {
  const std::filesystem::path path = model_path(stage);
  std::shared_ptr<const Network> network;
  try {
    if (path.empty()) throw Error("give the path of an .onnx file as '{}'", kModelParam);
    network = load_network(path);
  } catch (const Error& error) {
    throw SettingError(kModelParam, fmt::format("{}: {}", stage.type, error.what()));
  }
  set_network(stage, std::move(network));
}

void set_network(StageSpec& stage, std::shared_ptr<const Network> network) {
  find_stage_type(stage.type).read_network(*network, stage.params);
  stage.network = std::move(network);
}

bool keeps_known_model(StageSpec& stage, std::span<const StageSpec> running) {
  const auto same = std::ranges::find_if(running, [&](const StageSpec& other) {
    return other.network && model_path(other) == model_path(stage);
  });
  if (same == running.end()) return false;
  if (stage != *same) set_network(stage, same->network);
  return true;
}

}  // namespace fovea
