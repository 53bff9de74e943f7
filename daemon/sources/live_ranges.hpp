#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fovea {

// What a camera accepts for one of its live parameters, in that parameter's unit.
struct LiveRange {
  std::string param;
  double min = 0;
  double max = 0;
  std::optional<double> value;  // What the camera has now, if it tells.
};

// For a Source whose camera can be asked.
class LiveRanges {
 public:
  virtual ~LiveRanges() = default;
  // Empty while the camera is offline. Any thread may call it, and it may wait for the camera.
  // Throws Error if the camera is lost meanwhile.
  virtual std::vector<LiveRange> live_ranges() const = 0;
};

}  // namespace fovea
