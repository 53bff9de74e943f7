#include "eval/clip.hpp"

#include <ctime>
#include <functional>

#include "base/error.hpp"
#include "eval/basic_source_output.hpp"
#include "pipeline/stream.hpp"

namespace fovea::eval {
namespace {

// A stream that loses nothing, and hands each result to a function with the time that it took.
class StrictStream final : public BasicSourceOutput, private StreamListener {
 public:
  using Receiver = std::function<void(const FrameResult&, double cpu_seconds)>;

  StrictStream(std::vector<StageSpec> stages, const std::shared_ptr<Device>& device, Demand wanted,
               Receiver receiver)
      : wanted_(std::move(wanted)),
        receiver_(std::move(receiver)),
        stream_({.name = "eval", .stages = std::move(stages)}, device, *this) {}

  Frame acquire(const ImageSpec& spec) override { return stream_.acquire(spec); }
  Frame acquire_tick() override { return stream_.acquire_tick(); }
  void submit(Frame frame) override { stream_.submit(std::move(frame)); }
  bool watched() const override { return true; }
  void report_loss(const FrameInfo& /*frame*/, std::string_view reason) override {
    throw Error("{}", reason);
  }

  void finish() {
    stream_.drain();
    if (!failure_.empty()) throw Error("{}", failure_);
  }

 private:
  Demand demand(const PlanInfo& /*plan*/, const FrameInfo& /*frame*/) override {
    started_at_ = thread_cpu_seconds();
    return wanted_;
  }
  void on_result(const FrameResult& result) override {
    receiver_(result, thread_cpu_seconds() - started_at_);
  }
  void on_failed(const FrameInfo& frame, std::string_view reason) override {
    if (failure_.empty()) failure_ = fmt::format("frame {} failed: {}", frame.id, reason);
  }

  Demand wanted_;
  Receiver receiver_;
  double started_at_ = 0;
  std::string failure_;
  Stream stream_;  // Last, so that its thread ends before the rest is destroyed.
};

}  // namespace

Clip read_clip(const SourceSpec& source) {
  DeviceSet devices({.cpu_threads = 1});
  Clip clip;
  StrictStream stream({}, devices.open({"cpu"}), Demand{.images = 1},
                      [&](const FrameResult& result, double /*cpu_seconds*/) {
                        clip.push_back({result.frame, Image::copy_of(result.images.front())});
                      });
  open_source(source, SourceMode::batch)->run(stream);
  stream.finish();
  return clip;
}

std::vector<Observation> observe(const Clip& clip, const StageSpec& stage,
                                 const std::shared_ptr<Device>& device) {
  std::vector<Observation> observations;
  StrictStream stream(
      {stage}, device, Demand{.tables = true}, [&](const FrameResult& result, double cpu_seconds) {
        observations.push_back({{result.tables.begin(), result.tables.end()}, cpu_seconds});
      });
  std::uint64_t next_id = 0;
  for (const ClipFrame& held : clip) {
    Frame frame = stream.acquire(held.image.spec());
    copy_pixels(held.image.view(), frame.pixels());
    frame.info() = held.info;
    frame.info().id = next_id++;
    stream.submit(std::move(frame));
  }
  stream.finish();
  return observations;
}

PupilTrack track_pupil(const Clip& clip, const std::shared_ptr<Device>& device,
                       const StageSpec& stage) {
  const std::vector<Observation> observations = observe(clip, stage, device);
  PupilTrack track;
  track.reserve(observations.size());
  for (const Observation& one : observations) track.push_back(read_eye(one.tables).pupil);
  return track;
}

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace fovea::eval
