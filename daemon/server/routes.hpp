// Decides what each HTTP request gets, without the socket.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "daemon/server/site.hpp"
#include "daemon/service/subscriber.hpp"

namespace fovea {

class Audience;

constexpr std::string_view kSubprotocol = "fovea.v1";

// Headers that are absent are empty.
struct HttpRequest {
  std::string_view method;
  std::string_view target;
  std::string_view host;
  std::string_view origin;
  bool is_upgrade = false;
  std::vector<std::string_view> subprotocols;
};

enum class HttpStatus : std::uint16_t {
  ok = 200,
  bad_request = 400,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  content_too_large = 413,
  upgrade_required = 426,
  unavailable = 503,
};

struct HttpResponse {
  HttpStatus status = HttpStatus::ok;
  std::string_view content_type;
  std::string body;
  std::string_view allowed_methods;  // For method_not_allowed.
};

struct WebSocketRoute {
  ClientCount::Ticket ticket;
  bool names_subprotocol = false;
};

// A snapshot or an MJPEG stream.
struct ImageRoute {
  ClientCount::Ticket ticket;
  ClientKind kind = ClientKind::snapshot;
  std::shared_ptr<Audience> audience;
  ImageRequest request;
};

// A ControlRequest still lacks its body.
using Route = std::variant<HttpResponse, WebSocketRoute, ImageRoute, ControlRequest>;

// Never blocks. Any thread may call it.
Route route(const HttpRequest& request, Site& site);

HttpResponse to_response(ControlReply reply);

// The reason as a line of plain text.
HttpResponse refusal(HttpStatus status, std::string_view reason);

}  // namespace fovea
