#include "daemon/streams/model_watch.hpp"

#include <exception>
#include <utility>

#include "base/error.hpp"
#include "daemon/config/model_files.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"

namespace fovea {
namespace {

constexpr std::chrono::milliseconds kModelSettleTime{100};

std::vector<FileVersion> model_versions(const std::filesystem::path& path, const Network& network) {
  // The second is where PyTorch puts weights, which a newer model may be the first to have.
  std::vector<FileVersion> versions{file_version(path), file_version(path.string() + ".data")};
  for (const std::string& name : weight_files(network)) {
    versions.push_back(file_version(path.parent_path() / name));
  }
  return versions;
}

ModelWatch::Contents read_model_contents(const std::filesystem::path& path) try {
  return {.sha256 = load_network(path)->sha256};
} catch (const std::exception& error) {
  return {.problem = message_of(error)};
}

}  // namespace

std::optional<ModelWatch::Contents> ModelWatch::poll(const StageSpec& stage) {
  const std::filesystem::path path = model_path(stage);
  Model& model = models_[path];
  const auto now = std::chrono::steady_clock::now();
  if (auto versions = model_versions(path, *stage.network); versions != model.versions) {
    model = {.versions = std::move(versions), .changed_at = now};
  } else if (!model.contents && now - model.changed_at >= kModelSettleTime) {
    model.contents = read_model_contents(path);
  }
  model.is_used = true;
  return model.contents;
}

void ModelWatch::forget_unused() {
  std::erase_if(models_, [](const auto& entry) { return !entry.second.is_used; });
  for (auto& [path, model] : models_) model.is_used = false;
}

}  // namespace fovea
