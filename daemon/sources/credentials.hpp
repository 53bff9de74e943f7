#pragma once

#include <string>
#include <string_view>

namespace fovea {

// `text` without the user names and passwords of any URLs in it.
std::string without_credentials(std::string_view text);

}  // namespace fovea
