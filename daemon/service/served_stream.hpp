#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "daemon/recording/recorder.hpp"
#include "daemon/service/audience.hpp"
#include "daemon/service/image_encoder.hpp"
#include "daemon/service/settings.hpp"
#include "daemon/service/stream_monitor.hpp"
#include "daemon/service/task_pool.hpp"
#include "daemon/sources/push_source.hpp"
#include "fovea/v1/session.pb.h"
#include "pipeline/stream.hpp"

namespace fovea {

class DeviceSet;

// One configured stream as a running thing: its source and that source's thread, its pipeline and
// its audience. The Service owns it. Any thread may call it, and only start(), stop() and
// replace_stages() wait for a device or a disk.
class ServedStream final : private FrameSink, private StreamListener {
 public:
  // The new revision, or else why the change was refused.
  using ChangeDone = std::function<void(std::uint64_t revision, std::string_view error)>;

  // Opens the device and the source, and disturbs nothing: no camera is claimed, and no file is
  // written. It shares the audience of the stream that it is to replace, if any.
  ServedStream(StreamSettings settings, DeviceSet& devices, TaskPool& encoders,
               const ServedStream* predecessor = nullptr);
  ~ServedStream() override;

  const std::optional<std::string>& failure_to_open() const { return failure_to_open_; }
  // Once, after the predecessor has stopped, and before other threads can find this stream.
  void open_recording();
  // Once, after that. If it cannot start, it is in the FAILED state.
  void start();
  // Ends the source and returns at once, so that many streams can wind down side by side.
  void request_stop();
  void stop();
  // After stop(), when no stream takes its place.
  void announce_removal();

  const std::string& name() const { return settings_.name; }
  const std::shared_ptr<Audience>& audience() const { return audience_; }
  const StreamMonitor& monitor() const { return monitor_; }
  const ImageEncoder& encoder() const { return encoder_; }
  // Frames that overflowed a push source's queue count as submitted and dropped.
  StreamCounters counters() const;
  void describe(v1::StreamInfo& info) const;

  // The output that a request for `stage` means. Throws UsageError with the nearest valid name.
  std::string find_output(std::string_view stage) const;
  // Changes some of one stage's parameters on this stream's control thread, which then calls
  // `done`. Throws Error when the stream has no pipeline, or too many changes are waiting.
  void change_params(std::string stage, ParamMap params, ChangeDone done);
  // Swaps all the stages between two frames, and returns those it had. If it throws, they stay.
  std::vector<StageSpec> replace_stages(std::vector<StageSpec> stages);
  // The sender, a member of the audience, gets one Result or FrameLost. Throws Error instead if the
  // stream takes no pushed frames.
  void push(PushedFrame frame);
  // How long a network thread that has pushed a frame to it stays awake.
  std::chrono::microseconds answer_spin() const;

  // As in Recorder. They also throw Error if the stream is not set up for recording.
  void start_recording(std::string label, std::optional<double> pre_roll_s,
                       recording::Recorder::Done done);
  void stop_recording(recording::Recorder::Done done);
  std::optional<recording::RecorderStatus> recording_status() const;
  // For /healthz: one line, unless it is healthy.
  std::optional<std::string> problem() const;

  // Called about once a second, to update the stats and send them out.
  void tick();

 private:
  struct BookedFrame {
    std::uint64_t id = 0;
    std::int64_t ready_time_ns = 0;
    Booking booking;
    std::vector<DeviceCapture> captures;
  };

  void open(DeviceSet& devices);
  void run_source();
  recording::Recorder& recorder();
  std::shared_ptr<const PlanInfo> plan() const;
  std::uint64_t reconfigure(const std::string& stage, const ParamMap& params);
  std::optional<StreamMonitor::Clock::duration> patience() const;
  void announce();
  void publish(const FrameResult& result);
  BookedFrame take_booking(const FrameInfo& frame);
  void tell_sender(const FrameInfo& frame, std::string_view reason);

  Frame acquire(const ImageSpec& spec) override { return stream_->acquire(spec); }
  Frame acquire_on_device(const ImageSpec& spec) override {
    return stream_->acquire_on_device(spec);
  }
  Frame acquire_tick() override { return stream_->acquire_tick(); }
  void submit(Frame frame) override;
  bool watched() const override;
  void report_loss(const FrameInfo& frame, std::string_view reason) override;
  void report_outage(std::string_view reason) override;

  Demand demand(const PlanInfo& plan, const FrameInfo& frame) override;
  void on_result(const FrameResult& result) override;
  void on_failed(const FrameInfo& frame, std::string_view reason) override;
  void on_dropped(const FrameInfo& frame, DropReason reason) override;

  const StreamSettings settings_;
  const std::uint32_t restarts_;
  std::mutex stages_mutex_;  // Held while the stages are changed.
  // Its own, so that a slow change holds up no other stream. Most streams never need the thread.
  TaskPool control_{"fovea-control", 1, TaskPool::Start::with_first_task};
  StreamMonitor monitor_;
  const std::shared_ptr<Audience> audience_;
  ImageEncoder encoder_;
  std::mutex announce_mutex_;
  std::atomic<int> waiting_changes_ = 0;
  std::atomic<std::uint64_t> backlog_drops_ = 0;
  std::atomic<bool> stopping_ = false;

  // The stream's thread's own.
  std::deque<BookedFrame> bookings_;
  v1::ServerMessage result_message_;
  // For whichever thread submits frames: the source lets one at a time do so.
  std::shared_ptr<const PlanInfo> announced_plan_;

  // Fixed before other threads see it. `stream_` is null if it could not open.
  std::optional<std::string> failure_to_open_;
  std::shared_ptr<const PlanInfo> configured_plan_;
  DeviceInfo device_;
  std::unique_ptr<Source> source_;
  PushSource* push_source_ = nullptr;
  std::unique_ptr<recording::Recorder> recorder_;
  std::unique_ptr<Stream> stream_;
  std::thread source_thread_;
};

// A serialised FrameLost.
SharedMessage frame_lost_message(std::string_view stream, std::uint64_t frame_id,
                                 std::string_view reason);

}  // namespace fovea
