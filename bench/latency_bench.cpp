#include "bench/latency_bench.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <thread>

#include "bench/kernel_cases.hpp"
#include "daemon/sources/synthetic_scene.hpp"
#include "kernels/core/error.hpp"
#include "pipeline/stream.hpp"

namespace fovea::bench {
namespace {

constexpr int kPaintedFrames = 100;
constexpr int kGpuFrames = 1000;
constexpr int kCpuFrames = 100;
// The stream's thread goes to sleep between frames, as it does behind a camera.
constexpr std::chrono::milliseconds kPause{1};

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[std::lround(share * static_cast<double>(values.size() - 1))];
}

double microseconds_since(std::int64_t time_ns) {
  return static_cast<double>(now_ns() - time_ns) / 1e3;
}

// Read its members after the stream has drained.
struct Stopwatch final : StreamListener {
  Demand demand(const PlanInfo& /*plan*/, const FrameInfo& /*frame*/) override {
    return {.findings = true};
  }

  void on_result(const FrameResult& result) override {
    times_us.push_back(microseconds_since(result.frame.ready_time_ns));
    const Findings& found = result.findings;
    const Pupil& truth = result.frame.truth.value().pupil.value();
    std::optional<Point> centre;
    if (found.pupil) centre = {found.pupil->x, found.pupil->y};
    if (!found.extrema.empty()) centre = {found.extrema[0].minimum.x, found.extrema[0].minimum.y};
    if (!centre || std::hypot(centre->x - truth.x, centre->y - truth.y) > truth.b) {
      failure = fmt::format("the result of frame {} is not on the pupil", result.frame.id);
    }
  }

  void on_failed(const FrameInfo& /*frame*/, std::string_view reason) override { failure = reason; }

  std::vector<double> times_us;
  std::string failure;
};

double time_upload(const ImageSpec& spec, Device& device) {
  const std::size_t bytes = ImageLayout::padded(spec).bytes;
  const Buffer from = device.allocate(bytes, Place::pinned_host);
  const Buffer to = device.allocate(bytes, Place::device);
  const std::unique_ptr<Queue> queue = device.make_queue();
  std::vector<double> times_us(kGpuFrames);
  for (double& time_us : times_us) {
    const std::int64_t start_ns = now_ns();
    queue->upload(from.host, to);
    queue->finish();
    time_us = microseconds_since(start_ns);
  }
  return quantile(times_us, 0.5);
}

}  // namespace

std::vector<LatencyCase> latency_cases() {
  return {{"latency radial_symmetry 640x480", 640, 480, six_radii(480)},
          {"latency radial_symmetry 1920x1080", 1920, 1080, six_radii(1080)},
          {"latency pupil search 640x480", 640, 480, {"pupil", {{"track", false}}}},
          {"latency pupil tracking 640x480", 640, 480, {"pupil"}}};
}

Row time_latency(const LatencyCase& one, const std::shared_ptr<Device>& device) {
  const auto scene = make_eye_scene({.scene = {one.width, one.height}, .blink_interval_s = 0});
  std::vector<Image> frames;
  std::vector<Findings> truth;
  for (int id = 0; id < kPaintedFrames; ++id) {
    truth.push_back(scene->paint(id, frames.emplace_back(scene->spec()).view()));
  }

  Stopwatch watch;
  Stream stream({.name = "bench", .stages = {one.stage}}, device, watch);
  for (int id = 0; id < (device->is_host() ? kCpuFrames : kGpuFrames); ++id) {
    // Forwards and then backwards, so that the eye never jumps.
    const int phase = id % (2 * kPaintedFrames);
    const int index = std::min(phase, 2 * kPaintedFrames - 1 - phase);
    Frame frame = stream.acquire(scene->spec());
    copy_pixels(frames[index].view(), frame.pixels());
    frame.info().id = id;
    frame.info().truth = truth[index];
    stream.submit(std::move(frame));
    stream.drain();
    std::this_thread::sleep_for(kPause);
  }
  if (!watch.failure.empty()) throw Error("{}", watch.failure);

  Row row{.ours_us = quantile(watch.times_us, 0.5), .p99_us = quantile(watch.times_us, 0.99)};
  if (!device->is_host()) row.floor_us = time_upload(scene->spec(), *device);
  return row;
}

}  // namespace fovea::bench
