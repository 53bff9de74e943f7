#include "bench/streams_bench.hpp"

#include "bench/camera_bank.hpp"
#include "bench/link_floor.hpp"
#include "bench/samples.hpp"

namespace fovea::bench {
namespace {

constexpr ImageSpec kFullHd{PixelFormat::rgb8, 1920, 1080};
constexpr ImageSpec kTenTimesFullHd{PixelFormat::rgb8, 6144, 3375};
constexpr int kLinkStreams = 4;
constexpr int kManyStreams = 200;
constexpr int kUsualStreams = 2;
constexpr double kCameraRate = 30;
constexpr double kMebibyte = 1 << 20;

BankSettings edge_bank(int cameras, const ImageSpec& frame, WhenFull when_full = WhenFull::wait) {
  return {
      .cameras = cameras,
      .frame = frame,
      .stages = {{"gray"}, {"gaussian", {{"sigma", 1.0}, {"taps", std::int64_t{5}}}}, {"sobel"}},
      .when_full = when_full};
}

double used_mib(const Device& device, Place place) {
  return static_cast<double>(device.budget(place).used_bytes()) / kMebibyte;
}

double gigabytes_per_second(const ImageSpec& frame, double frame_us) {
  return static_cast<double>(frame.packed_bytes()) / frame_us / 1e3;
}

Row time_link(const Setting& setting) {
  CameraBank bank({kLinkStreams, kFullHd, {{"yuv420", {{"layout", "nv12"}}}}, /*downloads=*/true},
                  setting.device);
  const double ours_us = bank.run_flat_out_us(setting.seconds);
  const double floor_us = two_way_us(kFullHd, bank.output(), *setting.device);
  return {.ours_us = ours_us,
          .floor_us = floor_us,
          .figures = {{"link_percent", 100 * floor_us / ours_us},
                      {"up_gb_per_s", gigabytes_per_second(kFullHd, ours_us)},
                      {"down_gb_per_s", gigabytes_per_second(bank.output(), ours_us)}}};
}

Row time_cameras(int cameras, const Setting& setting) {
  const std::int64_t start_ns = now_ns();
  CameraBank bank(edge_bank(cameras, kFullHd, WhenFull::drop_oldest), setting.device);
  const double set_up_s = microseconds_since(start_ns) / kMicrosecondsPerSecond;
  const BankTimes times = bank.run_at(kCameraRate, setting.seconds);

  Row row = latency_row(times.from_ready_us);
  row.floor_us = upload_us(kFullHd, *setting.device);
  row.figures = {{"results", times.from_ready_us.size()},
                 {"dropped", times.dropped},
                 {"p99_from_due_us", p99(times.from_due_us)},
                 {"set_up_s", set_up_s}};
  if (info(*setting.device).is_gpu) {
    row.figures.emplace_back("pinned_mib", used_mib(*setting.device, Place::pinned_host));
    row.figures.emplace_back("device_mib", used_mib(*setting.device, Place::device));
  }
  return row;
}

struct Cost {
  double round_us = 0;  // For one frame of every stream.
  double memory_mib = 0;
};

Cost cost_of(const BankSettings& settings, const Setting& setting) {
  const Device& device = *setting.device;
  CameraBank bank(settings, setting.device);
  Cost cost{bank.run_flat_out_us(setting.seconds / 2) * settings.cameras,
            used_mib(device, Place::pinned_host)};
  if (&device.budget(Place::device) != &device.budget(Place::pinned_host)) {
    cost.memory_mib += used_mib(device, Place::device);
  }
  return cost;
}

Row time_growth(const BankSettings& larger, const Setting& setting) {
  const Cost usual = cost_of(edge_bank(kUsualStreams, kFullHd), setting);
  const Cost tenfold = cost_of(larger, setting);
  return {.ours_us = tenfold.round_us,
          .figures = {{"usual_us", usual.round_us},
                      {"time_ratio", tenfold.round_us / usual.round_us},
                      {"memory_mib", tenfold.memory_mib},
                      {"memory_ratio", tenfold.memory_mib / usual.memory_mib}}};
}

}  // namespace

std::vector<Case> streams_cases(const Setting& setting) {
  std::vector<Case> cases;
  if (!setting.device->is_host()) {
    cases.push_back({fmt::format("link rgb8 up, nv12 down, {} streams 1920x1080", kLinkStreams),
                     [=] { return time_link(setting); }});
  }
  const int cameras = info(*setting.device).is_gpu ? kManyStreams : kUsualStreams;
  cases.push_back({fmt::format("cameras {} at 1080p30: gray, gaussian, sobel", cameras),
                   [=] { return time_cameras(cameras, setting); }});
  cases.push_back({"growth to ten times the streams",
                   [=] { return time_growth(edge_bank(10 * kUsualStreams, kFullHd), setting); }});
  cases.push_back({"growth to ten times the pixels", [=] {
                     return time_growth(edge_bank(kUsualStreams, kTenTimesFullHd), setting);
                   }});
  return cases;
}

}  // namespace fovea::bench
