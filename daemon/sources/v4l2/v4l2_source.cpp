#include "daemon/sources/v4l2/v4l2_source.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>

#include "daemon/sources/camera_source.hpp"
#include "daemon/sources/v4l2/camera_list.hpp"
#include "daemon/sources/v4l2/controls.hpp"
#include "daemon/sources/v4l2/frame_pump.hpp"
#include "daemon/sources/v4l2/live_controls.hpp"
#include "daemon/sources/v4l2/negotiation.hpp"

namespace fovea::v4l2 {
namespace {

constexpr std::string_view kAuto = "auto";
constexpr std::int64_t kUnsetGain = -1;
constexpr double kMinRate = 0.001;
constexpr double kMaxRate = 100000;
constexpr double kMaxExposureMs = 3600e3;
constexpr double kMaxTimeoutS = 1e9;
constexpr double kMaxCount = 1e15;
// Long enough for a USB camera's first frame. With CameraSource's back-off it stays under 5 s.
constexpr double kDefaultTimeoutS = 3;
constexpr double kTimeoutFrames = 3;
constexpr double kMsPerSecond = 1000;

struct CameraSettings {
  std::string path;
  ModeRequest mode;
  ControlRequest first_controls;
  std::optional<double> timeout_s;
  std::optional<std::uint64_t> batch_frames;
};

ControlRequest control_request(const Params& params) {
  ControlRequest request{.others = parse_controls(params.text("controls"))};
  if (const double ms = params.number("exposure_ms"); ms > 0) request.exposure_ms = ms;
  if (const auto gain = params.integer("gain"); gain != kUnsetGain) request.gain = gain;
  return request;
}

// A V4L2 camera. It holds the device only while run() has frames from it or waits for one.
class V4l2Source final : public CameraSource, public LiveRanges {
 public:
  V4l2Source(CameraSettings settings, SourceMode mode, std::shared_ptr<Driver> driver);

  SourceTraits traits() const override;
  void check_params(const Params& params) override { controls_.check(control_request(params)); }
  void change_params(const Params& params) override { controls_.change(control_request(params)); }
  std::vector<LiveRange> live_ranges() const override { return controls_.ranges(); }

 private:
  void capture(SourceOutput& output, std::uint64_t& next_id, const std::stop_token& stop) override;
  double expected_rate() const;
  double timeout_s() const;
  void log_setup(const Camera& camera, const NegotiatedMode& mode,
                 std::vector<std::string> warnings);

  const CameraSettings settings_;
  const bool is_batch_;
  const std::shared_ptr<Driver> driver_;
  std::atomic<double> frames_per_second_;  // 0 while it is not known.
  LiveControls controls_;

