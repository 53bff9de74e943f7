#include "daemon/sources/credentials.hpp"

namespace fovea {

std::string without_credentials(std::string_view text) {
  constexpr std::string_view kSeparator = "://";
  std::string clean(text);
  for (auto at = clean.find(kSeparator); at != std::string::npos; at = clean.find(kSeparator, at)) {
    at += kSeparator.size();
    // Up to the last '@', since people leave '@' and '/' in passwords unescaped.
    const auto url = std::string_view(clean).substr(at, clean.find(' ', at) - at);
    if (const auto end = url.rfind('@'); end != std::string::npos) clean.erase(at, end + 1);
  }
  return clean;
}

}  // namespace fovea
