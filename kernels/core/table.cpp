#include "kernels/core/table.hpp"

#include <algorithm>
#include <cmath>

namespace fovea {

ColumnSpec ColumnSpec::pixels(std::string name, double tolerance, std::string plot) {
  return {std::move(name), ColumnType::number, "px", {tolerance}, {}, std::move(plot)};
}

std::optional<std::size_t> TableSpec::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &ColumnSpec::name);
  return found != columns.end() ? std::optional(found - columns.begin()) : std::nullopt;
}

std::optional<std::size_t> TableSpec::find(ColumnRole role) const {
  const auto found = std::ranges::find(columns, role, &ColumnSpec::role);
  return found != columns.end() ? std::optional(found - columns.begin()) : std::nullopt;
}

Table::Table(std::shared_ptr<const TableSpec> spec)
    : spec_(std::move(spec)), width_(spec_->columns.size()) {
  numbers_.reserve(spec_->reserved_rows * width_);
  texts_.reserve(spec_->reserved_rows *
                 std::ranges::count(spec_->columns, ColumnType::text, &ColumnSpec::type));
  if (std::ranges::count(spec_->columns, ColumnType::list, &ColumnSpec::type) > 0) {
    lists_.resize(width_);
  }
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
  const double index = this->row(row)[column];
  return std::isnan(index) ? std::string_view() : texts_[static_cast<std::size_t>(index)];
}

void Table::set_text(std::size_t row, std::size_t column, std::string_view text) {
  if (used_texts_ == texts_.size()) texts_.emplace_back();
  texts_[used_texts_] = text;
  numbers_[row * width_ + column] = static_cast<double>(used_texts_++);
}

void Table::clear() {
  rows_ = used_texts_ = 0;
  truncated_ = false;
  notice_ = {};
  for (std::vector<double>& list : lists_) list.clear();
}

TableSpecs share(std::vector<TableSpec> specs) {
  TableSpecs shared;
  for (TableSpec& spec : specs) shared.push_back(std::make_shared<TableSpec>(std::move(spec)));
  return shared;
}

std::vector<Table> make_tables(const TableSpecs& specs) { return {specs.begin(), specs.end()}; }

std::span<const Table> tables_of(std::span<const Table> tables, std::string_view stage) {
  const auto is_its = [&](const Table& table) { return table.spec().stage == stage; };
  const auto first = std::ranges::find_if(tables, is_its);
  return {first, std::find_if_not(first, tables.end(), is_its)};
}

}  // namespace fovea
