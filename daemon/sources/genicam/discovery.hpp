// Finds and opens cameras. Any thread may call these.
#pragma once

#include <string>
#include <vector>

#include "daemon/sources/camera_search.hpp"
#include "daemon/sources/genicam/aravis.hpp"

namespace fovea::genicam {

// `name` is an IPv4 address, a serial number, or empty for the only camera. Only an address is sure
// to be opened without a broadcast. Throws Error.
Object<ArvDevice> open_device(const std::string& name);

// A line for each camera, or one that says why none can be used. It opens no GigE camera.
std::vector<std::string> describe_cameras();

// The same for a client. It searches only if that client may open "genicam:", which searches too.
CameraSearch search_cameras(const SourceRefusal& refusal_of);

}  // namespace fovea::genicam
