// Brings a camera into the state that a user has asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/sources/genicam/camera.hpp"
#include "daemon/sources/genicam/feature_list.hpp"
#include "daemon/sources/genicam/wire_format.hpp"
#include "daemon/sources/live_ranges.hpp"

namespace fovea::genicam {

// Here and below, what is absent or empty stays as the camera has it.
struct AxisRequest {
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> offset;
};

// What may change while frames flow.
struct Brightness {
  std::optional<double> exposure_ms;
  std::optional<double> gain;
};

struct SetupRequest {
  std::string format;
  AxisRequest x;
  AxisRequest y;
  std::optional<double> frames_per_second;
  std::string trigger;
  std::vector<FeatureValue> features;
};

// What the camera will send.
struct Mode {
  WireFormat format;
  std::uint32_t format_code = 0;
  ImageSpec spec;
  std::size_t payload_bytes = 0;
  double frames_per_second = 0;  // 0 if it is not known.
  bool is_triggered = false;
};

// "640x480 Mono8 at 500 frames/s"
std::string to_string(const Mode& mode);

// Throws Error, with the camera's own choices or range.
Mode set_up(const Camera& camera, const SetupRequest& request, const Brightness& brightness);

// Of the exposure and the gain, where the camera has them.
std::vector<LiveRange> brightness_ranges(const Camera& camera);

// These two throw SettingError, with the camera's range.
void check_brightness(const Camera& camera, const Brightness& brightness);
// It switches the automatic exposure or gain off.
void set_brightness(const Camera& camera, const Brightness& brightness);

}  // namespace fovea::genicam
