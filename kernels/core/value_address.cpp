#include "kernels/core/value_address.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/flat_columns.hpp"

namespace fovea {
namespace {

bool holds_number(const ColumnSpec& column) {
  return column.type != ColumnType::text && column.type != ColumnType::list;
}

ValueAddress address_of(const FlatColumn& flat, const TableSpecs& tables) {
  const TableSpec& table = *tables[flat.table];
  ValueAddress address{.text = table.stage + "." + flat.name,
                       .stage = table.stage,
                       .table = table.name,
                       .row = flat.row};
  if (flat.cell == FlatCell::count) {
    address.kind = ValueAddress::Kind::count;
    address.column = {"count", ColumnType::integer};
  } else if (flat.cell == FlatCell::truncated) {
    address.kind = ValueAddress::Kind::truncated;
    address.column = {"truncated", ColumnType::flag};
  } else {
    address.column = table.columns[flat.column];
  }
  return address;
}

// What may follow "STAGE.". Of two with one name, the first counts.
std::vector<FlatColumn> names_in_stage(const TableSpecs& tables, std::string_view stage) {
  std::vector<FlatColumn> names = flatten(tables, stage);
  std::set<std::string> taken;
  for (const FlatColumn& flat : names) taken.insert(flat.name);
  const auto add = [&](FlatColumn flat) {
    if (taken.insert(flat.name).second) names.push_back(std::move(flat));
  };
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const TableSpec& table = *tables[index];
    if (table.stage != stage) continue;
    const std::string prefix = table.name.empty() ? "" : table.name + ".";
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      add({prefix + table.columns[column].name, FlatCell::item, index, column});
    }
    add({prefix + "count", FlatCell::count, index});
    if (table.many) add({prefix + "truncated", FlatCell::truncated, index});
  }
  return names;
}

// Takes "[N]" out of an address.
std::optional<std::size_t> take_row(std::string& address) {
  const std::size_t open = address.find('[');
  if (open == std::string::npos) return std::nullopt;
  const std::size_t close = address.find("].", open);
  const auto row = parse_integer<std::size_t>(trim(address.substr(open + 1, close - open - 1)));
  if (close == std::string::npos || !row) {
    throw UsageError("'{}': a row is counted from 0, and comes before the column, as in beads[0].x",
                     address);
  }
  address.erase(open, close + 1 - open);
  return row;
}

// As a formula can spell it.
std::string as_word(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

std::string table_prefix(const TableSpec& table) {
  return table.stage + "." + (table.name.empty() ? "" : table.name + ".");
}

// Both give the number of named rows if there is none such.
std::size_t row_named(const TableSpec& table, const std::string& name) {
  return std::ranges::find(table.row_names, name) - table.row_names.begin();
}

std::size_t row_spelled(const TableSpec& table, const std::string& text) {
  const std::size_t row = row_named(table, text);
  if (row < table.row_names.size()) return row;
  return std::ranges::find(table.row_names, text, as_word) - table.row_names.begin();
}

// Takes the name of a row out of an address, and gives that name as its table spells it.
std::string take_row_name(std::string& address, const TableSpecs& tables) {
  const std::size_t end = address.rfind('.');
  for (const auto& table : tables) {
    const std::string prefix = table_prefix(*table);
    const std::vector<std::string>& names = table->row_names;
    if (names.empty() || !address.starts_with(prefix) || end < prefix.size()) continue;
    const std::string name = address.substr(prefix.size(), end - prefix.size());
    if (const std::size_t row = row_spelled(*table, name); row < names.size()) {
      address.erase(prefix.size(), name.size() + 1);
      return names[row];
    }
    const auto is_meant = [&](const auto& other) {
      return other->name.size() > table->name.size() && address.starts_with(table_prefix(*other));
    };
    if (std::ranges::any_of(tables, is_meant)) continue;
    throw UsageError("'{}': {}", address, unknown_name_message("row", name, names));
  }
  return {};
}

void list_named_rows(const TableSpec& table, std::vector<ValueAddress>& values) {
  for (std::size_t row = 0; row < table.row_names.size(); ++row) {
    const std::string& name = table.row_names[row];
    if (name.empty() || row_named(table, name) != row) continue;
    const std::string word = row_spelled(table, as_word(name)) == row ? as_word(name) : name;
    for (const ColumnSpec& column : table.columns) {
      if (column.type != ColumnType::number) continue;
      values.push_back({.text = table_prefix(table) + word + "." + column.name,
                        .stage = table.stage,
                        .table = table.name,
                        .row = row,
                        .row_name = name,
                        .column = column});
    }
  }
}

FlatColumn find_named(const std::string& address, const TableSpecs& tables) {
  const std::string stage = address.substr(0, address.find('.'));
  const std::vector<std::string> stages = stages_of(tables);
  if (std::ranges::count(stages, stage) == 0) {
    throw UsageError("'{}': {}", address, unknown_name_message("measuring stage", stage, stages));
  }
  const std::vector<FlatColumn> names = names_in_stage(tables, stage);
  if (stage == address) {
    throw UsageError("'{0}' is a stage; name one of its columns, such as {0}.{1}", stage,
                     names.front().name);
  }
  const std::string column = address.substr(stage.size() + 1);
  const auto found = std::ranges::find(names, column, &FlatColumn::name);
  if (found != names.end()) return *found;
  const TableSpec& first = *tables[names.front().table];
  if (row_spelled(first, column) < first.row_names.size()) {
    throw UsageError("'{0}' is a row; name one of its columns, such as {0}.x", address);
  }
  std::vector<std::string> allowed;
  for (const FlatColumn& name : names) {
    if (holds_number(address_of(name, tables).column)) allowed.push_back(name.name);
  }
  throw UsageError("'{}': {}", address, unknown_name_message("column", column, allowed));
}

}  // namespace

