#include "daemon/transports/shm/socket_settings.hpp"

#include <sys/un.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fovea {
namespace {

constexpr unsigned kOwnerOnly = 0600;
constexpr unsigned kOwnerAndGroup = 0660;

unsigned parse_socket_mode(const std::string& text) {
  constexpr int kOctal = 8;
  constexpr unsigned kAllPermissions = 0777;
  const unsigned mode = parse_integer<unsigned>(text, kOctal).value_or(0);
  // Without its own access, the daemon could not tell later whether the socket is stale.
  if (mode <= kAllPermissions && (mode & kOwnerOnly) == kOwnerOnly) return mode;
  throw SettingError("mode", fmt::format(R"('mode' must be octal permissions that include the )"
                                         R"(owner's, such as "600", "660" or "666", not "{}")",
                                         text));
}

}  // namespace

std::vector<ParamSpec> socket_params() {
  return {ParamSpec::text("mode", "", "The socket's permissions: 600, or 660 if it has a group."),
          ParamSpec::text("group", "", "The socket's group, to which the daemon must belong.")};
}

SocketSettings socket_settings(const std::filesystem::path& base_dir, const std::string& path,
                               const Params& params) {
  SocketSettings settings{base_dir / path, kOwnerOnly, params.text("group")};
  if (!settings.path.has_filename() || path.empty() || path.find('\0') != std::string::npos) {
    throw SettingError("path", "a socket needs the path of a file, such as /run/fovea/camera");
  }
  constexpr std::size_t kMaxPath = sizeof(sockaddr_un::sun_path) - 1;
  if (settings.path.native().size() > kMaxPath) {
    throw SettingError("path", fmt::format("a socket's path holds {} bytes at most; shorten '{}'",
                                           kMaxPath, settings.path.string()));
  }
  if (!settings.group.empty()) settings.mode = kOwnerAndGroup;
  if (!params.text("mode").empty()) settings.mode = parse_socket_mode(params.text("mode"));
  return settings;
}

}  // namespace fovea
