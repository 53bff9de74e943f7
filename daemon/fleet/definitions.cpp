#include "daemon/fleet/definitions.hpp"

#include <algorithm>

#include "daemon/config/config_text.hpp"
#include "daemon/config/data_files.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/config/param_node.hpp"
#include "daemon/config/stage_files.hpp"
#include "daemon/config/stage_text.hpp"
#include "daemon/config/stream_table.hpp"

namespace fovea::fleet {
namespace {

Definition read_definition(const std::string& name, const std::string& json) {
  Definition definition{.json = json};
  try {
    definition.table = parse_json_table(json);
    definition.table.key = name;
    Problems problems([](int /*line*/) { return "its stored table"; });
    definition.needs = read_needs(definition.table, problems);
    problems.throw_if_any();
  } catch (const UsageError& error) {
    definition.problem = fmt::format("{}; apply its config again", error.what());
  }
  return definition;
}

std::string restart_settings(TomlNode table) {
  std::erase_if(table.children, [](const TomlNode& node) {
    return node.key == "stages" || node.key == "labels" || node.key == "weight";
  });
  return to_json_text(table);
}

// `stages` are what was read from the table.
void embed_files(TomlNode& table, const std::vector<StageSpec>& stages) {
  const auto list = std::ranges::find(table.children, "stages", &TomlNode::key);
  if (list == table.children.end() || list->children.size() != stages.size()) return;
  for (std::size_t index = 0; index < stages.size(); ++index) {
    TomlNode& stage = list->children[index];
    if (stage.text() != nullptr) stage = stage_text_to_table(*stage.text(), stage.line);
    // Each node reads the model itself.
    if (stages[index].network) continue;
    const ParamMap from_files = params_from_files(stages[index]);
    const std::vector<std::string> files = file_params(stages[index]);
    std::erase_if(stage.children, [&](const TomlNode& node) {
      const bool is_picture = stages[index].images.contains(node.key);
      return from_files.contains(node.key) ||
             (std::ranges::count(files, node.key) > 0 && !is_picture);
    });
    for (const auto& [name, value] : from_files) stage.children.push_back(node_of(name, value));
  }
}

std::string read_fleet_stream(TomlNode table, const std::filesystem::path& base_dir,
                              Problems& problems) {
  const StreamSettings stream =
      read_stream(table, {.source = {.base_dir = base_dir, .is_elsewhere = true}},
                  files_below(base_dir), problems, {.is_for_fleet = true});
  std::string json;
  problems.passes(table.line, [&] {
    embed_files(table, stream.stages);
    json = to_json_text(table);
  });
  return json;
}

}  // namespace

bool Definition::can_update_in_place(const Definition& other) const {
  return restart_settings(table) == restart_settings(other.table);
}

DesiredState read_desired_state(const BucketSnapshot& contents, const DesiredState& before) {
  DesiredState desired;
  for (const auto& [key, entry] : contents.entries) {
    if (const auto node = name_in(key, kDrainKeys)) desired.drained.insert(*node);
    const auto name = name_in(key, kStreamKeys);
    if (!name) continue;
    const auto known = before.streams.find(*name);
    desired.streams[*name] =
        known != before.streams.end() && known->second->json == entry.value
            ? known->second
            : std::make_shared<const Definition>(read_definition(*name, entry.value));
  }
  return desired;
}

std::map<std::string, std::string> read_fleet_config(const std::filesystem::path& path) {
  Problems problems([&](int line) { return fmt::format("{}:{}", path.string(), line); });
  TomlNode root;
  try {
    root = parse_config_text(read_config_file(path));
  } catch (const SyntaxError& error) {
    problems.add(error.line, error.what());
    problems.throw_if_any();
  }
  if (root.find("streams") == nullptr) {
    problems.add(1,
                 "there are no streams; add a table [streams.NAME], or an empty [streams] to "
                 "remove them all");
  }
  const std::vector<std::string> tables{"server", "api", "devices", "nats", "fleet", "streams"};
  std::map<std::string, std::string> streams;
  for (const TomlNode& node : root.children) {
    if (std::ranges::count(tables, node.key) == 0) {
      problems.add(node.line, unknown_name_message("table", node.key, tables));
    }
    if (node.key != "streams" || !problems.is_table(node, "[streams.NAME]")) continue;
    for (const TomlNode& table : node.children) {
      if (!problems.is_table(table, "[streams.NAME]")) continue;
      streams[table.key] = read_fleet_stream(table, path.parent_path(), problems);
    }
  }
  problems.throw_if_any();
  return streams;
}

}  // namespace fovea::fleet