  // These outlast a connection.
  ImageSpec prepared_spec_;
  std::optional<std::int64_t> origin_ns_;
  std::string logged_setup_;
  std::vector<std::string> logged_warnings_;
};

V4l2Source::V4l2Source(CameraSettings settings, SourceMode mode, std::shared_ptr<Driver> driver)
    : CameraSource(mode),
      settings_(std::move(settings)),
      is_batch_(mode == SourceMode::batch),
      driver_(std::move(driver)),
      frames_per_second_(settings_.mode.frames_per_second),
      controls_(settings_.first_controls) {
  if (is_batch_ && frames_per_second_ == 0) frames_per_second_ = expected_rate();
}

SourceTraits V4l2Source::traits() const {
  SourceTraits traits{.live = true, .timeout_s = timeout_s(), .retries = true};
  if (const double rate = frames_per_second_; rate > 0) traits.frames_per_second = rate;
  if (is_batch_) traits.frame_count = settings_.batch_frames;
  return traits;
}

// A batch's video file needs its rate before the first frame. capture() reports any failure.
double V4l2Source::expected_rate() const try {
  return frames_per_second(choose_mode(Camera(*driver_, settings_.path), settings_.mode).interval);
} catch (const Error&) {
  return 0;
}

double V4l2Source::timeout_s() const {
  const double rate = frames_per_second_;
  const double frame_s = std::max(rate > 0 ? 1 / rate : 0, controls_.exposure_ms() / kMsPerSecond);
  return settings_.timeout_s.value_or(std::max(kDefaultTimeoutS, kTimeoutFrames * frame_s));
}

void V4l2Source::capture(SourceOutput& output, std::uint64_t& next_id,
                         const std::stop_token& stop) {
  const Camera camera(*driver_, settings_.path);
  const NegotiatedMode mode = negotiate(camera, settings_.mode);
  frames_per_second_ = mode.frames_per_second;
  const std::unique_ptr<Unpacker> unpacker = mode.format->coding == Coding::jpeg
                                                 ? make_mjpeg_unpacker(mode)
                                                 : make_raw_unpacker(camera, mode);
  // The buffers come first: until they are ours, the controls may be another program's.
  BufferQueue queue(camera, mode.memory_planes);
  const LiveControls::Connection controls(controls_, camera);
  controls.set_all();
  // The first slot of a size builds the stream's plan, and no frame should wait for that.
  if (mode.spec != prepared_spec_ && !output.acquire(mode.spec)) return;
  prepared_spec_ = mode.spec;

  FramePump pump(camera, queue, *unpacker, output, next_id,
                 {.skips_to_newest = !is_batch_,
                  .frame_count = traits().frame_count,
                  .timeout = [this] { return Seconds(timeout_s()); }},
                 origin_ns_);
  queue.start();
  // Some cameras reset their controls as they start.
  log_setup(camera, mode, controls.set_all());
  pump.run(stop);
}

// A silent camera is set up again every few seconds, which is not worth logging.
void V4l2Source::log_setup(const Camera& camera, const NegotiatedMode& mode,
                           std::vector<std::string> warnings) {
  warnings.insert(warnings.begin(), mode.warnings.begin(), mode.warnings.end());
  const std::string setup = fmt::format("{} from {}", to_string(mode), camera.title());
  if (setup == logged_setup_ && warnings == logged_warnings_) return;
  spdlog::info("camera {}: {}", camera.path(), setup);
  for (const std::string& warning : warnings) spdlog::warn("camera {}: {}", camera.path(), warning);
  logged_setup_ = setup;
  logged_warnings_ = std::move(warnings);
}

std::string device_path(const SourceRequest& request) {
  const std::string& name = request.name;
  const bool is_number = name.find_first_not_of("0123456789") == std::string::npos;
  if (is_number || name.starts_with("//")) {
    throw UsageError("name a camera by its path, such as /dev/video0; `fovea devices` lists them");
  }
  return (request.base_dir / name).string();
}

std::vector<Resource> device_resources(const SourceSpec& spec, const std::string& name) {
  return {{Resource::Kind::input_path, spec.uri, spec.base_dir / name}};
}

std::string format_name(const Params& params) {
  const std::string& given = params.text("format");
  if (given == kAuto) return {};
  std::vector<std::string> names{std::string(kAuto), "bayer"};
  for (const Format& format : readable_formats()) {
    if (format.is_called(given)) return given;
    if (names.back() != format.name) names.emplace_back(format.name);
  }
  throw SettingError("format", unknown_name_message("camera format", given, names));
}

CameraSettings read_settings(const SourceRequest& request) {
  const Params& params = request.params;
  CameraSettings settings{
      .path = device_path(request),
      .mode = ModeRequest{.format = format_name(params),
                          .width = static_cast<int>(params.integer("width")),
                          .height = static_cast<int>(params.integer("height")),
                          .frames_per_second = params.number("fps"),
                          .matrix = choice_unless_auto<ColorMatrix>(params, "matrix"),
                          .range = choice_unless_auto<ColorRange>(params, "range")},
      .first_controls = control_request(params)};
  if (const double rate = params.number("fps"); rate > 0 && rate < kMinRate) {
    throw SettingError("fps", fmt::format("'fps' must be 0 or at least {}", kMinRate));
  }
  if (const double seconds = params.number("timeout_s"); seconds > 0) settings.timeout_s = seconds;
  if (const auto frames = params.integer("frames"); frames > 0) settings.batch_frames = frames;
  return settings;
}

std::vector<ParamSpec> camera_params() {
  return {
      ParamSpec::text("format", std::string(kAuto),
                      "The pixel format, such as gray8, gray16, yuyv, nv12, bayer or mjpeg."),
      ParamSpec::integer("width", 0, 0, kMaxImageSide,
                         "The frame's width; 0 keeps the camera's setting."),
      ParamSpec::integer("height", 0, 0, kMaxImageSide,
                         "The frame's height; 0 keeps the camera's setting."),
      ParamSpec::number("fps", 0, 0, kMaxRate,
                        "Frames per second; 0 takes the mode's highest rate."),
      ParamSpec::number("exposure_ms", 0, 0, kMaxExposureMs,
                        "A fixed exposure time; 0 keeps the camera's setting."),
      ParamSpec::integer("gain", kUnsetGain, kUnsetGain, INT32_MAX,
                         "The gain in the camera's own steps; -1 keeps its setting."),
      ParamSpec::text("controls", "", "Other controls, such as brightness=140,contrast=20."),
      ParamSpec::choice("matrix", {"auto", "bt601", "bt709"},
                        "The YUV colour matrix; auto asks the driver."),
      ParamSpec::choice("range", {"auto", "limited", "full"},
                        "The YUV range; auto asks the driver."),
      ParamSpec::number("timeout_s", 0, 0, kMaxTimeoutS,
                        "Reopen the camera after this long without a frame; 0 is automatic."),
      ParamSpec::integer("frames", 0, 0, kMaxCount,
                         "How many frames `fovea run` takes; 0 runs until interrupted."),
  };
}

}  // namespace
}  // namespace fovea::v4l2

namespace fovea {

std::unique_ptr<Source> open_v4l2_source(const SourceRequest& request,
                                         std::shared_ptr<v4l2::Driver> driver) {
  return std::make_unique<v4l2::V4l2Source>(v4l2::read_settings(request), request.mode,
                                            std::move(driver));
}

std::vector<SourceKind> v4l2_sources() {
  return {{
      .type = {"v4l2:",
               "A camera, such as /dev/video0.",
               v4l2::camera_params(),
               {"exposure_ms", "gain"}},
      .form = UriForm::named,
      .path_prefixes = {"/dev/video", "/dev/v4l/"},
      .open =
          [](const SourceRequest& request) {
            return open_v4l2_source(request, v4l2::make_kernel_driver());
          },
      .check = [](const SourceRequest& request) { v4l2::read_settings(request); },
      .resources = v4l2::device_resources,
      .list_cameras = [] { return v4l2::describe_cameras(*v4l2::make_kernel_driver(), "/dev"); },
      .search_cameras =
          [](const SourceRefusal& refusal_of) {
            return v4l2::search_cameras(*v4l2::make_kernel_driver(), "/dev", refusal_of);
          },
  }};
}

}  // namespace fovea
