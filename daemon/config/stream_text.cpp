#include "daemon/config/stream_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "base/credentials.hpp"
#include "base/utf8.hpp"
#include "daemon/config/data_files.hpp"
#include "daemon/config/stream_table.hpp"

namespace fovea {
namespace {

using Entries = std::vector<std::string>;

constexpr char kDelete = 0x7f;
constexpr std::string_view kSecretNote =
    "  # A user name or password is left out here: put it back.";

std::string quoted_text(std::string_view text) {
  std::string escaped;
  for (const char letter : valid_utf8(text)) {
    if (letter == '\n') {
      escaped += "\\n";
    } else if (static_cast<unsigned char>(letter) < ' ' || letter == kDelete) {
      escaped += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      if (letter == '"' || letter == '\\') escaped += '\\';
      escaped += letter;
    }
  }
  return '"' + escaped + '"';
}

std::string key_text(const std::string& key) {
  const auto is_bare = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  return !key.empty() && std::ranges::all_of(key, is_bare) ? key : quoted_text(key);
}

std::string entry(const std::string& key, const ParamValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return key_text(key) + " = " + (text != nullptr ? quoted_text(*text) : to_string(value));
}

// Sets `note` if it leaves something out.
std::string public_entry(const std::string& key, ParamValue value, std::string_view& note) {
  if (auto* text = std::get_if<std::string>(&value)) {
    if (without_credentials(*text) != *text) note = kSecretNote;
    *text = without_credentials(*text);
  }
  return entry(key, value);
}

std::string public_line(const std::string& key, const ParamValue& value) {
  std::string_view note;
  const std::string text = public_entry(key, value, note);
  return fmt::format("{}{}\n", text, note);
}

std::string inline_table(const Entries& entries) {
  return fmt::format("{{ {} }}", fmt::join(entries, ", "));
}

std::string stage_text(const StageSpec& stage, std::span<const StageSpec> earlier) {
  Entries entries{entry("type", stage.type)};
  if (stage.name != stage.type || std::ranges::count(earlier, stage.type, &StageSpec::type) > 0) {
    entries.push_back(entry("name", stage.name));
  }
  if (stage.input != (earlier.empty() ? std::string(kSourceName) : earlier.back().name)) {
    entries.push_back(entry("input", stage.input));
  }
  ParamMap rest = stage.params;
  for (const auto& read : params_from_files(stage)) rest.erase(read.first);
  for (const ParamSpec& param : find_stage_type(stage.type).params) {
    const auto given = rest.extract(param.name);
    if (given && !param.is_action && given.mapped() != param.default_value) {
      entries.push_back(entry(param.name, given.mapped()));
    }
  }
  for (const auto& [name, value] : rest) entries.push_back(entry(name, value));
  return inline_table(entries);
}

std::string stages_text(std::span<const StageSpec> stages) {
  std::string text = "stages = [\n";
  for (std::size_t index = 0; index < stages.size(); ++index) {
    text += fmt::format("  {},\n", stage_text(stages[index], stages.first(index)));
  }
  return text + "]\n";
}

std::string sinks_text(const std::vector<SinkSpec>& sinks) {
  std::string keyed;
  std::string listed;
  for (const SinkSpec& sink : sinks) {
    if (sink.key.empty()) continue;
    const bool has_own_key = sink.key == find_sink_type(sink.type).key;
    Entries entries;
    std::string_view note;
    if (!has_own_key) entries.push_back(entry("type", sink.type));
    for (const auto& [name, value] : sink.params) {
      entries.push_back(public_entry(name, value, note));
    }
    if (has_own_key) {
      keyed += fmt::format("{} = {}{}\n", sink.key, inline_table(entries), note);
    } else {
      listed += fmt::format("  {},{}\n", inline_table(entries), note);
    }
  }
  return listed.empty() ? keyed : fmt::format("{}sinks = [\n{}]\n", keyed, listed);
}

}  // namespace

std::string to_toml(const StreamSettings& stream, const StreamSettings& defaults) {
  std::string text = fmt::format("[streams.{}]\n", key_text(stream.name));
  text += public_line("source", stream.source.uri);
  const ParamMap usual = plain_settings(defaults);
  for (const auto& [key, value] : plain_settings(stream)) {
    const auto found = usual.find(key);
    if (found == usual.end() || found->second != value) text += public_line(key, value);
  }
  if (stream.backend != defaults.backend) {
    const auto& [backend, index] = stream.backend;
    text += public_line("backend", index ? fmt::format("{}:{}", backend, *index) : backend);
  }
  return text + stages_text(stream.stages) + sinks_text(stream.sinks);
}

}  // namespace fovea
