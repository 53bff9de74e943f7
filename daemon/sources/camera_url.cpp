#include "daemon/sources/camera_url.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "daemon/sources/source_uri.hpp"
#include "kernels/core/error.hpp"

namespace fovea {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kSeparator = "://";

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lower;
}

std::uint16_t default_port(std::string_view scheme) {
  static constexpr std::array<std::pair<std::string_view, std::uint16_t>, 4> kPorts{
      {{"rtsp", 554}, {"rtsps", 322}, {"http", 80}, {"https", 443}}};
  for (const auto& [known, port] : kPorts) {
    if (scheme == known) return port;
  }
  throw UsageError("a camera's address begins with rtsp://, rtsps://, http:// or https://");
}

std::uint16_t parse_port(std::string_view text) {
  std::uint16_t port = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, port);
  if (error != std::errc{} || end != last || port == 0) {
    throw UsageError("the port in the camera's address must be a number from 1 to 65535");
  }
  return port;
}

void read_host_and_port(std::string_view text, CameraUrl& url) {
  const bool is_ipv6 = text.starts_with('[') && text.find(']') != kNone;
  const std::size_t host_end = is_ipv6 ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  url.host = lower_case(is_ipv6 ? text.substr(1, host_end - 2) : text.substr(0, host_end));
  const auto is_allowed = [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_' ||
           (is_ipv6 && letter == ':');
  };
  const std::string_view rest = text.substr(host_end);
  if (url.host.empty() || !std::ranges::all_of(url.host, is_allowed) ||
      !(rest.empty() || rest.starts_with(':'))) {
    throw UsageError(
        "the camera's address has no valid host; write it as {}://USER:PASSWORD@HOST:PORT/PATH, "
        "with %40 for any '@' in the path",
        url.scheme);
  }
  if (!rest.empty()) url.port = parse_port(rest.substr(1));
}

}  // namespace

std::string CameraUrl::origin() const {
  return host.find(':') != kNone ? fmt::format("{}://[{}]:{}", scheme, host, port)
                                 : fmt::format("{}://{}:{}", scheme, host, port);
}

CameraUrl parse_camera_url(std::string_view text) {
  const std::size_t separator = text.find(kSeparator);
  CameraUrl url{.scheme = separator == kNone ? "" : lower_case(text.substr(0, separator))};
  url.port = default_port(url.scheme);
  text.remove_prefix(separator + kSeparator.size());

  if (const std::size_t at = text.rfind('@'); at != kNone) {
    const std::size_t colon = std::min(text.find(':'), at);
    url.user = percent_decoded(text.substr(0, colon));
    if (colon < at) url.password = percent_decoded(text.substr(colon + 1, at - colon - 1));
    text.remove_prefix(at + 1);
  }
  const std::size_t target = std::min(text.find_first_of("/?"), text.size());
  read_host_and_port(text.substr(0, target), url);
  url.target = text.substr(target);
  if (!url.target.starts_with('/')) url.target.insert(0, "/");
  const auto is_blank = [](unsigned char letter) { return letter <= ' '; };
  if (std::ranges::any_of(url.target, is_blank)) {
    throw UsageError("the camera's address holds a space or a control character; write %20");
  }
  return url;
}

}  // namespace fovea
