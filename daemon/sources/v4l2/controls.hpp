// Exposure, gain and a camera's other controls.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/sources/live_ranges.hpp"
#include "daemon/sources/v4l2/camera.hpp"

namespace fovea::v4l2 {

struct NamedValue {
  std::string name;
  std::int64_t value = 0;
};

// What is absent stays as the camera has it.
struct ControlRequest {
  std::optional<double> exposure_ms;
  std::optional<std::int64_t> gain;
  std::vector<NamedValue> others;  // Set last, in this order.
};

// Reads "brightness=140,contrast=20". Throws SettingError.
std::vector<NamedValue> parse_controls(std::string_view text);

// Returns a warning for each value that could not be set as it was given. Throws only if the
// camera is gone.
std::vector<std::string> set_controls(const Camera& camera, const ControlRequest& request);
// Throws SettingError for a control that the camera lacks, or a value outside its range.
void check_controls(const Camera& camera, const ControlRequest& request);
// Sets every value as it was given, or else puts the controls back and throws Error.
void change_controls(const Camera& camera, const ControlRequest& request);

// Of the exposure and the gain, where the camera has them.
std::vector<LiveRange> read_live_ranges(const Camera& camera);

// "gain=4 (0..255)" for each control that can be set.
std::vector<std::string> describe_controls(const Camera& camera);

}  // namespace fovea::v4l2
