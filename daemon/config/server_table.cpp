#include "daemon/config/server_table.hpp"

#include "daemon/config/listen_address.hpp"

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

}  // namespace

ServerSettings read_server_table(const TomlNode& table, const std::filesystem::path& /*base_dir*/,
                                 Problems& problems) {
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

}  // namespace fovea
