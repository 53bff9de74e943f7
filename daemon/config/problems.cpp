#include "daemon/config/problems.hpp"

#include <algorithm>

#include "base/name_list.hpp"

namespace fovea {
namespace {

// A small matrix, or a few points, may be written as a list of rows.
std::optional<ParamValue> joined_rows(const TomlNode& node, const ParamSpec& spec) {
  constexpr std::size_t kLargestMatrix = 12;
  if (spec.max_length > kLargestMatrix) return std::nullopt;
  std::vector<double> numbers;
  for (const TomlNode& row : node.children) {
    const auto* items = row.value ? std::get_if<std::vector<double>>(&*row.value) : nullptr;
    if (items == nullptr || row.children.size() != node.children[0].children.size()) {
      return std::nullopt;
    }
    numbers.insert(numbers.end(), items->begin(), items->end());
  }
  return numbers;
}

std::optional<ParamValue> given_value(const TomlNode& node, const ParamSpec& spec) {
  if (node.kind == TomlNode::Kind::list && !node.value && spec.type == ParamType::numbers) {
    return joined_rows(node, spec);
  }
  if (node.kind != TomlNode::Kind::list || !is_name_list(spec)) return node.value;
  std::vector<std::string> names;
  for (const TomlNode& element : node.children) {
    if (element.text() == nullptr) return node.value;
    names.push_back(*element.text());
  }
  return join_names(names);
}

}  // namespace

void Problems::add(int line, std::string_view message) {
  problems_.emplace_back(line, public_text(message));
}

void Problems::throw_if_any() {
  if (problems_.empty()) return;
  std::ranges::stable_sort(problems_, {}, [](const auto& problem) { return problem.first; });
  std::string report = problems_.size() > 1 ? fmt::format("{} problems:\n", problems_.size()) : "";
  for (const auto& [line, message] : problems_) {
    report += fmt::format("{}: {}\n", locate_(line), message);
  }
  report.pop_back();
  throw UsageError("{}", report);
}

void Problems::add_mismatch(const TomlNode& node, std::string_view what) {
  add(node.line, fmt::format("'{}' must be {}, not {}", node.key, what, node.describe()));
}

bool Problems::is_table(const TomlNode& node, std::string_view example) {
  if (node.kind == TomlNode::Kind::table) return true;
  add_mismatch(node, fmt::format("a table such as {}", example));
  return false;
}

const std::string* Problems::text(const TomlNode& node) {
  if (node.text() == nullptr) add_mismatch(node, "a string");
  return node.text();
}

std::optional<ParamValue> Problems::param(const TomlNode& node, std::string_view owner,
                                          std::span<const ParamSpec> specs,
                                          std::vector<std::string> other_keys) {
  const auto spec = std::ranges::find(specs, node.key, &ParamSpec::name);
  if (spec == specs.end()) {
    for (const ParamSpec& known : specs) other_keys.push_back(known.name);
    add(node.line, fmt::format("{}: {}", owner, unknown_name_message("key", node.key, other_keys)));
    return std::nullopt;
  }
  const std::optional<ParamValue> given = given_value(node, *spec);
  if (!given) {
    add_mismatch(node, spec->allowed());
    return std::nullopt;
  }
  std::optional<ParamValue> value;
  passes(node.line, [&] {
    value = Params(owner, specs, {{node.key, *given}}).values().at(node.key);
  });
  return value;
}

}  // namespace fovea
