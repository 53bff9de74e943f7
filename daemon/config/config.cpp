#include "daemon/config/config.hpp"

#include "daemon/config/config_text.hpp"
#include "daemon/config/listen_address.hpp"
#include "daemon/config/problems.hpp"
#include "daemon/config/stream_table.hpp"

namespace fovea {
namespace {

constexpr std::int64_t kBytesPerMib = 1 << 20;

// A browser sends SCHEME://HOST[:PORT] and nothing after it, so anything else would never match.
bool is_origin(std::string_view text) {
  constexpr std::string_view kSeparator = "://";
  const std::size_t separator = text.find(kSeparator);
  if (separator == std::string_view::npos) return text == "*" || text == "null";
  const std::string_view host = text.substr(separator + kSeparator.size());
  return separator > 0 && !host.empty() && host.find_first_of("/?#* ") == std::string_view::npos;
}

std::vector<std::string> read_origins(const TomlNode& list, Problems& problems) {
  if (list.kind != TomlNode::Kind::list) {
    problems.add_mismatch(list, R"(a list such as ["https://lab.example:8443"])");
    return {};
  }
  std::vector<std::string> origins;
  for (const TomlNode& origin : list.children) {
    if (origin.text() != nullptr && is_origin(*origin.text())) {
      origins.push_back(*origin.text());
    } else {
      problems.add(
          origin.line,
          fmt::format(R"(an origin must be "SCHEME://HOST[:PORT]" with no path, or "*", not {})",
                      origin.describe()));
    }
  }
  return origins;
}

ServerSettings read_server(const TomlNode& table, Problems& problems) {
  ServerSettings server;
  const std::vector<ParamSpec> specs{
      ParamSpec::integer("max_clients", server.max_clients, 1, 100'000, {}),
      ParamSpec::integer("max_message_mib",
                         static_cast<std::int64_t>(server.max_message_bytes) / kBytesPerMib, 1,
                         2047, {}),
  };
  ParamMap given;
  for (const TomlNode& node : table.children) {
    if (node.key == "listen") {
      if (node.text() == nullptr) {
        problems.add_mismatch(node, R"(a string such as "127.0.0.1:8750")");
      } else {
        problems.passes(node.line, [&] { set_listen_address(server, *node.text()); });
      }
    } else if (node.key == "allowed_origins") {
      server.allowed_origins = read_origins(node, problems);
    } else if (auto value =
                   problems.param(node, "[server]", specs, {"listen", "allowed_origins"})) {
      given[node.key] = std::move(*value);
    }
  }
  const Params params("[server]", specs, given);
  server.max_clients = static_cast<int>(params.integer("max_clients"));
  server.max_message_bytes = params.integer("max_message_mib") * kBytesPerMib;
  return server;
}

DeviceOptions read_devices(const TomlNode& table, Problems& problems) {
  const DeviceOptions defaults;
  const std::vector<ParamSpec> specs{
      ParamSpec::number("memory_fraction", defaults.memory_fraction, 1e-6, 1, {}),
      ParamSpec::integer("cpu_threads", defaults.cpu_threads, 0, 1024, {}),
  };
  ParamMap given;
  for (const TomlNode& node : table.children) {
    if (auto value = problems.param(node, "[devices]", specs)) given[node.key] = std::move(*value);
  }
  const Params params("[devices]", specs, given);
  return {.memory_fraction = params.number("memory_fraction"),
          .cpu_threads = static_cast<int>(params.integer("cpu_threads"))};
}

Config read_config(const TomlNode& root, const StreamSettings& defaults, Problems& problems) {
  Config config;
  for (const TomlNode& node : root.children) {
    if (node.key == "server") {
      if (problems.is_table(node, "[server]")) config.server = read_server(node, problems);
    } else if (node.key == "devices") {
      if (problems.is_table(node, "[devices]")) config.devices = read_devices(node, problems);
    } else if (node.key == "streams") {
      if (problems.is_table(node, "[streams.NAME]"))
        config.streams = read_streams(node, defaults, problems);
    } else {
      const bool is_setting = node.kind == TomlNode::Kind::scalar;
      problems.add(
          node.line,
          is_setting
              ? fmt::format("'{}' must stand in a table: [server], [devices] or [streams.NAME]",
                            node.key)
              : unknown_name_message("table", node.key, {"server", "devices", "streams"}));
    }
  }
  return config;
}

}  // namespace

Config load_config(const std::filesystem::path& path, const BackendChoice& default_backend) {
  return parse_config(read_config_file(path), path, default_backend);
}

Config parse_config(std::string_view bytes, const std::filesystem::path& path,
                    const BackendChoice& default_backend) {
  Problems problems([&](int line) { return fmt::format("{}:{}", path.string(), line); });
  const StreamSettings defaults{.source = {.base_dir = path.parent_path()},
                                .backend = default_backend};
  Config config;
  try {
    config = read_config(parse_config_text(bytes), defaults, problems);
  } catch (const SyntaxError& error) {
    problems.add(error.line, error.what());
  }
  problems.throw_if_any();
  return config;
}

}  // namespace fovea
