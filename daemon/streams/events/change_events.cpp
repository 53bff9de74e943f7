#include "daemon/streams/events/change_events.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "daemon/config/overrides.hpp"
#include "daemon/streams/events/event_log.hpp"
#include "fovea/v1/status.pb.h"

namespace fovea {
namespace {

// The catalogue shows the source and the stages to every role. Any other text may be a path or an
// address that it does not show.
bool is_public(const std::string& key, const Override& change) {
  const TomlNode& value = change.value;
  const bool is_number =
      value.kind == TomlNode::Kind::scalar && value.value && value.text() == nullptr;
  return key == "source" || key == "stages" || key.find('.') != std::string::npos || is_number;
}

// Such as "[gray, edges from source]". A stage's input is named unless it is the stage before.
std::string stage_names(const StreamSettings& stream) {
  std::string names;
  std::string_view previous = kSourceName;
  for (const StageSpec& stage : stream.stages) {
    names += (names.empty() ? "" : ", ") + stage.name;
    if (!stage.input.empty() && stage.input != previous) names += " from " + stage.input;
    previous = stage.name;
  }
  return "[" + names + "]";
}

}  // namespace

void add_change_events(std::string_view stream, const StreamSettings& before,
                       const StreamSettings& after, std::string_view route) {
  const Overrides changes = find_overrides(before, after);
  for (const auto& [key, change] : changes) {
    // The parameters of a new stage are not listed one by one.
    const bool is_of_stage = key.find('.') != std::string::npos;
    if (is_of_stage && changes.contains("stages") && change.replaces == "unset") continue;
    const std::string line = describe({{key, change}}).front();
    Event event{.kind = EventKind::change,
                .stream = std::string(stream),
                .text = line.substr(0, line.rfind(" (was ")),
                .topic = key,
                .view_text = is_public(key, change) ? "" : key + " was changed",
                .was = change.replaces,
                .route = std::string(route)};
    if (key == "stages") {
      event.text = "stages = " + stage_names(after);
      event.was = stage_names(before);
    }
    event_log().add(std::move(event));
  }
}

void add_change_events(const v1::StreamChanges& changes, const std::vector<StreamSettings>& before,
                       const std::vector<StreamSettings>& after, std::string_view route) {
  for (const auto& [text, names] :
       {std::pair{"Added", &changes.added()}, std::pair{"Removed", &changes.removed()}}) {
    for (const std::string& name : *names) {
      event_log().add(
          {.kind = EventKind::change, .stream = name, .text = text, .route = std::string(route)});
    }
  }
  for (const auto* names : {&changes.changed(), &changes.restarted()}) {
    for (const std::string& name : *names) {
      const auto old = std::ranges::find(before, name, &StreamSettings::name);
      const auto next = std::ranges::find(after, name, &StreamSettings::name);
      if (old != before.end() && next != after.end()) add_change_events(name, *old, *next, route);
    }
  }
}

}  // namespace fovea
