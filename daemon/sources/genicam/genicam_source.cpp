// A GigE Vision or USB3 Vision camera, through Aravis.
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/file_descriptor.hpp"
#include "base/sleep.hpp"
#include "base/text.hpp"
#include "daemon/sources/camera_source.hpp"
#include "daemon/sources/genicam/discovery.hpp"
#include "daemon/sources/genicam/receiver.hpp"
#include "daemon/sources/genicam/settings.hpp"

namespace fovea::genicam {
namespace {

constexpr std::chrono::milliseconds kWatchPeriod{50};
constexpr std::chrono::milliseconds kClockPeriod{250};
// The least delayed of these places the first frames.
constexpr int kFirstClockReadings = 5;
constexpr double kDefaultTimeoutS = 3;
constexpr double kTimeoutFrames = 3;
constexpr double kEndlessS = 1e9;
constexpr double kUsPerSecond = 1e6;

// How much the kernel would keep for a socket that asks for `bytes`, with its own overhead.
std::size_t granted_socket_bytes(std::size_t bytes) {
  const FileDescriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  int granted = static_cast<int>(std::min<std::size_t>(bytes, INT32_MAX / 2));
  socklen_t size = sizeof granted;
  setsockopt(probe.get(), SOL_SOCKET, SO_RCVBUF, &granted, size);
  getsockopt(probe.get(), SOL_SOCKET, SO_RCVBUF, &granted, &size);
  return granted;
}

class GenicamSource final : public CameraSource, public LiveRanges {
 public:
  explicit GenicamSource(const SourceRequest& request);

  SourceTraits traits() const override;
  void check_params(const Params& params) override;
  void change_params(const Params& params) override;
  std::vector<LiveRange> live_ranges() const override;

 private:
  // Lets other threads change the camera's settings, for as long as it lives.
  class Online {
   public:
    explicit Online(GenicamSource& source) : source_(source) {}
    Online(const Online&) = delete;
    Online& operator=(const Online&) = delete;
    ~Online() {
      const std::scoped_lock lock(source_.mutex_);
      source_.camera_ = nullptr;
    }

   private:
    GenicamSource& source_;
  };

  void capture(SourceOutput& output, std::uint64_t& next_id, const std::stop_token& stop) override;
  void watch(const Receiver& receiver, CaptureClock& clock, bool has_clock,
             const std::stop_token& stop);
  void check_silence(const Receiver::Progress& progress) const;
  void note_timing(const Camera& camera, const Mode& mode);
  double timeout_s() const;
  void log_setup(const Camera& camera, const Mode& mode, const Receiver& receiver);

  const Settings settings_;
  const bool is_batch_;
  std::atomic<double> frames_per_second_;  // 0 while it is not known.
  std::atomic<double> exposure_s_ = 0;
  std::atomic<bool> is_triggered_ = false;
  std::optional<std::int64_t> origin_ns_;
  std::string logged_setup_;

