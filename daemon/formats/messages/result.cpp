#include "daemon/formats/messages/result.hpp"

#include <algorithm>
#include <utility>

#include "base/utf8.hpp"
#include "daemon/formats/messages/documented_fields.hpp"

namespace fovea {
namespace {

// Both sides list the values in the same order.
static_assert(static_cast<int>(Shape::polygons) == v1::Shape_MAX);
static_assert(static_cast<int>(ColumnType::list) == v1::ColumnType_MAX);
static_assert(static_cast<int>(ColumnRole::edge) == v1::ColumnRole_MAX);

void fill_column(v1::Column& message, const Table& table, std::size_t column) {
  const ColumnSpec& spec = table.spec().columns[column];
  message.set_name(spec.name);
  message.set_type(static_cast<v1::ColumnType>(spec.type));
  message.set_role(static_cast<v1::ColumnRole>(spec.role));
  if (spec.type == ColumnType::list) {
    return message.mutable_numbers()->Assign(table.list(column).begin(), table.list(column).end());
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (spec.type == ColumnType::text) {
      message.add_texts()->assign(table.text(row, column));
    } else {
      message.add_numbers(table.row(row)[column]);
    }
  }
}

void add_table(v1::Result& result, const Table& table, const DocumentedField* field) {
  const TableSpec& spec = table.spec();
  v1::Table& message = *result.add_tables();
  message.set_stage(spec.stage);
  if (!spec.name.empty()) message.set_name(spec.name);
  message.set_shape(static_cast<v1::Shape>(spec.shape));
  message.set_many(spec.many);
  message.set_color(spec.color);
  if (!spec.space.empty()) message.set_space(spec.space);
  message.set_rows(static_cast<std::uint32_t>(table.rows()));
  message.set_truncated(table.truncated());
  std::size_t column = 0;
  if (field != nullptr) {
    message.mutable_field()->assign(field->path);
    field->write(table, result);
    column = field->table.columns.size();
  }
  for (; column < spec.columns.size(); ++column) fill_column(*message.add_columns(), table, column);
}

void read_column(const v1::Column& message, Table& table, std::size_t column) {
  const ColumnType type = table.spec().columns[column].type;
  if (type == ColumnType::list && table.rows() == 0) table.add_row();
  if (type == ColumnType::list) return table.set(0, column, message.numbers());
  const int given = type == ColumnType::text ? message.texts_size() : message.numbers_size();
  for (int row = 0; row < (table.spec().many ? given : std::min(given, 1)); ++row) {
    if (std::cmp_equal(row, table.rows())) table.add_row();
    if (type == ColumnType::text) {
      table.set(row, column, message.texts(row));
    } else {
      table.set(row, column, message.numbers(row));
    }
  }
}

void read_table(const v1::Result& result, const v1::Table& message, Table& table) {
  const DocumentedField* field = documented_field(table.spec());
  if (field != nullptr && field->path == message.field()) field->read(result, table);
  table.set_truncated(message.truncated());
  if (message.rows() == 0) return;
  for (const v1::Column& column : message.columns()) {
    if (const auto index = table.spec().find(column.name())) read_column(column, table, *index);
  }
}

}  // namespace

// Result::Clear() would free the sub-messages, and with them the bodies' large array, so each field
// is overwritten instead.
void fill_result(v1::Result& message, std::string_view stream, const FrameResult& result) {
  const FrameInfo& frame = result.frame;
  message.mutable_stream()->assign(stream);
  message.set_frame_id(frame.id);
  message.set_frame_name(valid_utf8(frame.name));
  message.set_capture_time_ns(frame.capture_time_ns);
  message.set_ready_time_ns(frame.ready_time_ns);
  message.set_run_id(frame.run_id);
  message.set_media_time_ns(frame.media_time_ns);
  message.set_revision(result.plan.revision);
  if (frame.camera) {
    message.set_camera_time_ns(frame.camera->time_ns);
    message.set_camera_frame_id(frame.camera->frame_id);
  } else {
    message.clear_camera_time_ns();
    message.clear_camera_frame_id();
  }

  message.clear_markers();
  for (const Marker& marker : frame.markers) {
    v1::Marker& added = *message.add_markers();
    added.set_text(marker.text);
    added.set_time_ns(marker.time_ns);
  }
  message.clear_tables();
  clear_documented_lists(message);
  FieldAssigner fields;
  for (const Table& table : frame.tables) add_table(message, table, fields.assign(table.spec()));
  for (const Table& table : result.tables) add_table(message, table, fields.assign(table.spec()));
  fields.clear_unassigned(message);
  message.set_publish_time_ns(now_ns());
}

std::shared_ptr<const TableSpec> spec_of(const v1::Table& message) {
  const DocumentedField* field = documented_field(message.field());
  auto spec = std::make_shared<TableSpec>(field != nullptr ? field->table : TableSpec{});
  spec->stage = message.stage();
  spec->space = message.space();
  if (field == nullptr) {
    spec->name = message.name();
    spec->shape = static_cast<Shape>(message.shape());
    spec->many = message.many();
    spec->color = message.color();
  }
  for (const v1::Column& column : message.columns()) {
    spec->columns.push_back({.name = column.name(),
                             .type = static_cast<ColumnType>(column.type()),
                             .role = static_cast<ColumnRole>(column.role())});
  }
  return spec;
}

TableSpecs source_tables_of(const v1::Result& result) {
  if (result.tables().empty()) return source_tables_in_fields(result);
  TableSpecs specs;
  for (const v1::Table& table : result.tables()) {
    if (table.stage() == kSourceName) specs.push_back(spec_of(table));
  }
  return specs;
}

std::vector<Table> read_tables(const v1::Result& result, const TableSpecs& specs) {
  std::vector<Table> tables = make_tables(specs);
  if (result.tables().empty()) {
    // The first release had only the fields, and each stage overwrote those of the ones before it.
    FieldAssigner fields;
    for (auto table = tables.rbegin(); table != tables.rend(); ++table) {
      if (const DocumentedField* field = fields.assign(table->spec())) field->read(result, *table);
    }
  }
  // There may be hundreds, and they are usually in the same order, so each search goes on from the
  // last.
  const int count = result.tables_size();
  int next = 0;
  for (Table& table : tables) {
    for (int tried = 0; tried < count; ++tried) {
      const v1::Table& message = result.tables(next);
      next = (next + 1) % count;
      if (message.name() != table.spec().name || message.stage() != table.spec().stage) continue;
      read_table(result, message, table);
      break;
    }
  }
  return tables;
}

Table table_of(const v1::Result& result, const v1::Table& message) {
  Table table(spec_of(message));
  read_table(result, message, table);
  return table;
}

}  // namespace fovea
