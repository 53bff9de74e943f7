#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "daemon/sources/camera_search.hpp"
#include "daemon/sources/v4l2/driver.hpp"

namespace fovea::v4l2 {

// A paragraph for each camera in a folder such as /dev: its stable paths, modes and controls, or
// why it cannot be opened. It changes nothing, so cameras that are in use are listed too.
std::vector<std::string> describe_cameras(Driver& driver, const std::filesystem::path& folder);

// Those of them that a client may open. It touches no other device, and does not tell of any.
CameraSearch search_cameras(Driver& driver, const std::filesystem::path& folder,
                            const SourceRefusal& refusal_of);

}  // namespace fovea::v4l2
