#include "pipeline/stage_spec.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "kernels/core/stage.hpp"
#include "pipeline/plane_columns.hpp"

namespace fovea {
namespace {

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

std::string free_name(const std::string& type, const std::vector<StageSpec>& stages) {
  std::string name = type;
  for (int number = 2; std::ranges::count(stages, name, &StageSpec::name) > 0; ++number) {
    name = fmt::format("{}_{}", type, number);
  }
  return name;
}

void resolve(StageSpec& stage, const std::vector<StageSpec>& all,
             const std::vector<std::string>& earlier) {
  const StageType& type = find_stage_type(stage.type);
  const Params params = type.bind(stage.params);
  if (type.check != nullptr) type.check(params);
  stage.params = params.values();

  if (stage.name.empty()) stage.name = free_name(stage.type, all);
  if (!is_valid_name(stage.name)) {
    throw SettingError("name",
                       fmt::format("'{}' cannot name a stage: use {}", stage.name, kNameRule));
  }
  if (contains(earlier, stage.name)) {
    throw SettingError("name", fmt::format("the name '{}' is taken; give this {} stage another",
                                           stage.name, stage.type));
  }
  if (stage.input.empty()) stage.input = earlier.back();
  if (!contains(earlier, stage.input)) {
    throw SettingError("input",
                       fmt::format("{} reads the source or an earlier stage: {}", stage.name,
                                   unknown_name_message("input", stage.input, earlier)));
  }
  if (type.operands != nullptr) type.operands({}, params, earlier);
}

// Throws SettingError if the stage reads a value that `tables` lack.
void append_tables(const std::vector<StageSpec>& stages, const StageSpec& stage,
                   const std::string& space, TableSpecs& tables) {
  const StageType& type = find_stage_type(stage.type);
  if (type.tables == nullptr && !type.is_derived()) return;
  const Params params = type.bind(stage.params);
  if (type.check_earlier_tables != nullptr) type.check_earlier_tables(params, tables);
  for (TableSpec& table :
       type.is_derived() ? type.derived_tables(params, tables) : type.tables(params)) {
    table.stage = stage.name;
    table.stage_type = stage.type;
    table.space = space;
    if (const auto plane = plane_of(stages, stage.input)) declare_plane_columns(*plane, table);
    tables.push_back(std::make_shared<TableSpec>(std::move(table)));
  }
}

}  // namespace

std::vector<StageSpec> resolve_stages(std::vector<StageSpec> stages) {
  std::vector<std::string> earlier{std::string(kSourceName)};
  TableSpecs tables;
  for (std::size_t index = 0; index < stages.size(); ++index) {
    try {
      if (index == kMaxStages) {
        throw SettingError("", fmt::format("a stream has at most {} stages", kMaxStages));
      }
      resolve(stages[index], stages, earlier);
      append_tables(stages, stages[index], {}, tables);
    } catch (SettingError& error) {
      error.stage_index = static_cast<int>(index);
      throw;
    }
    earlier.push_back(stages[index].name);
  }
  return stages;
}

std::string space_of(const std::vector<StageSpec>& stages, std::string_view name) {
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (stage->name != name) continue;
    if (find_stage_type(stage->type).begins_space) return stage->name;
    name = stage->input;
  }
  return {};
}

TableSpecs declare_tables(const std::vector<StageSpec>& stages) {
  TableSpecs tables;
  for (const StageSpec& stage : stages) {
    append_tables(stages, stage, space_of(stages, stage.input), tables);
  }
  return tables;
}

TableSpecs declare_source_tables(std::vector<TableSpec> tables) {
  for (TableSpec& table : tables) {
    table.stage = table.stage_type = kSourceName;
    // What a source says of its frame would hide what the stages find in it.
    table.shape = Shape::values;
  }
  return share(std::move(tables));
}

}  // namespace fovea
