#include "daemon/config/overrides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include "daemon/config/data_files.hpp"
#include "daemon/config/model_files.hpp"
#include "daemon/config/param_node.hpp"

namespace fovea {
namespace {

using Values = std::map<std::string, TomlNode>;

constexpr const char* kStagesKey = "stages";
constexpr const char* kSourceKey = "source";
constexpr std::string_view kUnset = "unset";

TomlNode table_of(const ParamMap& params) {
  TomlNode table{.kind = TomlNode::Kind::table};
  for (const auto& [name, value] : params) table.children.push_back(node_of(name, value));
  return table;
}

// NOLINTNEXTLINE(misc-no-recursion): it is three levels deep at most.
std::string text_of(const TomlNode& node) {
  if (node.is_null) return std::string(kUnset);
  if (node.value) return to_string(*node.value);
  std::vector<std::string> parts;
  parts.reserve(node.children.size());
  for (const TomlNode& child : node.children) {
    parts.push_back((child.key.empty() ? "" : child.key + " = ") + text_of(child));
  }
  return node.kind == TomlNode::Kind::table ? fmt::format("{{ {} }}", fmt::join(parts, ", "))
                                            : fmt::format("[{}]", fmt::join(parts, ", "));
}

void add_stages(Values& values, const std::vector<StageSpec>& stages) {
  TomlNode& list = values[kStagesKey] = {.kind = TomlNode::Kind::list};
  for (const StageSpec& stage : stages) {
    list.children.push_back(
        table_of({{"type", stage.type}, {"name", stage.name}, {"input", stage.input}}));
    // A file stands for what was read from it.
    const ParamMap from_files = params_from_files(stage);
    for (const auto& [name, value] : stage.params) {
      if (!from_files.contains(name)) values[stage.name + "." + name] = node_of({}, value);
    }
  }
}

void add_sinks(Values& values, const std::vector<SinkSpec>& sinks) {
  for (const std::string& key : sink_keys()) values[key] = {.is_null = true};
  for (const SinkSpec& sink : sinks) {
    if (sink.key.empty()) continue;
    TomlNode& node = values[sink.key];
    if (sink.key == find_sink_type(sink.type).key) {
      node = table_of(sink.params);
      continue;
    }
    node.kind = TomlNode::Kind::list;
    node.is_null = false;
    node.children.emplace_back(table_of(sink.params))
        .children.push_back(node_of("type", sink.type));
  }
}

Values values_of(const StreamSettings& stream) {
  Values values;
  for (const auto& [key, value] : plain_settings(stream)) values[key] = node_of({}, value);
  values[kSourceKey] = node_of({}, stream.source.uri);
  const auto& [backend, index] = stream.backend;
  values["backend"] = node_of({}, index ? fmt::format("{}:{}", backend, *index) : backend);
  add_stages(values, stream.stages);
  add_sinks(values, stream.sinks);
  return values;
}

// A source's parameter that has no key of its own may stand in its URI.
std::string text_in(const Values& values, const std::string& key) {
  if (const auto found = values.find(key); found != values.end()) return text_of(found->second);
  if (key.find('.') != std::string::npos) return std::string(kUnset);
  return "as in " + text_of(values.at(kSourceKey));
}

// The stage's name for one of its parameters, and otherwise the key.
std::string group_of(const std::string& key) { return key.substr(0, key.find('.')); }

TomlNode stage_list(const Values& values) {
  TomlNode list = values.at(kStagesKey);
  list.key = kStagesKey;
  for (TomlNode& stage : list.children) {
    const TomlNode* name = stage.find("name");
    const std::string prefix =
        name != nullptr && name->text() != nullptr ? *name->text() + "." : ".";
    for (const auto& [key, value] : values) {
      if (key.starts_with(prefix))
        stage.children.emplace_back(value).key = key.substr(prefix.size());
    }
  }
  return list;
}

// As a PATCH would make them. Throws UsageError.
StreamSettings with_overrides(const StreamSettings& config, const Overrides& overrides,
                              const std::filesystem::path& base_dir) {
  TomlNode table{.kind = TomlNode::Kind::table, .key = config.name};
  Values values = values_of(config);
  bool changes_stages = false;
  for (const auto& [key, change] : overrides) {
    if (key != kStagesKey && group_of(key) == key) {
      table.children.emplace_back(change.value).key = key;
      continue;
    }
    changes_stages = true;
    values[key] = change.value;
    if (change.value.is_null) values.erase(key);
  }
  if (changes_stages) table.children.push_back(stage_list(values));

  StreamSettings base = config;
  base.source.is_elsewhere = true;  // A file that is missing fails its stream, and no setting.
  Problems problems([](int /*line*/) { return "it"; });
  const auto load = [&](StageSpec& stage) {
    if (!keeps_known_model(stage, config.stages)) load_stage_files(stage, base_dir);
  };
  StreamSettings stream = read_stream(table, base, load, problems, {.base_dir = base_dir});
  problems.throw_if_any();
  stream.source.is_elsewhere = false;
  return stream;
}

}  // namespace

Overrides find_overrides(const StreamSettings& config, const StreamSettings& present) {
  const Values before = values_of(config);
  const Values after = values_of(present);
  const bool has_new_source = config.source.uri != present.source.uri;
  Overrides overrides;
  for (const auto& [key, value] : after) {
    const std::string replaces = text_in(before, key);
    const bool is_new = has_new_source && present.source.params.contains(key);
    if (is_new || text_of(value) != replaces)
      overrides[key] = {value, replaces, !config.named.keys.contains(key)};
  }
  // What a stage has lost, by a change of its type or its code.
  for (const auto& [key, value] : before) {
    if (group_of(key) == key || after.contains(key)) continue;
    if (std::ranges::count(present.stages, group_of(key), &StageSpec::name) == 0) continue;
    overrides[key] = {TomlNode{.is_null = true}, text_of(value)};
  }
  return overrides;
}

void drop_edited(const StreamSettings& config, Overrides& overrides) {
  const Values values = values_of(config);
  std::erase_if(overrides, [&](const auto& entry) {
    const auto& [key, change] = entry;
    return text_in(values, key) != change.replaces ||
           (change.replaces_default && config.named.keys.contains(key));
  });
  if (!overrides.contains(kStagesKey)) {
    std::erase_if(overrides, [&](const auto& entry) {
      const std::string stage = group_of(entry.first);
      return stage != entry.first &&
             std::ranges::count(config.stages, stage, &StageSpec::name) == 0;
    });
  }
}

void keep_despite_edits(const StreamSettings& config, Overrides& overrides) {
  const Values values = values_of(config);
  for (auto& [key, change] : overrides) {
    change.replaces = text_in(values, key);
    change.replaces_default = !config.named.keys.contains(key);
  }
}

StreamSettings apply_overrides(const StreamSettings& config, Overrides& overrides,
                               const std::filesystem::path& base_dir,
                               std::vector<std::string>& warnings) {
  drop_edited(config, overrides);
  if (overrides.empty()) return config;

  // All of them if they fit, or else all but those of one stage or key, or else none.
  std::set<std::string> groups{""};
  for (const auto& entry : overrides) groups.insert(group_of(entry.first));
  std::string reason;
  const auto warn = [&](std::string_view what) {
    warnings.push_back(fmt::format("stream {} goes back to its config for {}, since {}",
                                   config.name, what, reason));
  };
  for (const std::string& left_out : groups) {
    Overrides rest = overrides;
    std::erase_if(rest, [&](const auto& entry) { return group_of(entry.first) == left_out; });
    try {
      StreamSettings stream = with_overrides(config, rest, base_dir);
      if (!left_out.empty()) warn("'" + left_out + "'");
      overrides = std::move(rest);
      return stream;
    } catch (const UsageError& error) {
      if (reason.empty()) reason = fmt::format("what was tuned no longer fits {}", error.what());
    }
  }
  warn("all its settings");
  overrides.clear();
  return config;
}

std::vector<std::string> describe(const Overrides& overrides) {
  std::vector<std::string> lines;
  for (const auto& [key, change] : overrides) {
    if (group_of(key) != key && overrides.contains(kStagesKey) && change.replaces == kUnset)
      continue;
    lines.push_back(public_text(fmt::format("{} = {}", key, text_of(change.value))) +
                    public_text(fmt::format(" (was {})", change.replaces)));
  }
  return lines;
}

}  // namespace fovea
