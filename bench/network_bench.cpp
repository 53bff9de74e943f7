#include "bench/network_bench.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "bench/camera_bank.hpp"
#include "bench/link_floor.hpp"
#include "bench/opencv_network_peer.hpp"
#include "bench/samples.hpp"
#include "daemon/config/model_files.hpp"
#include "daemon/formats/image/still.hpp"
#include "pipeline/host_stages.hpp"
#include "pipeline/libraries/library.hpp"
#include "pipeline/stream.hpp"

namespace fovea::bench {
namespace {

constexpr ImageSpec kFrame{PixelFormat::bgr8, 1920, 1080};
constexpr int kDetectorStreams = 32;
constexpr double kDetectorRate = 30;
constexpr int kUntimedRuns = 5;
constexpr int kMinRuns = 30;
constexpr double kBytesPerMebibyte = 1 << 20;
// The thread goes to sleep between frames, as it does behind a camera.
constexpr std::chrono::milliseconds kTimeBetweenRuns{1};
// The peer rounds its resized picture to levels, and computes in TF32 on CUDA.
constexpr double kClearScore = 0.5;
constexpr double kMaxScoreError = 0.03;
constexpr double kMaxBoxError = 0.02;  // As a share of the box's longer side.

StageSpec detector_stage(const Setting& setting) {
  if (setting.model.empty()) throw Skip("it needs --model");
  StageSpec stage{
      "onnx", {{"model", setting.model}, {"decode", "yolox"}, {"channels", "bgr"}, {"scale", 1.0}}};
  load_model(stage);
  return stage;
}

NetworkRun network_run(const StageSpec& stage) {
  const TensorSpec& input = stage.network->inputs.front();
  if (input.type != TensorType::float32 || std::ranges::min(input.shape) < 1) {
    throw Skip("it needs a float32 model of a fixed size");
  }
  return {stage.network, input, stage.network->outputs_for(input)};
}

// The picture stretched over the frame, or black.
Image frame_of(const std::string& picture) {
  Image frame(kFrame);
  if (picture.empty()) return frame;
  const auto file = open_still(picture);
  Image still(file->next_page().value_or(kFrame));
  file->decode(still.view());
  const ParamMap size{{"width", std::int64_t{kFrame.width}},
                      {"height", std::int64_t{kFrame.height}}};
  const Image rgb = apply_on_host(still.view(), {{"rgb"}, {"resize", size}});
  for (int y = 0; y < kFrame.height; ++y) {
    for (int x = 0; x < kFrame.row_samples(); x += 3) {
      std::reverse_copy(rgb.view().row(y) + x, rgb.view().row(y) + x + 3, frame.view().row(y) + x);
    }
  }
  return frame;
}

// `once` returns its own time.
std::vector<double> sample_us(double seconds, const std::function<double()>& once) {
  for (int frame = 0; frame < kUntimedRuns; ++frame) once();
  std::vector<double> times_us;
  const std::int64_t start_ns = now_ns();
  while (times_us.size() < kMinRuns ||
         microseconds_since(start_ns) < seconds * kMicrosecondsPerSecond) {
    std::this_thread::sleep_for(kTimeBetweenRuns);
    times_us.push_back(once());
  }
  return times_us;
}

double median_call_us(double seconds, const std::function<void()>& call) {
  return median(sample_us(seconds, [&] {
    const std::int64_t start_ns = now_ns();
    call();
    return microseconds_since(start_ns);
  }));
}

// Read its members after the stream has drained.
struct BoxWatch final : StreamListener {
  Demand demand(const PlanInfo& /*plan*/, const FrameInfo& /*frame*/) override {
    return {.tables = true};
  }

  void on_result(const FrameResult& result) override {
    time_us = microseconds_since(result.frame.ready_time_ns);
    const Table& table = result.tables.front();
    boxes.clear();
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const auto cell = [&](const char* name) { return table.row(row)[*table.spec().find(name)]; };
      boxes.push_back({cell("x"), cell("y"), cell("width"), cell("height"),
                       static_cast<int>(cell("class")), cell("score")});
    }
  }

  void on_failed(const FrameInfo& /*frame*/, std::string_view reason) override { failure = reason; }

