// Events as /api/events gives them, and as the state folder keeps them.
#pragma once

#include <string>
#include <string_view>

#include "daemon/streams/events/event_log.hpp"

namespace fovea {

// Throws UsageError with the nearest valid name.
EventKind parse_event_kind(std::string_view name);

std::string events_json(const EventList& list);
// Throws Error.
EventList parse_events_json(std::string_view text);

}  // namespace fovea
