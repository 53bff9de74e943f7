#include "daemon/sources/genicam/settings.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>

namespace fovea::genicam {
namespace {

constexpr std::string_view kAutoFormat = "auto";
constexpr int kUnset = -1;
constexpr double kMaxRate = 1e6;
constexpr double kMaxExposureMs = 3600e3;
constexpr double kMaxTimeoutS = 1e9;
constexpr double kMaxCount = 1e15;
// Multicast and broadcast addresses begin here.
constexpr std::uint32_t kFirstGroupAddress = 0xe0000000;

template <typename Number>
std::optional<Number> if_positive(Number value) {
  return value > 0 ? std::optional(value) : std::nullopt;
}

AxisRequest read_axis(const Params& params, std::string_view size, std::string_view offset) {
  AxisRequest axis{.size = if_positive(params.integer(size))};
  if (params.integer(offset) != kUnset) axis.offset = params.integer(offset);
  return axis;
}

}  // namespace

SourceType camera_type() {
  return {
      .name = "genicam:",
      .help =
          "A GigE Vision or USB3 Vision camera: its address, its serial number, or nothing for "
          "the only one.",
      .params =
          {ParamSpec::text("format", std::string(kAutoFormat),
                           "The pixel format, such as Mono8, Mono12p, BayerRG8, gray16 or bayer."),
           ParamSpec::integer("width", 0, 0, kMaxImageSide,
                              "The frame's width; 0 keeps the camera's setting."),
           ParamSpec::integer("height", 0, 0, kMaxImageSide,
                              "The frame's height; 0 keeps the camera's setting."),
           ParamSpec::integer(
               "offset_x", kUnset, kUnset, kMaxImageSide,
               "The region's left edge; -1 keeps the camera's, unless a width is given."),
           ParamSpec::integer(
               "offset_y", kUnset, kUnset, kMaxImageSide,
               "The region's top edge; -1 keeps the camera's, unless a height is given."),
           ParamSpec::number(
               "fps", 0, 0, kMaxRate,
               "Frames per second, or the trigger's rate; 0 keeps the camera's setting."),
           ParamSpec::number("exposure_ms", 0, 0, kMaxExposureMs,
                             "A fixed exposure time; 0 keeps the camera's setting."),
           ParamSpec::number("gain", kUnset, kUnset, INT32_MAX,
                             "The gain in the camera's unit, usually dB; -1 keeps its setting."),
           ParamSpec::text("trigger", "", "The input that starts each frame, such as Line1."),
           ParamSpec::text("features", "", "Other features, such as ReverseX=true,Gamma=0.5."),
           ParamSpec::flag("packet_resend", true,
                           "Ask a GigE camera for lost packets. Later frames wait for them."),
           ParamSpec::number("timeout_s", 0, 0, kMaxTimeoutS,
                             "Reopen the camera after this long without a frame; 0 is automatic."),
           ParamSpec::integer("frames", 0, 0, kMaxCount,
                              "How many frames `fovea run` takes; 0 runs until interrupted.")},
      .live_params = {"exposure_ms", "gain"},
      .table_params = {"features"}};
}

std::string camera_name(std::string_view given) {
  if (given.starts_with("//")) given.remove_prefix(2);
  std::string name(given);
  in_addr address{};
  const bool is_address = inet_pton(AF_INET, name.c_str(), &address) == 1 && address.s_addr != 0 &&
                          ntohl(address.s_addr) < kFirstGroupAddress;
  const bool is_serial = std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  });
  if (is_address || is_serial) return name;
  throw UsageError(
      "name a camera by its IPv4 address or its serial number, as in genicam:192.0.2.10?fps=100; "
      "`fovea devices` lists them");
}

Settings read_settings(const SourceRequest& request) {
  const Params& params = request.params;
  const std::string& format = params.text("format");
  Settings settings{.name = camera_name(request.name),
                    .setup = SetupRequest{.format = format == kAutoFormat ? "" : format,
                                          .x = read_axis(params, "width", "offset_x"),
                                          .y = read_axis(params, "height", "offset_y"),
                                          .frames_per_second = if_positive(params.number("fps")),
                                          .trigger = params.text("trigger"),
                                          .features = parse_features(params.text("features"))},
                    .asks_for_resends = params.flag("packet_resend"),
                    .timeout_s = if_positive(params.number("timeout_s"))};
  if (request.mode == SourceMode::batch)
    settings.batch_frames = if_positive(params.integer("frames"));
  return settings;
}

Brightness read_brightness(const Params& params) {
  Brightness brightness{.exposure_ms = if_positive(params.number("exposure_ms"))};
  if (params.number("gain") != kUnset) brightness.gain = params.number("gain");
  return brightness;
}

}  // namespace fovea::genicam
