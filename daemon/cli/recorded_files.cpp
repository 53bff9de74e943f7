#include "daemon/cli/recorded_files.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "base/error.hpp"
#include "daemon/config/model_files.hpp"
#include "daemon/config/stage_files.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

// A recording may come from anyone, and a kernel can do whatever its user can. So one runs only if
// it is in a file of this machine as well, or the user has said so. A formula is harmless.
void load_recorded_code(StageSpec& stage, bool allow_code) {
  const StageSpec recorded = stage;
  const std::vector<ParamSpec>& params = find_stage_type(stage.type).params;
  const auto file = std::ranges::find(params, TextKind::code_file, &ParamSpec::text_kind);
  if (file == params.end()) return load_stage_files(stage, {});
  if (allow_code) return;
  try {
    load_stage_files(stage, {});
    if (stage == recorded && !file_params(stage).empty()) return;
  } catch (const SettingError&) {
    // The file is gone, which the message below covers.
  }
  throw UsageError(
      "the recording holds code for its stage '{}' that is not in this machine's file; if you "
      "trust whoever made it, add --allow-code",
      stage.name);
}

// Null, with the reason in `fault`, unless the file holds that very model.
std::shared_ptr<const Network> network_with_hash(const fs::path& path, const std::string& hash,
                                                 std::string& fault) {
  if (std::error_code error; !fs::is_regular_file(path, error)) {
    fault = "that file is gone";
    return nullptr;
  }
  try {
    auto network = load_network(path);
    if (network->sha256 == hash) return network;
    fault = fmt::format("that file now holds another model, with the SHA-256 {}", network->sha256);
  } catch (const UsageError& error) {
    fault = error.what();
  }
  return nullptr;
}

// The same rule holds for a model, but a recording has only its hash. One that lies beside the
// recording has come with it, so it needs the user's word.
std::shared_ptr<const Network> recorded_network(const StageSpec& stage, const RecordingTrust& trust,
                                                std::span<const StageSpec> before) {
  const auto& hash = std::get<std::string>(stage.params.at(kModelHashParam));
  for (const StageSpec& other : before) {
    if (other.network && other.network->sha256 == hash) return other.network;
  }
  const fs::path path = model_path(stage);
  std::string fault = "that is not an absolute path";
  auto network = path.is_absolute() ? network_with_hash(path, hash, fault) : nullptr;
  const fs::path folder = fs::is_directory(trust.path) ? trust.path : trust.path.parent_path();
  const fs::path beside = fs::absolute(folder / path.filename());
  if (std::string unused; !network && trust.allow_code) {
    network = network_with_hash(beside, hash, unused);
  }
  if (network) return network;
  throw UsageError(
      "the recording's stage '{}' ran the model '{}', with the SHA-256 {}, and {}. Put the "
      "recorded model there, or beside the recording and add --allow-code; --stage runs another "
      "model",
      stage.name, path.string(), hash, fault);
}

}  // namespace

void load_recorded_files(StageSpec& stage, const RecordingTrust& trust,
                         std::span<const StageSpec> before) {
  const StageType& type = find_stage_type(stage.type);
  if (type.runs_network()) stage.network = recorded_network(stage, trust, before);
  if (type.runs_user_code()) load_recorded_code(stage, trust.allow_code);
}

}  // namespace fovea
