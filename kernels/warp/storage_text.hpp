#pragma once

#include <string>
#include <string_view>

namespace fovea::warp {

// A file's YAML, XML or JSON in the form that cv::FileStorage needs. Throws Error for text that
// would crash its parsers, or keep them from returning.
std::string storage_text(std::string_view contents);

}  // namespace fovea::warp
