#include "daemon/sinks/selected_values.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/name_list.hpp"

namespace fovea {
namespace {

// With the longest names, this many still fit into one datagram.
constexpr std::size_t kMaxValues = 256;

}  // namespace

int TriggerAddress::edge_in(std::span<const Table> tables) const {
  const double value = read_value(edge, tables);
  if (value > 0) return 1;
  return value < 0 ? -1 : 0;
}

std::vector<TriggerAddress> list_triggers(const TableSpecs& tables) {
  std::vector<TriggerAddress> triggers;
  for (const auto& table : tables) {
    const auto state = table->find(ColumnRole::state);
    const auto edge = table->find(ColumnRole::edge);
    if (!table->name.empty() || !state || !edge) continue;
    const auto address = [&](std::size_t column) {
      return resolve_value(table->stage + "." + table->columns[column].name, tables);
    };
    triggers.push_back({address(*state), address(*edge)});
  }
  return triggers;
}

SelectedValues select_values(const std::vector<std::string>& names, const TableSpecs& tables) {
  SelectedValues selected;
  if (names.empty()) selected.values = list_values(tables);
  for (const std::string& name : names) {
    try {
      selected.values.push_back(resolve_value(name, tables));
    } catch (const UsageError& error) {
      selected.values.push_back({.text = name});
      if (selected.problem.empty()) selected.problem = error.what();
    }
  }
  return selected;
}

ParamSpec values_param() {
  return name_list_param(
      "values", kMaxValues,
      R"(The values to send, such as ["left.x", "wide.active"]; by default all.)");
}

std::vector<std::string> value_names(const SinkRequest& request) {
  return split_names(request.params.text("values"));
}

void check_values(const SinkRequest& request) {
  const std::vector<std::string> names = value_names(request);
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) {
      throw SettingError("values", fmt::format("'values' names '{}' twice", name));
    }
  }
  const std::string problem = select_values(names, tables_of(request)).problem;
  if (!problem.empty()) throw UnknownStageError("values", problem);
}

TableSpecs tables_of(const SinkRequest& request) {
  return declare_tables({request.stages.begin(), request.stages.end()});
}

}  // namespace fovea
