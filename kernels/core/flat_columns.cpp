#include "kernels/core/flat_columns.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fovea {
namespace {

// The groups of a whole stream's columns, from left to right.
enum class Group : std::uint8_t { own_prefix, stages, source, lists, source_lists };

bool has_line_per_row(const TableSpec& table) { return table.many && table.flat.listed_rows == 0; }

Group group_of(const TableSpec& table, const TableSpecs& tables) {
  if (table.stage == kSourceName) return table.many ? Group::source_lists : Group::source;
  // A stage's further tables follow its list, whose columns thus keep their places.
  const auto is_its_list = [&](const auto& other) {
    return other->stage == table.stage && has_line_per_row(*other);
  };
  if (std::ranges::any_of(tables, is_its_list)) return Group::lists;
  return table.flat.sole_prefix.empty() ? Group::stages : Group::own_prefix;
}

class Flattener {
 public:
  Flattener(const TableSpecs& tables, std::set<std::string> taken)
      : tables_(tables), taken_(std::move(taken)) {}

  void add_table(std::size_t index, bool with_prefix) {
    const TableSpec& table = *tables_[index];
    const FlatNames& names = table.flat;
    const bool names_stage = with_prefix && table.stage != kSourceName;
    const bool is_sole = names_stage && !names.sole_prefix.empty() && is_only_of_type(table);
    const std::string stage = names_stage && !is_sole ? table.stage + "_" : "";
    std::string prefix = table.name.empty() ? stage : stage + table.name + "_";
    if (is_sole) prefix = names.sole_prefix;
    if (!table.many) return add_values(prefix, {.cell = FlatCell::value, .table = index});

    add({prefix + "count", FlatCell::count, index});
    for (std::size_t row = 0; row < names.listed_rows; ++row) {
      add_values(fmt::format("{}{}_{}_", stage, names.row_name, row + 1),
                 {.cell = FlatCell::value, .table = index, .row = row});
    }
    if (!has_line_per_row(table)) return;
    add({prefix + "truncated", FlatCell::truncated, index});
    add_values(is_sole ? names.row_name + "_" : prefix, {.cell = FlatCell::item, .table = index});
  }

  std::vector<FlatColumn> take() { return std::move(columns_); }

 private:
  bool is_only_of_type(const TableSpec& table) const {
    return std::ranges::none_of(tables_, [&](const auto& other) {
      return other->stage_type == table.stage_type && other->stage != table.stage;
    });
  }

  void add_values(const std::string& prefix, FlatColumn flat) {
    for (const ColumnSpec& column : tables_[flat.table]->columns) {
      flat.name = prefix + column.name;
      if (column.in_csv) add(flat);
      ++flat.column;
    }
  }

  void add(FlatColumn column) {
    const std::string wanted = column.name;
    for (int number = 2; !taken_.insert(column.name).second; ++number) {
      column.name = fmt::format("{}_{}", wanted, number);
    }
    columns_.push_back(std::move(column));
  }

  const TableSpecs& tables_;
  std::set<std::string> taken_;
  std::vector<FlatColumn> columns_;
};

}  // namespace

std::vector<FlatColumn> flatten(const TableSpecs& tables, std::string_view only_stage,
                                std::set<std::string> taken) {
  using enum Group;
  Flattener flattener(tables, std::move(taken));
  const bool is_whole = only_stage.empty();
  for (const Group group : {own_prefix, stages, source, lists, source_lists}) {
    for (std::size_t index = 0; index < tables.size(); ++index) {
      const bool is_in = is_whole ? group != source_lists : tables[index]->stage == only_stage;
      if (is_in && group_of(*tables[index], tables) == group) flattener.add_table(index, is_whole);
    }
  }
  return flattener.take();
}

std::vector<std::string> stages_of(const TableSpecs& tables) {
  std::vector<std::string> stages;
  for (const auto& table : tables) {
    if (stages.empty() || stages.back() != table->stage) stages.push_back(table->stage);
  }
  return stages;
}

}  // namespace fovea
