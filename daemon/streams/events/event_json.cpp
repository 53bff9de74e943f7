#include "daemon/streams/events/event_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "base/error.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/formats/messages/json.hpp"

namespace fovea {
namespace {

std::string event_json(const Event& event) {
  return fmt::format(
      R"({{"id":{},"kind":"{}","stream":{},"text":{},"was":{},"route":{},"count":{},)"
      R"("first_ms":{},"last_ms":{},"duration_ms":{},"ongoing":{}{}}})",
      event.id, kEventKindNames.at(static_cast<std::size_t>(event.kind)),
      to_json_string(event.stream), to_json_string(event.text), to_json_string(event.was),
      to_json_string(event.route), event.count, event.first_ms, event.last_ms, event.duration_ms,
      event.is_ongoing,
      event.view_text.empty() ? "" : R"(,"view_text":)" + to_json_string(event.view_text));
}

template <typename Value>
Value field(const TomlNode& table, std::string_view key) {
  const TomlNode* node = table.find(key);
  if (node == nullptr || !node->value || !std::holds_alternative<Value>(*node->value)) {
    throw Error("'{}' is missing or has the wrong type", key);
  }
  return std::get<Value>(*node->value);
}

Event read_event(const TomlNode& table) {
  const bool has_view_text = table.find("view_text") != nullptr;
  return {.kind = parse_event_kind(field<std::string>(table, "kind")),
          .stream = field<std::string>(table, "stream"),
          .text = field<std::string>(table, "text"),
          .view_text = has_view_text ? field<std::string>(table, "view_text") : "",
          .was = field<std::string>(table, "was"),
          .route = field<std::string>(table, "route"),
          .count = field<std::int64_t>(table, "count"),
          .first_ms = field<std::int64_t>(table, "first_ms"),
          .last_ms = field<std::int64_t>(table, "last_ms"),
          .duration_ms = field<std::int64_t>(table, "duration_ms")};
}

}  // namespace

EventKind parse_event_kind(std::string_view name) {
  const auto* found = std::ranges::find(kEventKindNames, name);
  if (found != kEventKindNames.end()) {
    return static_cast<EventKind>(found - kEventKindNames.begin());
  }
  throw UsageError(
      "{}", unknown_name_message("kind", name, {kEventKindNames.begin(), kEventKindNames.end()}));
}

std::string events_json(const EventList& list) {
  std::string json =
      fmt::format(R"({{"since_ms":{},"saved":{},"revision":{},"total":{},"events":[)",
                  list.since_ms, list.is_saved, list.revision, list.total);
  for (const Event& event : list.events) {
    json += &event == list.events.data() ? "\n" : ",\n";
    json += event_json(event);
  }
  return json + "]}\n";
}

EventList parse_events_json(std::string_view text) {
  const TomlNode root = parse_json_table(text);
  const TomlNode* events = root.find("events");
  if (events == nullptr) throw Error("'events' is missing");
  EventList list{.since_ms = field<std::int64_t>(root, "since_ms")};
  for (const TomlNode& table : events->children) list.events.push_back(read_event(table));
  return list;
}

}  // namespace fovea