ValueAddress resolve_value(std::string_view text, const TableSpecs& tables) {
  std::string without_row(text);
  const std::optional<std::size_t> row = take_row(without_row);
  const std::string row_name = row ? "" : take_row_name(without_row, tables);
  const FlatColumn flat = find_named(without_row, tables);
  ValueAddress address = address_of(flat, tables);
  address.text = text;
  if (!holds_number(address.column)) throw UsageError("'{}' is not a single number", text);
  if ((row || !row_name.empty()) && (flat.cell != FlatCell::item || !tables[flat.table]->many)) {
    throw UsageError("'{}' has one value in a frame; write {}", text, without_row);
  }
  address.row = row.value_or(address.row);
  address.row_name = row_name;
  if (!row_name.empty()) address.row = row_named(*tables[flat.table], row_name);
  return address;
}

std::vector<ValueAddress> list_values(const TableSpecs& tables) {
  std::vector<ValueAddress> values;
  for (const std::string& stage : stages_of(tables)) {
    if (stage == kSourceName) continue;
    for (const FlatColumn& flat : flatten(tables, stage)) {
      if (flat.cell != FlatCell::value && flat.cell != FlatCell::count) continue;
      ValueAddress address = address_of(flat, tables);
      if (holds_number(address.column)) values.push_back(std::move(address));
      if (flat.cell == FlatCell::count) list_named_rows(*tables[flat.table], values);
    }
  }
  return values;
}

const Table* find_table(const ValueAddress& address, std::span<const Table> tables) {
  const auto found = std::ranges::find_if(tables, [&](const Table& table) {
    return table.spec().name == address.table && table.spec().stage == address.stage;
  });
  return found != tables.end() ? &*found : nullptr;
}

double read_value(const ValueAddress& address, std::span<const Table> tables) {
  const Table* table = find_table(address, tables);
  if (table == nullptr) return Table::kMissing;
  if (address.kind == ValueAddress::Kind::count) return static_cast<double>(table->rows());
  if (address.kind == ValueAddress::Kind::truncated) return table->truncated() ? 1 : 0;
  const std::optional<std::size_t> column = table->spec().find(address.column.name);
  std::size_t row = address.row;
  if (!address.row_name.empty()) {
    const std::vector<std::string>& names = table->spec().row_names;
    const bool has_moved = row >= names.size() || names[row] != address.row_name;
    if (has_moved) row = row_named(table->spec(), address.row_name);
    if (row == names.size()) return Table::kMissing;
  }
  if (!column || row >= table->rows() || !holds_number(table->spec().columns[*column])) {
    return Table::kMissing;
  }
  return table->row(row)[*column];
}

}  // namespace fovea
