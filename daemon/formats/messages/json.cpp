#include "daemon/formats/messages/json.hpp"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/utf8.hpp"
#include "daemon/formats/messages/documented_fields.hpp"
#include "daemon/formats/messages/json_number.hpp"
#include "daemon/formats/messages/result.hpp"

namespace fovea {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// One value in a message: a singular field, or an element of a repeated one.
struct ValuePlace {
  static constexpr int kSingular = -1;

  const Message& message;
  const FieldDescriptor* field;
  int index = kSingular;

  template <typename Singular, typename Repeated>
  auto read(Singular singular, Repeated repeated) const {
    const Reflection* reflection = message.GetReflection();
    return index == kSingular ? (reflection->*singular)(message, field)
                              : (reflection->*repeated)(message, field, index);
  }

  const Message& sub_message() const {
    const Reflection* reflection = message.GetReflection();
    return index == kSingular ? reflection->GetMessage(message, field)
                              : reflection->GetRepeatedMessage(message, field, index);
  }
};

void append_string(std::string& json, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  json += '"';
  if (std::ranges::all_of(text, is_plain)) {
    json.append(text) += '"';
    return;
  }
  for (const char c : valid_utf8(text)) {
    if (static_cast<unsigned char>(c) < ' ') {
      json += fmt::format("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') json += '\\';
    json += c;
  }
  json += '"';
}

void append_base64(std::string& json, std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  json += '"';
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= unsigned{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      json += i <= group.size() ? kDigits[(bits >> (18 - 6 * i)) % kDigits.size()] : '=';
    }
  }
  json += '"';
}

void append_enum(std::string& json, const FieldDescriptor& field, int number) {
  if (const auto* value = field.enum_type()->FindValueByNumber(number)) {
    append_string(json, value->name());
  } else {
    append_number(json, number);
  }
}

void append_message(std::string& json, const Message& message);

void append_value(std::string& json, const ValuePlace& place) {
  using R = Reflection;
  switch (place.field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return append_number(json, place.read(&R::GetInt32, &R::GetRepeatedInt32));
    case FieldDescriptor::CPPTYPE_INT64:
      return append_number(json, place.read(&R::GetInt64, &R::GetRepeatedInt64));
    case FieldDescriptor::CPPTYPE_UINT32:
      return append_number(json, place.read(&R::GetUInt32, &R::GetRepeatedUInt32));
    case FieldDescriptor::CPPTYPE_UINT64:
      return append_number(json, place.read(&R::GetUInt64, &R::GetRepeatedUInt64));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return append_number(json, place.read(&R::GetDouble, &R::GetRepeatedDouble));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return append_number(json, place.read(&R::GetFloat, &R::GetRepeatedFloat));
    case FieldDescriptor::CPPTYPE_BOOL:
      json += place.read(&R::GetBool, &R::GetRepeatedBool) ? "true" : "false";
      return;
    case FieldDescriptor::CPPTYPE_ENUM:
      return append_enum(json, *place.field,
                         place.read(&R::GetEnumValue, &R::GetRepeatedEnumValue));
    case FieldDescriptor::CPPTYPE_STRING: {
      const bool is_bytes = place.field->type() == FieldDescriptor::TYPE_BYTES;
      const std::string text = place.read(&R::GetString, &R::GetRepeatedString);
      return is_bytes ? append_base64(json, text) : append_string(json, text);
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return append_message(json, place.sub_message());
  }
}

// A frame may have thousands, and reflection takes longer than their numbers do.
void append_spot(std::string& json, const v1::Spot& spot) {
  constexpr std::size_t kLongestSpot = 12 * kLongestNumber;
  std::array<char, kLongestSpot> text{};
  char* end = put_number(put_text(text.data(), R"({"x":)"), spot.x());
  end = put_number(put_text(end, R"(,"y":)"), spot.y());
  end = put_number(put_text(end, R"(,"radius":)"), spot.radius());
  end = put_number(put_text(end, R"(,"score":)"), spot.score());
  end = put_number(put_text(end, R"(,"id":)"), spot.id());
  if (spot.has_mass()) {
    end = put_number(put_text(end, R"(,"mass":)"), spot.mass());
    end = put_number(put_text(end, R"(,"eccentricity":)"), spot.eccentricity());
    end = put_number(put_text(end, R"(,"error":)"), spot.error());
  }
  json.append(text.data(), put_text(end, "}") - text.data());
}

void append_list(std::string& json, const Message& message, const FieldDescriptor* field) {
  json += '[';
  const int size = message.GetReflection()->FieldSize(message, field);
  const bool has_spots = field->message_type() == v1::Spot::descriptor();
  for (int i = 0; i < size; ++i) {
    if (i > 0) json += ',';
    const ValuePlace item{message, field, i};
    has_spots ? append_spot(json, static_cast<const v1::Spot&>(item.sub_message()))
              : append_value(json, item);
  }
  json += ']';
}

void append_map(std::string& json, const Message& message, const FieldDescriptor* field) {
  std::vector<std::string> members(message.GetReflection()->FieldSize(message, field));
  int index = 0;
  for (std::string& member : members) {
    const Message& entry = ValuePlace{message, field, index++}.sub_message();
    append_value(member, {entry, entry.GetDescriptor()->map_key()});
    if (!member.starts_with('"')) member = fmt::format("\"{}\"", member);
    member += ':';
    append_value(member, {entry, entry.GetDescriptor()->map_value()});
  }
  std::ranges::sort(members);
  json += fmt::format("{{{}}}", fmt::join(members, ","));
}

void append_key(std::string& json, std::string_view key) {
  if (json.back() != '{') json += ',';
  append_string(json, key);
  json += ':';
}

// A row that the table lacks has null in every column.
void append_row(std::string& json, const Table& table, std::size_t row, bool with_lists) {
  for (std::size_t index = 0; index < table.spec().columns.size(); ++index) {
    const ColumnSpec& column = table.spec().columns[index];
    if (column.type == ColumnType::list && !with_lists) continue;
    append_key(json, column.name);
    const double number = row < table.rows() ? table.row(row)[index] : Table::kMissing;
    if (row < table.rows() && column.type == ColumnType::text) {
      append_string(json, table.text(row, index));
    } else if (row < table.rows() && column.type == ColumnType::list) {
      json += '[';
      for (const double item : table.list(index)) {
        if (json.back() != '[') json += ',';
        append_number(json, item);
      }
      json += ']';
    } else {
      append_json_cell(json, column.type, number);
    }
  }
}

// Adds members to an object that is open.
void append_table(std::string& json, const v1::Result& result, const v1::Table& message) {
  if (message.many()) {
    append_key(json, "count");
    append_number(json, message.rows());
    json += message.truncated() ? R"(,"truncated":true,)" : R"(,"truncated":false,)";
  }
  const DocumentedField* field = documented_field(message.field());
  const bool field_has_all = field != nullptr && message.columns().empty();
  if (message.many() && field_has_all && field->is_long) {
    return append_string(json += R"("rows_in":)", field->path);
  }
  const Table table = table_of(result, message);
  const bool with_lists = field == nullptr && table.spec().shape != Shape::polygons;
  if (!message.many()) return append_row(json, table, 0, with_lists);
  json += R"("rows":[)";
  for (std::size_t row = 0; row < table.rows(); ++row) {
    append_row(json += row > 0 ? ",{" : "{", table, row, false);
    json += '}';
  }
  json += ']';
}

void append_stages(std::string& json, const v1::Result& result) {
  json += R"(,"stages":{)";
  for (const std::string* stage = nullptr; const v1::Table& table : result.tables()) {
    if (stage == nullptr || *stage != table.stage()) {
      if (stage != nullptr) json += '}';
      stage = &table.stage();
      append_key(json, *stage);
      json += '{';
    }
    if (!table.name().empty()) append_key(json, table.name());
    if (!table.name().empty()) json += '{';
    append_table(json, result, table);
    if (!table.name().empty()) json += '}';
  }
  json += "}}";
}

void append_message(std::string& json, const Message& message) {
  const auto& description = *message.GetDescriptor();
  const auto* result =
      &description == v1::Result::descriptor() ? static_cast<const v1::Result*>(&message) : nullptr;
  json += '{';
  for (int i = 0; i < description.field_count(); ++i) {
    const FieldDescriptor* field = description.field(i);
    if (field->has_presence() && !message.GetReflection()->HasField(message, field)) continue;
    if (result != nullptr && field->number() == v1::Result::kTablesFieldNumber) {
      if (!result->tables().empty()) append_stages(json, *result);
      continue;
    }
    const bool is_input = result != nullptr && field->number() == v1::Result::kInputFieldNumber;
    if (is_input && result->input().empty()) continue;
    if (json.back() != '{') json += ',';
    json.append("\"").append(field->name()).append("\":");
    if (field->is_map()) {
      append_map(json, message, field);
    } else if (field->is_repeated()) {
      append_list(json, message, field);
    } else {
      append_value(json, {message, field});
    }
  }
  json += '}';
}

}  // namespace

std::string to_json(const Message& message) {
  std::string json;
  append_message(json, message);
  return json;
}

void append_json(std::string& json, const Message& message) { append_message(json, message); }

std::string to_json_string(std::string_view text) {
  std::string json;
  append_string(json, text);
  return json;
}

std::string to_json_base64(std::string_view bytes) {
  std::string json;
  append_base64(json, bytes);
  return json;
}

}  // namespace fovea
