#include "daemon/http/events.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/streams/events/event_json.hpp"
#include "daemon/streams/events/event_log.hpp"

namespace fovea {
namespace {

struct EventQuery {
  std::optional<std::string> stream;
  std::optional<EventKind> kind;
  std::int64_t after_revision = 0;
};

EventQuery parse_query(const HttpRequest& request) {
  EventQuery query;
  for (const auto& [key, value] : request.options()) {
    if (key == "stream") {
      query.stream = value;
    } else if (key == "kind") {
      query.kind = parse_event_kind(value);
    } else if (key == "after") {
      query.after_revision = parse_number<std::int64_t>(value).value_or(-1);
      if (query.after_revision < 0) {
        throw UsageError("after is '{}'; allowed: the revision of an earlier answer", value);
      }
    } else if (key != "token") {
      throw UsageError("{}",
                       unknown_name_message("option", key, {"stream", "kind", "after", "token"}));
    }
  }
  return query;
}

}  // namespace

HttpResponse list_events(const HttpRequest& request, bool has_control) try {
  const EventQuery query = parse_query(request);
  EventList list = event_log().list(query.after_revision);
  std::erase_if(list.events, [&](const Event& event) {
    return (query.stream && event.stream != query.stream) ||
           (query.kind && event.kind != query.kind);
  });
  for (Event& event : list.events) {
    std::string view_text = std::exchange(event.view_text, {});
    if (has_control || view_text.empty()) continue;
    event.text = std::move(view_text);
    event.was.clear();
  }
  return {HttpStatus::ok, "application/json", events_json(list)};
} catch (const UsageError& error) {
  return refusal(HttpStatus::bad_request, error.what());
}

}  // namespace fovea
