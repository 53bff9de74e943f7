#include "daemon/formats/messages/catalog.hpp"

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "daemon/formats/messages/documented_fields.hpp"
#include "daemon/formats/messages/image_format.hpp"
#include "daemon/formats/messages/transform.hpp"
#include "daemon/formats/table/csv_table.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {
namespace {

// Both sides list the types in the same order.
static_assert(static_cast<int>(ParamType::numbers) == v1::ParamType_MAX);
static_assert(static_cast<int>(FlatCell::truncated) == v1::CsvCell_MAX);

struct ValueSetter {
  v1::Value& message;

  void operator()(bool flag) const { message.set_flag(flag); }
  void operator()(std::int64_t whole) const { message.set_integer(whole); }
  void operator()(double real) const { message.set_number(real); }
  void operator()(const std::string& text) const { message.set_text(valid_utf8(text)); }
  void operator()(const std::vector<double>& list) const {
    message.mutable_list()->mutable_values()->Assign(list.begin(), list.end());
  }
};

void fill(v1::Param& message, const ParamSpec& param) {
  message.set_name(param.name);
  message.set_type(static_cast<v1::ParamType>(param.type));
  *message.mutable_default_value() = to_message(param.default_value);
  message.set_help(valid_utf8(param.help));
  message.set_min(param.min);
  message.set_max(param.max);
  for (const std::string& choice : param.choices) message.add_choices(choice);
  message.set_max_length(static_cast<std::uint32_t>(param.max_length));
  message.set_is_action(param.is_action);
  message.set_is_code(param.text_kind != TextKind::plain && param.text_kind != TextKind::data_file);
  message.set_is_path(param.text_kind != TextKind::plain && param.text_kind != TextKind::code);
}

void fill(v1::Output& message, const OutputInfo& output) {
  message.set_name(output.name);
  message.set_format(to_message(output.spec.format));
  message.set_width(output.spec.width);
  message.set_height(output.spec.height);
  message.set_space(output.space);
  set_transform(message, output.to_source);
  message.set_has_marks(output.has_marks);
}

void fill(v1::ColumnInfo& message, const ColumnSpec& column) {
  message.set_name(column.name);
  message.set_type(static_cast<v1::ColumnType>(column.type));
  message.set_unit(column.unit);
  message.set_absolute_tolerance(column.tolerance.absolute);
  message.set_relative_tolerance(column.tolerance.relative);
  message.set_role(static_cast<v1::ColumnRole>(column.role));
  message.set_plot(column.plot);
}

void fill(v1::TableInfo& message, const TableSpec& table, const DocumentedField* field) {
  message.set_stage(table.stage);
  message.set_name(table.name);
  message.set_shape(static_cast<v1::Shape>(table.shape));
  message.set_many(table.many);
  message.set_color(table.color);
  message.set_space(table.space);
  if (field != nullptr) message.mutable_field()->assign(field->path);
  for (const ColumnSpec& column : table.columns) fill(*message.add_columns(), column);
}

void fill(v1::CsvLayout& layout, const TableSpecs& tables, const std::string& stage) {
  layout.set_stage(stage);
  for (const FlatColumn& column : csv_columns(tables, stage)) {
    v1::CsvColumn& message = *layout.add_columns();
    message.set_name(column.name);
    message.set_cell(static_cast<v1::CsvCell>(column.cell));
    message.set_table(static_cast<std::uint32_t>(column.table));
    message.set_column(static_cast<std::uint32_t>(column.column));
    message.set_row(static_cast<std::uint32_t>(column.row));
  }
}

}  // namespace

v1::Value to_message(const ParamValue& value) {
  v1::Value message;
  std::visit(ValueSetter{message}, value);
  return message;
}

ParamValue from_message(const v1::Value& value) {
  switch (value.kind_case()) {
    case v1::Value::kFlag:
      return value.flag();
    case v1::Value::kInteger:
      return value.integer();
    case v1::Value::kNumber:
      return value.number();
    case v1::Value::kText:
      return value.text();
    case v1::Value::kList:
      return std::vector<double>(value.list().values().begin(), value.list().values().end());
    case v1::Value::KIND_NOT_SET:
      break;
  }
  throw UsageError("a parameter's value is empty: set one of flag, integer, number, text or list");
}

v1::Stage to_message(const StageSpec& stage) {
  v1::Stage message;
  message.set_name(stage.name);
  message.set_type(stage.type);
  message.set_input(stage.input);
  for (const auto& [name, value] : stage.params) {
    (*message.mutable_params())[name] = to_message(value);
  }
  return message;
}

StageSpec from_message(const v1::Stage& stage) {
  StageSpec spec{.type = stage.type(), .name = stage.name(), .input = stage.input()};
  for (const auto& param : stage.params()) spec.params[param.first] = from_message(param.second);
  return spec;
}

void fill_stage_types(v1::Catalog& catalog) {
  for (const StageType& type : stage_types()) {
    v1::StageType& message = *catalog.add_stage_types();
    message.set_name(type.name);
    message.set_help(type.help);
    for (const ParamSpec& param : type.params) fill(*message.add_params(), param);
  }
}

v1::Declarations declarations_of(const PlanInfo& plan) {
  TableSpecs tables = plan.source_tables;
  for (auto& table : declare_tables(plan.stages)) tables.push_back(std::move(table));
  v1::Declarations message;
  FieldAssigner fields;
  for (const auto& table : tables) fill(*message.add_tables(), *table, fields.assign(*table));
  fill(*message.add_csv(), tables, "");
  for (const std::string& stage : stages_of(tables)) fill(*message.add_csv(), tables, stage);
  return message;
}

void fill_plan(v1::StreamInfo& stream, const PlanInfo& plan) {
  stream.set_revision(plan.revision);
  stream.clear_stages();
  for (const StageSpec& stage : plan.stages) {
    v1::Stage& message = *stream.add_stages() = to_message(stage);
    const StageType& type = find_stage_type(stage.type);
    if (!type.declares_params()) continue;
    for (const ParamSpec& param : type.declare(stage.params)) {
      fill(*message.add_declared_params(), param);
    }
  }
  stream.clear_outputs();
  for (const OutputInfo& output : plan.outputs) fill(*stream.add_outputs(), output);
  *stream.mutable_declarations() = declarations_of(plan);
}

}  // namespace fovea
