#include "daemon/config/stage_list.hpp"

#include <optional>

#include "daemon/config/data_files.hpp"
#include "daemon/config/stage_text.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {
namespace {

std::optional<TomlNode> as_table(const TomlNode& element, Problems& problems) {
  if (element.kind == TomlNode::Kind::table) return element;
  std::optional<TomlNode> table;
  problems.passes(element.line, [&] {
    if (element.text() == nullptr) {
      throw UsageError(R"(a stage must be a table such as {{ type = "sobel" }} )"
                       R"(or a string such as "sobel", not {})",
                       element.describe());
    }
    table = stage_text_to_table(*element.text(), element.line);
  });
  return table;
}

const StageType* read_type(const TomlNode& table, Problems& problems) {
  const TomlNode* node = table.find("type");
  if (node == nullptr) {
    problems.add(table.line, R"(this stage has no 'type'; add one, such as type = "sobel")");
    return nullptr;
  }
  const StageType* type = nullptr;
  if (const std::string* name = problems.text(*node)) {
    problems.passes(node->line, [&] { type = &find_stage_type(*name); });
  }
  return type;
}

void add_problem(const SettingError& error, const TomlNode& table, Problems& problems) {
  const TomlNode* setting = table.find(error.key);
  problems.add(setting != nullptr ? setting->line : table.line, error.what());
}

bool is_structural(const std::string& key) {
  return key == "type" || key == "name" || key == "input";
}

// Which parameters such a stage has depends on its settings, and on what its files hold.
std::optional<std::vector<ParamSpec>> read_declared_params(const TomlNode& table,
                                                           const StageType& type,
                                                           const StageLoader& load,
                                                           StageSpec& stage,
                                                           Problems& problems) try {
  for (const TomlNode& node : table.children) {
    if (node.value && !is_structural(node.key)) stage.params[node.key] = *node.value;
  }
  if (type.runs_user_code()) load(stage);
  return type.params_for(stage.params);
} catch (const SettingError& error) {
  add_problem(error, table, problems);
  return std::nullopt;
}

bool loads_data_or_model(const TomlNode& table, const StageLoader& load, StageSpec& stage,
                         Problems& problems) try {
  if (named_data_file(stage) != nullptr || find_stage_type(stage.type).runs_network()) load(stage);
  return true;
} catch (const SettingError& error) {
  add_problem(error, table, problems);
  return false;
}

// Leaves out the settings that are wrong. None if not even its parameters are known.
std::optional<StageSpec> read_stage(const TomlNode& table, const StageLoader& load,
                                    Problems& problems) {
  const StageType* type = read_type(table, problems);
  if (type == nullptr) return std::nullopt;
  StageSpec stage{.type = type->name};
  const auto specs = type->declares_params()
                         ? read_declared_params(table, *type, load, stage, problems)
                         : type->params;
  if (!specs) return std::nullopt;
  bool is_whole = true;
  for (const TomlNode& node : table.children) {
    if (node.key == "type") continue;
    if (node.key == "name" || node.key == "input") {
      const std::string* text = problems.text(node);
      if (text != nullptr) (node.key == "name" ? stage.name : stage.input) = *text;
    } else if (auto value = problems.param(node, type->name, *specs, {"type", "name", "input"})) {
      stage.params.try_emplace(node.key, std::move(*value));
    } else {
      is_whole = false;
    }
  }
  // What such a stage's other keys mean depends on the one that is wrong.
  if (!is_whole && (type->declares_params() || type->is_derived() || type->runs_network())) {
    return std::nullopt;
  }
  if (!loads_data_or_model(table, load, stage, problems)) return std::nullopt;
  return stage;
}

// Takes back the setting that an error is about. False if there was nothing to take back.
bool withdraw(StageSpec& stage, const std::string& key) {
  const StageSpec before = stage;
  if (key == "name") {
    stage.name.clear();
  } else if (key == "input") {
    stage.input.clear();
  } else if (const StageType& type = find_stage_type(stage.type);
             !type.declares_params() && !type.is_derived()) {
    stage.params.clear();
  }
  return stage != before;
}

// resolve_stages() stops at the first fault, so each is withdrawn in turn to let it find the next.
std::vector<StageSpec> resolve(std::vector<StageSpec> stages, const std::vector<TomlNode>& tables,
                               int list_line, Problems& problems) {
  while (true) {
    try {
      return resolve_stages(stages);
    } catch (const SettingError& error) {
      if (error.stage_index < 0) {
        problems.add(list_line, error.what());
        return {};
      }
      add_problem(error, tables.at(error.stage_index), problems);
      if (!withdraw(stages.at(error.stage_index), error.key)) return {};
    }
  }
}

}  // namespace

std::vector<StageSpec> read_stage_list(const TomlNode& list, const StageLoader& load,
                                       Problems& problems) {
  if (list.kind != TomlNode::Kind::list) {
    problems.add_mismatch(
        list, R"(a list such as [{ type = "sobel" }], or tables headed [[streams.NAME.stages]])");
    return {};
  }
  std::vector<TomlNode> tables;
  std::vector<StageSpec> stages;
  // After a stage of unknown type, nobody can tell which names an `input` may use.
  bool types_known = true;
  for (const TomlNode& element : list.children) {
    std::optional<TomlNode> table = as_table(element, problems);
    std::optional<StageSpec> stage = table ? read_stage(*table, load, problems) : std::nullopt;
    types_known = types_known && stage;
    if (!types_known) continue;
    tables.push_back(std::move(*table));
    stages.push_back(std::move(*stage));
  }
  return resolve(std::move(stages), tables, list.line, problems);
}

std::vector<StageSpec> parse_stage_flags(const std::vector<std::string>& specs) {
  // Each flag stands on a line of its own, counted from 1. Line 0 is the list as a whole.
  TomlNode list{.kind = TomlNode::Kind::list, .line = 0};
  for (const std::string& spec : specs) {
    list.children.push_back({.line = static_cast<int>(list.children.size()) + 1, .value = spec});
  }
  Problems problems(
      [&](int line) { return line == 0 ? "--stage" : "--stage " + specs.at(line - 1); });
  std::vector<StageSpec> stages = read_stage_list(list, files_below({}), problems);
  problems.throw_if_any();
  return stages;
}

}  // namespace fovea
