// What a daemon is told to run, as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/recording/record_settings.hpp"
#include "daemon/sources/source.hpp"
#include "pipeline/device_info.hpp"
#include "pipeline/stage_spec.hpp"
#include "pipeline/urgency.hpp"

namespace fovea {

struct StreamSettings {
  std::string name;
  SourceSpec source;
  BackendChoice backend;
  std::vector<StageSpec> stages;
  int queue_frames = 2;  // How many frames may wait, besides those being processed.
  bool always = false;   // Compute every stage even when nobody subscribes.
  Urgency urgency;
  std::optional<RecordSettings> record;
};

struct ServerSettings {
  std::string host = "127.0.0.1";  // A name or an address; IPv6 without brackets.
  std::uint16_t port = 8750;       // 0: any free port.
  // Pages that may open WebSockets, besides the daemon's own: "https://lab.example:8443", or "*".
  std::vector<std::string> allowed_origins;
  std::size_t max_message_bytes = std::size_t{64} << 20;  // Of one message from a client.
  int max_clients = 256;  // WebSockets, MJPEG streams and snapshots in progress.
};

}  // namespace fovea