  double time_us = 0;
  std::vector<Detection> boxes;
  std::string failure;
};

void require_among(const std::vector<Detection>& boxes, const std::vector<Detection>& others) {
  for (const Detection& box : boxes) {
    const auto is_same = [&](const Detection& other) {
      const double error =
          std::max({std::abs(box.x - other.x), std::abs(box.y - other.y),
                    std::abs(box.width - other.width), std::abs(box.height - other.height)});
      return box.kind == other.kind && std::abs(box.score - other.score) <= kMaxScoreError &&
             error <= kMaxBoxError * std::max(box.width, box.height);
    };
    if (box.score < kClearScore || std::ranges::any_of(others, is_same)) continue;
    throw Error("the stage and its peer differ on the box at ({:.0f}, {:.0f})", box.x, box.y);
  }
}

// The upload and the network, enqueued together and waited for once, without sleeping.
double network_floor_us(const NetworkRun& run, const Setting& setting) {
  Device& device = *setting.device;
  const auto queue = device.make_queue({.waiting = Waiting::spin});
  const Buffer slot = device.allocate(ImageLayout::padded(kFrame).bytes, Place::pinned_host);
  const Buffer frame = device.allocate(slot.bytes, Place::device);
  LaneBuffers tensors{{device.allocate(run.input.bytes(), Place::device)}};
  for (const TensorSpec& output : run.outputs) {
    tensors[0].push_back(device.allocate(output.bytes(), Place::device));
  }
  queue->fill_with_zeros(tensors[0][0]);
  queue->finish();
  const auto network = prepare_library_call({"onnx", run}, device, tensors);
  return median_call_us(setting.seconds / 2, [&] {
    if (!device.is_host()) queue->upload(slot.host, frame);
    network->enqueue(0, *queue);
    queue->finish();
  });
}

Row time_latency(Waiting waiting, const Setting& setting) {
  const StageSpec stage = detector_stage(setting);
  const NetworkRun run = network_run(stage);
  const Image picture = frame_of(setting.picture);
  BoxWatch watch;
  Stream stream({.name = "bench", .stages = {stage}, .urgency = {.waiting = waiting}},
                setting.device, watch);
  Row row = latency_row(sample_us(setting.seconds, [&] {
    Frame frame = stream.acquire(kFrame);
    copy_pixels(picture.view(), frame.pixels());
    stream.submit(std::move(frame));
    stream.drain();
    if (!watch.failure.empty()) throw Error("{}", watch.failure);
    return watch.time_us;
  }));
  row.floor_us = network_floor_us(run, setting);
  row.figures = {{"boxes", watch.boxes.size()},
                 {"upload_us", upload_us(kFrame, *setting.device).value_or(0)},
                 {"rest_us", row.ours_us - *row.floor_us}};

  const Detector peer = opencv_network_peer(run, *setting.device, setting.threads);
  if (!peer) return row;
  std::vector<Detection> boxes;
  row.peer = "OpenCV, ONNX Runtime";
  row.peer_us = median_call_us(setting.seconds / 2, [&] { boxes = peer(picture.view()); });
  require_among(boxes, watch.boxes);
  require_among(watch.boxes, boxes);
  return row;
}

Row time_detector_streams(const Setting& setting) {
  const StageSpec stage = detector_stage(setting);
  const MemoryBudget& budget = setting.device->budget(Place::device);
  const std::int64_t start_ns = now_ns();
  CameraBank bank({.cameras = kDetectorStreams,
                   .frame = kFrame,
                   .stages = {stage},
                   .when_full = WhenFull::drop_oldest},
                  setting.device);
  const double set_up_s = microseconds_since(start_ns) / kMicrosecondsPerSecond;
  const BankTimes times = bank.run_at(kDetectorRate, setting.seconds);
  Row row = latency_row(times.from_ready_us);
  row.figures = {{"results", times.from_ready_us.size()},
                 {"dropped", times.dropped},
                 {"set_up_s", set_up_s},
                 {"cores", times.cores},
                 {"device_mib", static_cast<double>(budget.used_bytes()) / kBytesPerMebibyte}};
  return row;
}

}  // namespace

std::vector<Case> network_cases(const Setting& setting) {
  const std::string name = "onnx latency yolox 1920x1080";
  std::vector<Case> cases{{name, [=] { return time_latency(Waiting::brief_spin, setting); }}};
  if (!setting.device->native().cuda) return cases;
  cases.push_back({name + ", spin", [=] { return time_latency(Waiting::spin, setting); }});
  cases.push_back({fmt::format("onnx cameras {} at 1080p30: yolox", kDetectorStreams),
                   [=] { return time_detector_streams(setting); }});
  return cases;
}

}  // namespace fovea::bench
