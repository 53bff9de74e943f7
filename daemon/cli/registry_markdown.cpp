#include "daemon/cli/registry_markdown.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/name_list.hpp"
#include "base/standard_output.hpp"
#include "kernels/core/param_updates.hpp"
#include "kernels/core/table.hpp"

namespace fovea {
namespace {

using Row = std::vector<std::string>;

void print_row(const Row& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) {
    if (!cell.empty()) line += ' ';
    for (const char c : cell) {
      if (c == '|') line += '\\';
      line += c;
    }
    line += " |";
  }
  print_line(line);
}

void print_table(const Row& header, const std::vector<Row>& rows) {
  print_row(header);
  print_line(fmt::format("|{}|", fmt::join(Row(header.size(), "---"), "|")));
  for (const Row& row : rows) print_row(row);
}

std::string code(std::string_view text) { return fmt::format("`{}`", text); }

std::string anchor(const HelpTopic& topic) {
  std::string name(topic.name);
  std::erase(name, ':');
  return name;
}

std::string link(const HelpTopic& topic) {
  return fmt::format("[`{}`](#{})", topic.name, anchor(topic));
}

// Large powers of ten are written as 1e9, and other limits of a real number with a decimal point.
std::string limit_text(double limit, bool is_whole) {
  constexpr double kLeastExponent = 6;
  const double exponent = std::round(std::log10(std::max(std::abs(limit), 1.0)));
  if (exponent >= kLeastExponent && std::pow(10.0, exponent) == std::abs(limit)) {
    return fmt::format("{}1e{}", limit < 0 ? "-" : "", exponent);
  }
  return fmt::format("{}{}", limit, !is_whole && limit == std::trunc(limit) ? ".0" : "");
}

std::string range_text(const ParamSpec& param) {
  const bool is_whole = param.type == ParamType::integer || param.type == ParamType::integers;
  const std::string low = limit_text(param.min, is_whole);
  const bool has_minus = low.find('-') != std::string::npos;
  return low + (has_minus ? " to " : "–") + limit_text(param.max, is_whole);
}

std::string values_text(const HelpTopic& topic, const ParamSpec& param) {
  switch (param.type) {
    case ParamType::flag:
      return {};
    case ParamType::integer:
    case ParamType::number:
      return range_text(param);
    case ParamType::choice:
      return fmt::to_string(fmt::join(param.choices, ", "));
    case ParamType::text:
      if (std::ranges::count(topic.table_params, param.name) > 0) return "text or table";
      return is_name_list(param) ? fmt::format("up to {} names", param.max_length) : "text";
    case ParamType::integers:
    case ParamType::numbers:
      return fmt::format("up to {} numbers", param.max_length);
  }
  return {};
}

Row parameter_row(const HelpTopic& topic, const ParamSpec& param) {
  const bool has_default = param.default_value != ParamValue(std::string());
  return {code(has_default ? param.name + "=" + to_string(param.default_value) : param.name),
          values_text(topic, param), topic.help_for(param)};
}

// A topic's parameters. Each is described once on a page, and later topics refer to the first.
struct Section {
  std::vector<Row> own_rows;
  std::map<const HelpTopic*, std::vector<std::string>> shared_names;
};

std::vector<Section> make_sections(std::span<const HelpTopic> topics) {
  std::map<Row, const HelpTopic*> first_topics;
  std::vector<Section> sections;
  for (const HelpTopic& topic : topics) {
    Section& section = sections.emplace_back();
    for (const ParamSpec& param : topic.params) {
      const auto [first, is_new] = first_topics.emplace(parameter_row(topic, param), &topic);
      if (is_new) {
        section.own_rows.push_back(first->first);
      } else {
        section.shared_names[first->second].push_back(code(param.name));
      }
    }
  }
  return sections;
}

// A topic with no parameters of its own gets no section, so this row says all there is.
Row overview_row(const HelpTopic& topic, const Section& section) {
  std::string help(topic.help);
  if (!section.own_rows.empty()) return {link(topic), help};
  for (const auto& [first, names] : section.shared_names) {
    help += names.size() == first->params.size()
                ? fmt::format(" It has the parameters of {}.", link(*first))
                : fmt::format(" It has {} as for {}.", fmt::join(names, ", "), link(*first));
  }
  return {fmt::format(R"(<a id="{}"></a>`{}`)", anchor(topic), topic.name), help};
}

void print_section(const HelpTopic& topic, const Section& section) {
  std::vector<Row> rows = section.own_rows;
  for (const auto& [first, names] : section.shared_names) {
    rows.push_back(
        {fmt::to_string(fmt::join(names, ", ")), "", fmt::format("As for {}.", link(*first))});
  }
  print_line(fmt::format("\n## `{}`\n", topic.name));
  print_table({"parameter", "values", "meaning"}, rows);
}

// For the stages that read other stages' tables.
TableSpecs default_tables_of_all_stages() {
  std::vector<TableSpec> tables;
  for (const StageType& type : stage_types()) {
    if (type.tables == nullptr) continue;
    for (TableSpec& table : type.tables(type.bind({}))) {
      table.stage = table.stage_type = type.name;
      tables.push_back(std::move(table));
    }
  }
  return share(std::move(tables));
}

std::vector<TableSpec> declared_tables(const StageType& type, ParamMap given) {
  if (type.tables != nullptr) return type.tables(type.bind(given));
  if (!type.is_derived()) return {};
  const TableSpecs earlier = default_tables_of_all_stages();
  try {
    return type.derived_tables(type.bind(given), earlier);
  } catch (const SettingError& error) {
    if (error.key.empty()) return {};  // All its columns are the user's.
    // It lacks a formula that has no default, and any will do to learn the columns.
    given[error.key] = std::string("1");
    return type.derived_tables(type.bind(given), earlier);
  }
}

std::vector<Row> table_rows(const std::vector<TableSpec>& tables, bool with_units = true) {
  static constexpr std::array kShapes{"values",   "points", "circles",
                                      "ellipses", "boxes",  "polygons"};
  std::vector<Row> rows;
  for (const TableSpec& table : tables) {
    if (table.columns.empty() || table.name == kParamUpdatesTable) continue;
    std::vector<std::string> columns;
    for (const ColumnSpec& column : table.columns) {
      const bool has_unit = with_units && !column.unit.empty();
      columns.push_back(code(column.name) + (has_unit ? " (" + column.unit + ")" : ""));
    }
    rows.push_back({table.name.empty() ? "main" : code(table.name), table.many ? "many" : "one",
                    kShapes.at(static_cast<std::size_t>(table.shape)),
                    fmt::to_string(fmt::join(columns, ", "))});
  }
  return rows;
}

// The tables that the defaults give, and those of each choice that gives other columns.
void add_result_rows(const StageType& type, std::vector<Row>& rows) {
  const auto add = [&](const std::string& title, const std::vector<TableSpec>& tables) {
    for (Row& row : table_rows(tables)) {
      row.insert(row.begin(), title);
      rows.push_back(std::move(row));
    }
  };
  const std::vector<TableSpec> usual = declared_tables(type, {});
  add(code(type.name), usual);
  for (const ParamSpec& param : type.params) {
    for (const std::string& choice : param.choices) {
      const std::vector<TableSpec> tables = declared_tables(type, {{param.name, choice}});
      if (table_rows(tables, false) == table_rows(usual, false)) continue;
      add(code(fmt::format("{}:{}={}", type.name, param.name, choice)), tables);
    }
  }
}

void print_result_columns(std::span<const HelpTopic> topics) {
  std::vector<Row> rows;
  for (const HelpTopic& topic : topics) {
    if (topic.stage != nullptr) add_result_rows(*topic.stage, rows);
  }
  if (rows.empty()) return;
  print_line("\n## Result columns\n");
  print_table({"stage", "table", "rows", "shape", "columns"}, rows);
}

}  // namespace

std::string HelpTopic::help_for(const ParamSpec& param) const {
  const bool is_live = std::ranges::count(live_params, param.name) > 0;
  return param.help + (is_live ? " It changes without a restart." : "");
}

void print_markdown(std::string_view what, std::span<const HelpTopic> topics) {
  const std::vector<Section> sections = make_sections(topics);
  std::vector<Row> overview;
  overview.reserve(topics.size());
  for (std::size_t index = 0; index < topics.size(); ++index) {
    overview.push_back(overview_row(topics[index], sections[index]));
  }
  print_table({std::string(what), "description"}, overview);
  for (std::size_t index = 0; index < topics.size(); ++index) {
    if (!sections[index].own_rows.empty()) print_section(topics[index], sections[index]);
  }
  print_result_columns(topics);
}

}  // namespace fovea
