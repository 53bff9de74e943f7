#include "daemon/sources/genicam/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/text.hpp"
#include "daemon/sources/genicam/features.hpp"

namespace fovea::genicam {
namespace {

constexpr double kUsPerMs = 1000;

struct AxisNames {
  const char* size;
  const char* size_label;
  const char* offset;
  const char* offset_label;
};

constexpr AxisNames kXAxis{"Width", "width", "OffsetX", "offset_x"};
constexpr AxisNames kYAxis{"Height", "height", "OffsetY", "offset_y"};

// Returns the message of its Error, if it throws one.
template <typename Step>
std::optional<std::string> attempt(const Step& step) try {
  step();
  return std::nullopt;
} catch (const Error& error) {
  return error.what();
}

void choose_if_offered(const Camera& camera, const char* feature, const std::string& choice) {
  if (camera.offers(feature, choice)) set_feature(camera, {feature, choice});
}

std::string choice_of(const Camera& camera, const char* feature) {
  const char* choice = camera.call(arv().camera_get_string, feature);
  return choice != nullptr ? choice : "";
}

// `scale` is the camera's unit over the user's. The result is in the camera's.
double fit_bounds(const Camera& camera, decltype(Aravis::camera_get_gain_bounds) get_bounds,
                  const char* key, double value, double scale = 1) try {
  double min = 0;
  double max = 0;
  camera.call(get_bounds, &min, &max);
  return fit_range(key, value, min / scale, max / scale) * scale;
} catch (const Error& error) {
  const std::string_view message = error.what();
  throw SettingError(key, message.starts_with(key)
                              ? std::string(message)
                              : fmt::format("cannot set {}: {}", key, message));
}

double fit_exposure_us(const Camera& camera, double exposure_ms) {
  return fit_bounds(camera, arv().camera_get_exposure_time_bounds, "exposure_ms", exposure_ms,
                    kUsPerMs);
}

double fit_gain(const Camera& camera, double gain) {
  return fit_bounds(camera, arv().camera_get_gain_bounds, "gain", gain);
}

void set_format(const Camera& camera, const std::string& wanted) {
  if (wanted.empty() && find_wire_format(choice_of(camera, "PixelFormat"))) return;
  std::vector<std::string> names;
  std::optional<WireFormat> best;
  const auto cost = [](const WireFormat& format) { return std::pair(format.bits, format.packing); };
  for (const std::string& name : camera.choices("PixelFormat")) {
    const std::optional<WireFormat> format = find_wire_format(name);
    if (!format) continue;
    names.push_back(name);
    const bool suits =
        wanted.empty() || lower_case(wanted) == lower_case(name) || format->is_called(wanted);
    if (suits && (!best || cost(*format) < cost(*best))) best = format;
  }
  if (names.empty()) {
    throw Error("none of the camera's formats can be read: {}",
                fmt::join(camera.choices("PixelFormat"), ", "));
  }
  if (!best) throw Error("{}", unknown_name_message("camera format", wanted, names));
  set_feature(camera, {"PixelFormat", best->name}, "format");
}

// The size and the offset each limit the other.
void set_axis(const Camera& camera, const AxisNames& names, const AxisRequest& axis) {
  if (axis.size) {
    if (camera.has(names.offset)) attempt([&] { set_feature(camera, {names.offset, "0"}); });
    set_feature(camera, {names.size, std::to_string(*axis.size)}, names.size_label);
  }
  if (axis.offset) {
    set_feature(camera, {names.offset, std::to_string(*axis.offset)}, names.offset_label);
  }
}

// The exposure and the rate each limit the other. Setting the rate switches triggers off.
void set_timing(const Camera& camera, const SetupRequest& request, const Brightness& brightness) {
  if (request.frames_per_second && request.trigger.empty()) {
    attempt([&] { set_brightness(camera, brightness); });
    camera.call(arv().camera_set_frame_rate, fit_bounds(camera, arv().camera_get_frame_rate_bounds,
                                                        "fps", *request.frames_per_second));
  }
  if (!request.trigger.empty()) {
    choose_if_offered(camera, "TriggerSelector", "FrameStart");
    choose_if_offered(camera, "TriggerMode", "Off");
    set_feature(camera, {"TriggerSource", request.trigger}, "trigger");
    camera.call(arv().camera_set_trigger, choice_of(camera, "TriggerSource").c_str());
  }
  set_brightness(camera, brightness);
}

// Returns the errors. Every pass keeps the order, so each feature has the selectors before it.
std::vector<std::string> set_features_once(const Camera& camera,
                                           const std::vector<FeatureValue>& features,
                                           bool runs_commands) {
  choose_if_offered(camera, "TriggerSelector", "FrameStart");
  std::vector<std::string> errors;
  for (const FeatureValue& feature : features) {
    if (is_command(camera, feature)) {
      if (runs_commands) set_feature(camera, feature);
    } else if (auto error = attempt([&] { set_feature(camera, feature); })) {
      errors.push_back(std::move(*error));
    }
  }
  return errors;
}

// A feature may unlock an earlier one, or widen its range.
void set_features(const Camera& camera, const std::vector<FeatureValue>& features) {
  for (std::size_t last_count = features.size() + 1;;) {
    const std::vector<std::string> errors = set_features_once(camera, features, false);
    if (errors.empty()) return;
    if (errors.size() >= last_count) throw Error("{}", errors.front());
    last_count = errors.size();
  }
}

bool waits_for_trigger(const Camera& camera) {
  const auto is_on = [&] {
    return camera.has("TriggerMode") && choice_of(camera, "TriggerMode") == "On";
  };
  if (is_on()) return true;
  if (!camera.has("TriggerSelector")) return false;
  return std::ranges::any_of(camera.choices("TriggerSelector"), [&](const std::string& trigger) {
    set_feature(camera, {"TriggerSelector", trigger});
    return is_on();
  });
}

Mode read_mode(const Camera& camera) {
  const std::string name = choice_of(camera, "PixelFormat");
  const std::optional<WireFormat> format = find_wire_format(name);
  if (!format) throw Error("the camera's format {} cannot be read; set 'format'", name);
  const auto side = [&](const char* feature) {
    const gint64 pixels = camera.call(arv().camera_get_integer, feature);
    return static_cast<int>(std::clamp<gint64>(pixels, 0, INT32_MAX));
  };
  Mode mode{.format = WireFormat(*format),
            .format_code =
                static_cast<std::uint32_t>(camera.call(arv().camera_get_integer, "PixelFormat")),
            .spec = {format->becomes, side("Width"), side("Height")},
            .payload_bytes = camera.call(arv().camera_get_payload),
            .is_triggered = waits_for_trigger(camera)};
  check_size(mode.spec);
  // Many cameras do not tell their rate unless it is fixed.
  if (!mode.is_triggered) {
    attempt([&] { mode.frames_per_second = camera.call(arv().camera_get_frame_rate); });
  }
  if (!std::isfinite(mode.frames_per_second)) mode.frames_per_second = 0;
  return mode;
}

}  // namespace

std::string to_string(const Mode& mode) {
  std::string text = fmt::format("{}x{} {}", mode.spec.width, mode.spec.height, mode.format.name);
  if (mode.is_triggered) return text + " at each trigger";
  if (mode.frames_per_second > 0) text += fmt::format(" at {:g} frames/s", mode.frames_per_second);
  return text;
}

Mode set_up(const Camera& camera, const SetupRequest& request, const Brightness& brightness) {
  // A program that crashed may have left it running, which locks the format and the size.
  attempt([&] { camera.call(arv().camera_stop_acquisition); });
  // Binning, a user set and the like decide what the rest may be, so features come first too.
  set_features_once(camera, request.features, true);
  choose_if_offered(camera, "AcquisitionMode", "Continuous");
  set_format(camera, request.format);
  set_axis(camera, kXAxis, request.x);
  set_axis(camera, kYAxis, request.y);
  set_timing(camera, request, brightness);
  set_features(camera, request.features);
  return read_mode(camera);
}

std::vector<LiveRange> brightness_ranges(const Camera& camera) {
  std::vector<LiveRange> ranges;
  const auto add = [&](const char* key, auto get_bounds, auto get_value, double scale) {
    double min = 0;
    double max = 0;
    try {
      camera.call(get_bounds, &min, &max);
      const double value = camera.call(get_value);
      if (!std::isfinite(max - min) || !std::isfinite(value)) return;
      ranges.push_back({key, min / scale, max / scale, value / scale});
    } catch (const Error&) {
      return;  // The camera lacks this feature.
    }
  };
  add("exposure_ms", arv().camera_get_exposure_time_bounds, arv().camera_get_exposure_time,
      kUsPerMs);
  add("gain", arv().camera_get_gain_bounds, arv().camera_get_gain, 1);
  return ranges;
}

void check_brightness(const Camera& camera, const Brightness& brightness) {
  if (brightness.exposure_ms) fit_exposure_us(camera, *brightness.exposure_ms);
  if (brightness.gain) fit_gain(camera, *brightness.gain);
}

void set_brightness(const Camera& camera, const Brightness& brightness) {
  if (brightness.exposure_ms) {
    choose_if_offered(camera, "ExposureAuto", "Off");
    camera.call(arv().camera_set_exposure_time, fit_exposure_us(camera, *brightness.exposure_ms));
  }
  if (brightness.gain) {
    choose_if_offered(camera, "GainAuto", "Off");
    camera.call(arv().camera_set_gain, fit_gain(camera, *brightness.gain));
  }
}

}  // namespace fovea::genicam
