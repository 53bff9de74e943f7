#include "daemon/config/stage_text.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace fovea {
namespace {

constexpr std::string_view kSyntax = "a stage is written type or type:key=value,key=[1,2,1]";
// toml++ recurses once for each part of a dotted key. The longest list has far fewer numbers.
constexpr int kMaxDots = 1024;

// Up to the first comma outside brackets and quotes.
std::string_view first_setting(std::string_view text) {
  int depth = 0;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0) {
      if (c == '\\' && quote == '"') ++i;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '[' || c == '(') {
      ++depth;
    } else if (c == ']' || c == ')') {
      --depth;
    } else if (c == ',' && depth <= 0) {
      return text.substr(0, i);
    }
  }
  return text;
}

// Numbers that people type and TOML forbids, such as .5, are not worth an error.
ParamValue bare_word(std::string_view word) {
  if (const auto number = parse_number<double>(word)) return *number;
  return std::string(word);
}

// As in [nose,tail] or [.5,1].
bool is_list_of_bare_words(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') &&
         text.find_first_of("[]\"'\n", 1) == text.size() - 1;
}

TomlNode parse_bare_words(std::string_view list) {
  TomlNode node{.kind = TomlNode::Kind::list};
  std::vector<double> numbers;
  for (std::string_view rest = trim(list.substr(1, list.size() - 2)); !rest.empty();) {
    const std::string_view word = take_field(rest, ',');
    node.children.push_back({.value = std::string(word)});
    if (const auto number = parse_number<double>(word)) numbers.push_back(*number);
  }
  if (numbers.size() == node.children.size()) node.value = std::move(numbers);
  return node;
}

TomlNode parse_value(std::string_view key, std::string_view text) {
  const bool is_bare = text.find_first_of("[\"'") != 0;
  // Exporters give networks' outputs names such as 495.
  const bool takes_text = key == "name" || key == "input" || key == "code" || key == "output";
  if (is_bare && (takes_text || text.find_first_of("#\n") != text.npos)) {
    return {.value = std::string(text)};
  }
  if (std::ranges::count(text, '.') > kMaxDots) {
    throw UsageError("the value of '{}' is too long", key);
  }
  try {
    const TomlNode table = parse_toml(fmt::format("value = {}\n", text));
    if (table.children.size() > 1) {
      throw UsageError("more follows the value of '{}'; separate settings with commas", key);
    }
    const TomlNode& node = table.children.front();
    if (node.value || !is_bare) return node;
  } catch (const SyntaxError& error) {
    if (is_list_of_bare_words(text)) return parse_bare_words(text);
    if (!is_bare) throw UsageError("the value of '{}' is not TOML: {}", key, error.what());
  }
  return {.value = bare_word(text)};
}

TomlNode parse_setting(std::string_view setting) {
  const std::size_t equals = setting.find('=');
  const std::string_view key = trim(setting.substr(0, equals));
  if (equals == std::string_view::npos || key.empty()) {
    throw UsageError("'{}' is not key=value: {}", setting, kSyntax);
  }
  const std::string_view text = trim(setting.substr(equals + 1));
  if (text.empty()) throw UsageError("'{}' has no value: {}", key, kSyntax);
  TomlNode node = parse_value(key, text);
  node.key = key;
  return node;
}

}  // namespace

TomlNode stage_text_to_table(std::string_view text, int line) {
  const std::size_t colon = text.find(':');
  const std::string type(trim(text.substr(0, colon)));
  if (type.empty() || type.find_first_of("=,") != std::string::npos)
    throw UsageError("{}", kSyntax);

  TomlNode table{.kind = TomlNode::Kind::table, .line = line};
  table.children.push_back({.key = "type", .line = line, .value = type});
  std::string_view rest = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  while (!trim(rest).empty()) {
    const std::string_view setting = first_setting(rest);
    rest.remove_prefix(std::min(setting.size() + 1, rest.size()));
    TomlNode node = parse_setting(setting);
    if (table.find(node.key) != nullptr) throw UsageError("'{}' is given twice", node.key);
    node.line = line;
    table.children.push_back(std::move(node));
  }
  return table;
}

}  // namespace fovea
