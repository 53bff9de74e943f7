// /api/streams/NAME/playback. Neither call waits for the file.
#pragma once

#include <string_view>

#include "daemon/http/http_messages.hpp"

namespace fovea {

class Service;
struct PlaybackRequest;

// Throws UsageError.
PlaybackRequest parse_playback_json(std::string_view body);

HttpResponse get_playback(const Service& service, std::string_view stream);
HttpResponse post_playback(const Service& service, std::string_view stream, std::string_view body);

}  // namespace fovea
