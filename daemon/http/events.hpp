#pragma once

#include "daemon/http/http_messages.hpp"

namespace fovea {

// Answers GET /api/events. Only the control role is told what the catalogue does not show.
HttpResponse list_events(const HttpRequest& request, bool has_control);

}  // namespace fovea
