#include "daemon/streams/user_code.hpp"

#include <algorithm>

#include "daemon/config/data_files.hpp"
#include "daemon/config/model_files.hpp"
#include "pipeline/device.hpp"
#include "pipeline/user_params.hpp"

namespace fovea {
namespace {

constexpr int kTrialSide = 64;

// The texts that say what a stage runs. A file stands for the code that was read from it.
ParamMap code_of(const StageSpec& stage) {
  const std::vector<ParamSpec>& fixed = find_stage_type(stage.type).params;
  ParamMap texts;
  std::string code_key;
  bool has_file = false;
  for (const auto& [name, value] : stage.params) {
    const auto* text = std::get_if<std::string>(&value);
    const auto spec = std::ranges::find(fixed, name, &ParamSpec::name);
    const TextKind kind = spec != fixed.end() ? spec->text_kind : TextKind::image_file;
    if (text == nullptr || text->empty() || kind == TextKind::plain) continue;
    texts[name] = value;
    has_file |= kind == TextKind::code_file;
    if (kind == TextKind::code) code_key = name;
  }
  if (has_file) texts.erase(code_key);
  return texts;
}

}  // namespace

bool keeps_known_code(StageSpec& stage, std::span<const StageSpec> running) {
  const StageType& type = find_stage_type(stage.type);
  if (type.runs_network()) return keeps_known_model(stage, running);
  if (!type.runs_user_code()) return keeps_known_data(stage, running);
  const auto same = std::ranges::find_if(running, [&](const StageSpec& other) {
    return other.type == stage.type && code_of(other) == code_of(stage);
  });
  if (same == running.end()) return false;
  for (const ParamSpec& param : type.params) {
    if (param.text_kind != TextKind::code) continue;
    const ParamValue& known = same->params.at(param.name);
    if (stage.params.try_emplace(param.name, known).first->second != known) return false;
  }
  stage.images = same->images;
  return true;
}

void follow_saved_files(std::vector<StageSpec>& stages, std::span<const StageSpec> running) try {
  std::vector<StageSpec> followed = stages;
  for (StageSpec& stage : followed) {
    if (named_data_file(stage) != nullptr) keeps_known_data(stage, running);
    if (stage.network) keeps_known_model(stage, running);
    if (!find_stage_type(stage.type).runs_user_code()) continue;
    const auto same = std::ranges::find_if(running, [&](const StageSpec& other) {
      return other.type == stage.type && code_of(other) == code_of(stage);
    });
    if (same == running.end()) continue;
    const StageSpec before = stage;
    stage.params["code"] = same->params.at("code");
    stage.images = same->images;
    follow_declarations(stage, before);
  }
  if (followed != stages) stages = resolve_stages(std::move(followed));
} catch (const UsageError&) {
  // Only the values that clients have set suit the new code, so the old stands for these.
}

void compile_user_code(std::span<const StageSpec> stages, Device& device) {
  const ImageSpec frame{PixelFormat::gray8, kTrialSide, kTrialSide};
  std::vector<std::string> names{std::string(kSourceName)};
  for (const StageSpec& stage : stages) {
    if (const StageType& type = find_stage_type(stage.type); type.runs_user_code()) {
      const Params params = type.bind(stage.params);
      StageInput input{frame, stage.name};
      input.operands.assign(type.operands(frame, params, names).size(), frame);
      for (const auto& image : stage.images) {
        input.images[image.first] = std::make_shared<Image>(frame);
      }
      const std::shared_ptr<Operation> operation = type.make(input, params);
      device
          .make_routine(operation, ImageLayout::padded(frame),
                        ImageLayout::padded(operation->output().value()))
          ->prepare(1);
    }
    names.push_back(stage.name);
  }
}

}  // namespace fovea
