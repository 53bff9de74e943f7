// The [server] table of a config, as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace fovea {

struct ServerSettings {
  std::string host = "127.0.0.1";  // A name or an address; IPv6 without brackets.
  std::uint16_t port = 8750;       // 0: any free port.
  // Pages that may open WebSockets, besides the daemon's own: "https://lab.example:8443", or "*".
  std::vector<std::string> allowed_origins;
  std::size_t max_message_bytes = std::size_t{64} << 20;  // Of one message from a client.
  int max_clients = 256;  // WebSockets, MJPEG streams and snapshots in progress.

  bool operator==(const ServerSettings&) const = default;
};

}  // namespace fovea