  mutable std::mutex mutex_;  // For these two, and for any use of the camera while it is online.
  const Camera* camera_ = nullptr;
  Brightness brightness_;
};

GenicamSource::GenicamSource(const SourceRequest& request)
    : CameraSource(request.mode),
      settings_(read_settings(request)),
      is_batch_(request.mode == SourceMode::batch),
      frames_per_second_(settings_.setup.frames_per_second.value_or(0)),
      brightness_(read_brightness(request.params)) {
  // A batch's video file needs its rate before the first frame.
  if (is_batch_ && frames_per_second_ == 0) {
    const Camera camera(settings_.name);
    note_timing(camera, set_up(camera, settings_.setup, brightness_));
  }
}

SourceTraits GenicamSource::traits() const {
  return {.live = true,
          .frames_per_second =
              frames_per_second_ > 0 ? std::optional<double>(frames_per_second_) : std::nullopt,
          .frame_count = settings_.batch_frames,
          .timeout_s = timeout_s(),
          .retries = true,
          .parallel_frames = kMaxReceiveBuffers};
}

double GenicamSource::timeout_s() const {
  if (settings_.timeout_s) return *settings_.timeout_s;
  if (is_triggered_) return kEndlessS;
  const double rate = frames_per_second_;
  const double frame_s = std::max<double>(rate > 0 ? 1 / rate : 0, exposure_s_);
  return std::clamp(kTimeoutFrames * frame_s, kDefaultTimeoutS, kEndlessS);
}

void GenicamSource::note_timing(const Camera& camera, const Mode& mode) {
  is_triggered_ = mode.is_triggered;
  if (mode.frames_per_second > 0) frames_per_second_ = mode.frames_per_second;
  try {
    exposure_s_ = camera.call(arv().camera_get_exposure_time) / kUsPerSecond;
  } catch (const Error&) {
    exposure_s_ = 0;
  }
}

// Whether it can be asked. Some cameras list the features for it, and refuse them.
bool synchronise(const Camera& camera, CaptureClock& clock) try {
  for (int count = 0; count < kFirstClockReadings; ++count) {
    const std::optional<std::uint64_t> time_ns = camera.read_clock_ns();
    if (!time_ns) return false;
    clock.add_reading(*time_ns);
  }
  return true;
} catch (const Error&) {
  return false;
}

void GenicamSource::capture(SourceOutput& output, std::uint64_t& next_id,
                            const std::stop_token& stop) {
  const Camera camera(settings_.name);
  std::unique_lock lock(mutex_);
  const Mode mode = set_up(camera, settings_.setup, brightness_);
  note_timing(camera, mode);
  CaptureClock clock;
  Receiver receiver(camera, mode, settings_.asks_for_resends, clock, output,
                    {next_id, origin_ns_, settings_.batch_frames});
  const bool has_clock = synchronise(camera, clock);
  log_setup(camera, mode, receiver);
  if (mode.is_triggered) output.report_online();
  receiver.start();
  camera_ = &camera;
  lock.unlock();

  try {
    const Online online(*this);
    watch(receiver, clock, has_clock, stop);
  } catch (const Error& error) {
    // Aravis takes seconds to close a camera that has gone.
    receiver.stop_submitting();
    if (!is_batch_ && !stop.stop_requested()) output.report_outage(error.what());
    throw;
  }
}

// Frames do not pass through this thread, so it may wait for the camera.
void GenicamSource::watch(const Receiver& receiver, CaptureClock& clock, bool has_clock,
                          const std::stop_token& stop) {
  Clock::time_point last_asked = Clock::now();
  while (sleep_for(kWatchPeriod, stop)) {
    const Receiver::Progress progress = receiver.progress();
    if (progress.is_done) return;
    check_silence(progress);
    if (Clock::now() - last_asked < kClockPeriod) continue;
    last_asked = Clock::now();

    const std::scoped_lock lock(mutex_);
    camera_->check_control();
    try {
      const auto time_ns = has_clock ? camera_->read_clock_ns() : std::nullopt;
      if (time_ns) clock.add_reading(*time_ns);
      if (!time_ns && last_asked - progress.last_frame > kClockPeriod) camera_->ping();
    } catch (const Error& error) {
      if (receiver.progress().last_frame > Clock::now() - kClockPeriod) continue;
      throw Error("the camera no longer answers: {}", error.what());
    }
  }
}

void GenicamSource::check_silence(const Receiver::Progress& progress) const {
  if (Clock::now() - progress.last_frame < Seconds(timeout_s())) return;
  if (!progress.damage.empty()) {
    throw Error("the camera sends only damaged frames: {}", progress.damage);
  }
  throw Error("the camera has sent no frame for {:g} s; check {}", timeout_s(),
              is_triggered_ ? "its trigger" : "the firewall, and that its packets fit the MTU");
}

// A silent camera is set up again every few seconds, which is not worth logging.
void GenicamSource::log_setup(const Camera& camera, const Mode& mode, const Receiver& receiver) {
  const std::string setup = fmt::format(
      "camera genicam:{}: {} from {}, {}", settings_.name, to_string(mode), camera.title(),
      receiver.receives_into_slots() ? "received in place" : "copied once");
  if (std::exchange(logged_setup_, setup) == setup) return;
  spdlog::info("{}", setup);
  // The kernel counts about twice a packet's size, and grants twice what is asked for.
  if (camera.is_gige() && granted_socket_bytes(mode.payload_bytes) < 2 * mode.payload_bytes) {
    spdlog::warn(
        "camera genicam:{}: a socket cannot hold one frame, so frames may be lost; run `sysctl "
        "net.core.rmem_max=67108864`",
        settings_.name);
  }
}

// What is the same is left alone, so that it cannot fail.
Brightness changed_part(const Brightness& before, Brightness after) {
  if (after.exposure_ms == before.exposure_ms) after.exposure_ms.reset();
  if (after.gain == before.gain) after.gain.reset();
  return after;
}

void GenicamSource::check_params(const Params& params) {
  const std::scoped_lock lock(mutex_);
  if (camera_ == nullptr) return;
  check_brightness(*camera_, changed_part(brightness_, read_brightness(params)));
}

void GenicamSource::change_params(const Params& params) {
  const Brightness wanted = read_brightness(params);
  const std::scoped_lock lock(mutex_);
  if (camera_ != nullptr) {
    const Brightness change = changed_part(brightness_, wanted);
    check_brightness(*camera_, change);
    try {
      set_brightness(*camera_, change);
    } catch (const Error&) {
      if (change.exposure_ms && change.gain) set_brightness(*camera_, {brightness_.exposure_ms});
      throw;
    }
    if (change.exposure_ms) {
      exposure_s_ = Seconds(std::chrono::duration<double, std::milli>(*change.exposure_ms)).count();
    }
  }
  brightness_ = wanted;
}

std::vector<LiveRange> GenicamSource::live_ranges() const {
  const std::scoped_lock lock(mutex_);
  return camera_ != nullptr ? brightness_ranges(*camera_) : std::vector<LiveRange>();
}

std::vector<Resource> camera_address(const SourceSpec& spec, const std::string& given) {
  const std::string name = lower_case(camera_name(given));
  return {{Resource::Kind::address, spec.uri, "genicam://" + (name.empty() ? "any" : name)}};
}

}  // namespace
}  // namespace fovea::genicam

namespace fovea {

std::vector<SourceKind> genicam_sources() {
  return {{
      .type = genicam::camera_type(),
      .form = UriForm::named,
      .open = [](const SourceRequest& request) -> std::unique_ptr<Source> {
        return std::make_unique<genicam::GenicamSource>(request);
      },
      .check = [](const SourceRequest& request) { genicam::read_settings(request); },
      .resources = genicam::camera_address,
      .list_cameras = genicam::describe_cameras,
      .search_cameras = genicam::search_cameras,
  }};
}

}  // namespace fovea
