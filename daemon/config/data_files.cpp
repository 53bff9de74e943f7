#include "daemon/config/data_files.hpp"

#include <algorithm>
#include <string>
#include <variant>

#include "daemon/config/model_files.hpp"

namespace fovea {
namespace {

const ParamSpec* named_file(const StageSpec& stage, TextKind kind) {
  for (const ParamSpec& param : find_stage_type(stage.type).params) {
    const auto given = stage.params.find(param.name);
    if (param.text_kind != kind || given == stage.params.end()) continue;
    const auto* path = std::get_if<std::string>(&given->second);
    if (path != nullptr && !path->empty()) return &param;
  }
  return nullptr;
}

void drop_reading(StageSpec& stage, const StageSpec& before) {
  const ParamMap read = params_from_files(before);
  if (!std::ranges::includes(stage.params, read)) return;
  for (const auto& entry : read) stage.params.erase(entry.first);
}

}  // namespace

const ParamSpec* named_data_file(const StageSpec& stage) {
  return named_file(stage, TextKind::data_file);
}

void read_data_file(std::string_view contents, StageSpec& stage) {
  const StageType& type = find_stage_type(stage.type);
  ParamMap read;
  type.read_data_file(contents, read);
  const Params checked(type.name, type.params, read);
  for (const auto& entry : read) stage.params[entry.first] = checked.values().at(entry.first);
}

ParamMap params_from_files(const StageSpec& stage) {
  const ParamSpec* data_file = named_data_file(stage);
  const bool has_code_file = named_file(stage, TextKind::code_file) != nullptr;
  ParamMap read;
  for (bool is_after_file = false; const ParamSpec& param : find_stage_type(stage.type).params) {
    const bool is_from_model =
        stage.network && std::ranges::count(kParamsFromModel, param.name) > 0;
    const bool is_read =
        is_after_file || is_from_model || (has_code_file && param.text_kind == TextKind::code);
    const auto value = stage.params.find(param.name);
    if (is_read && value != stage.params.end()) read.insert(*value);
    is_after_file |= &param == data_file;
  }
  return read;
}

bool keeps_known_data(StageSpec& stage, std::span<const StageSpec> running) {
  const ParamSpec* file = named_data_file(stage);
  for (const StageSpec& other : running) {
    if (other.type != stage.type || named_data_file(other) == nullptr) continue;
    if (file == nullptr) {
      if (other.name == stage.name) drop_reading(stage, other);
    } else if (other.params.at(file->name) == stage.params.at(file->name)) {
      for (const auto& [name, value] : params_from_files(other)) stage.params[name] = value;
      return true;
    }
  }
  return file == nullptr;
}

}  // namespace fovea
