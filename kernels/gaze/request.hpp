#pragma once

#include <cstdint>
#include <vector>

#include "base/params.hpp"
#include "kernels/gaze/targets.hpp"

namespace fovea::gaze {

// What a client has asked of the stage, and the daemon has yet to finish.
struct Request {
  std::int64_t collects = 0;  // Each further one begins the collection again.
  std::int64_t validates = 0;
  bool drops = false;
  bool resets = false;
  std::vector<double> target;

  bool operator==(const Request&) const = default;
  bool needs_samples() const { return collects > 0 || validates > 0; }
  bool is_open() const { return needs_samples() || drops || resets; }
  Target target_with(const EyeSample& eye) const {
    return {{target[0], target[1]}, validates > 0, eye};
  }
};

// Both throw SettingError.
Request read_request(const Params& params);
// Those of `calibration`, less any that are being dropped or reset.
std::vector<Target> remaining_targets(const Params& params, const Request& request);

}  // namespace fovea::gaze
