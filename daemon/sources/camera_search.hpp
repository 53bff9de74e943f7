#pragma once

#include <functional>
#include <string>
#include <vector>

namespace fovea {

struct DetectedCamera {
  std::string title;
  std::vector<std::string> sources;  // The URIs that name it, the most stable first.
};

// What a search for one kind of camera found.
struct CameraSearch {
  std::vector<DetectedCamera> cameras;
  std::vector<std::string> notes;  // Why a camera may be missing.
};

// Returns why a client may not open a source, or nothing if it may.
using SourceRefusal = std::function<std::string(const std::string& uri)>;

}  // namespace fovea
