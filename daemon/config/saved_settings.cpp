#include "daemon/config/saved_settings.hpp"

#include <algorithm>

#include "daemon/config/config_text.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/config/state_folder.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnitStateFolder = "/var/lib/fovea";

// A service cannot write beside its config, so systemd gives it a folder. `fovea check` runs
// outside the unit, and looks there too.
fs::path saved_path(const fs::path& config) {
  std::string name = fs::weakly_canonical(fs::absolute(config)).relative_path();
  std::ranges::replace(name, '/', '-');
  name += ".saved";
  if (const auto folder = state_folder()) return *folder / name;
  std::error_code unreadable;
  const fs::path in_unit = fs::path(kUnitStateFolder) / name;
  return fs::exists(in_unit, unreadable) ? in_unit : fs::path(config.native() + ".saved");
}

TomlNode keyed(std::string key, TomlNode node) {
  node.key = std::move(key);
  return node;
}

SavedSettings::Stream read_saved_stream(const TomlNode& table) {
  const TomlNode* settings = table.find("settings");
  if (settings == nullptr) throw Error("stream '{}' has no settings", table.key);
  SavedSettings::Stream stream{.is_added = table.find("added") != nullptr};
  for (const TomlNode& setting : settings->children) {
    const TomlNode* value = setting.find("value");
    const TomlNode* replaces = setting.find("replaces");
    if (value == nullptr || replaces == nullptr || replaces->text() == nullptr) {
      throw Error("'{}' is incomplete", setting.key);
    }
    stream.overrides[setting.key] = {keyed({}, *value), *replaces->text(),
                                     setting.find("replaces_default") != nullptr};
  }
  return stream;
}

}  // namespace

SavedSettings::SavedSettings(const std::optional<std::string>& config, StreamSettings defaults)
    : path_(config ? saved_path(*config) : ""), defaults_(std::move(defaults)) {}

SavedSettings::Streams SavedSettings::read() const try {
  Streams streams;
  if (std::error_code missing; !fs::exists(path_, missing)) return streams;
  for (const TomlNode& table : parse_json_table(read_config_file(path_)).children) {
    streams[table.key] = read_saved_stream(table);
  }
  return streams;
} catch (const Error& error) {
  throw Error("cannot read the saved settings in '{}'; mend or delete that file: {}",
              path_.string(), error.what());
}

void SavedSettings::write(const Streams& streams) const {
  constexpr auto kTable = TomlNode::Kind::table;
  TomlNode root{.kind = kTable};
  for (const auto& [name, stream] : streams) {
    if (stream.overrides.empty()) continue;
    TomlNode settings{.kind = kTable, .key = "settings"};
    for (const auto& [key, change] : stream.overrides) {
      TomlNode& setting = settings.children.emplace_back(TomlNode{.kind = kTable, .key = key});
      setting.children.push_back(keyed("value", change.value));
      setting.children.push_back({.key = "replaces", .value = change.replaces});
      if (change.replaces_default)
        setting.children.push_back({.key = "replaces_default", .value = true});
    }
    TomlNode& table = root.children.emplace_back(TomlNode{.kind = kTable, .key = name});
    table.children.push_back(std::move(settings));
    if (stream.is_added) table.children.push_back({.key = "added", .value = true});
  }
  replace_private_file(path_, to_json_text(root) + "\n");
}

SavedSettings::Streams SavedSettings::restore(std::vector<StreamSettings>& streams,
                                              std::vector<std::string>& notes) const {
  Streams saved = read();
  for (auto& [name, entry] : saved) {
    const auto found = std::ranges::find(streams, name, &StreamSettings::name);
    const bool is_configured = found != streams.end();
    // The config has since taken the name, or given it up.
    if (entry.is_added == is_configured) entry.overrides.clear();
    if (entry.overrides.empty() || (is_configured && !found->problem.empty())) continue;

    StreamSettings base = is_configured ? *found : defaults_;
    base.name = name;
    Overrides applied = entry.overrides;
    if (!is_configured) keep_despite_edits(base, applied);
    StreamSettings stream = apply_overrides(base, applied, defaults_.source.base_dir, notes);
    if (!is_configured) {
      if (!applied.contains("source")) continue;
      streams.push_back(std::move(stream));
      notes.push_back(
          fmt::format("stream {} is not in the config, and was saved in {}", name, path_.string()));
      continue;
    }
    *found = std::move(stream);
    for (const std::string& line : describe(applied)) {
      notes.push_back(fmt::format("stream {}: a saved value overrides the config: {}", name, line));
    }
    // One that does not fit just now, as when its file is missing, stays saved.
    drop_edited(base, entry.overrides);
  }
  return saved;
}

}  // namespace fovea
