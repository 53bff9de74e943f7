#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "daemon/sources/source.hpp"
#include "daemon/streams/sink_set.hpp"

namespace fovea {

// `received` is always the sum of the rest.
struct FrameTotals {
  std::uint64_t received = 0;
  std::uint64_t published = 0;
  std::uint64_t dropped_queue_full = 0;  // Of the stream's queue, or of the source's own.
  std::uint64_t dropped_stopped = 0;
  std::uint64_t failed_at_source = 0;
  std::uint64_t failed_in_pipeline = 0;
  std::uint64_t in_flight = 0;  // With the backlog of pushed frames.
};

// The near end of a stream: it joins a source to the pipeline, and accounts for its frames. The
// source lets one thread at a time call what is a SourceOutput's, and any thread may call the rest.
// Its HostedStream owns it and all that it refers to.
class SourceAdapter final : public SourceOutput {
 public:
  struct Options {
    // For a source that would end with the first error: a set-up that the device fails is tried
    // again for a few seconds, or until `stop`.
    bool retries_set_up = false;
    bool keeps_run_ids = false;  // Those that recorded frames come with.
    Waiting waiting = Waiting::sleep;
    std::stop_token stop;
    std::function<void()> on_news;  // The stream's state or plan has changed.
  };

  SourceAdapter(Source& source, Stream& stream, SinkSet& sinks, StreamMonitor& monitor,
                Options options)
      : source_(source),
        is_pushed_(source.traits().takes_pushes),
        stream_(stream),
        sinks_(sinks),
        monitor_(monitor),
        options_(std::move(options)) {}

  const Source& source() const { return source_; }
  void retry_now() { source_.retry_now(); }
  FrameTotals totals() const;
  // How long the source may go without a frame and be healthy; none while no frame is expected.
  std::optional<Clock::duration> silence_timeout() const;
  // The sender, a subscriber, gets one Result or FrameLost. Throws Error instead if the stream
  // takes no pushed frames.
  void push(PushedFrame frame);
  // For the source's thread: the next frame begins a new run, in which the stages remember nothing.
  void begin_run() { run_id_ = 0; }
  // Gives the waiting markers this long to find a frame, and then writes them without one.
  void flush_markers(std::chrono::milliseconds timeout = {});

  Frame acquire(const ImageSpec& spec) override;
  Frame acquire_on_device(const ImageSpec& spec) override;
  Frame acquire_shared(const ImageSpec& spec, std::uint64_t writer) override;
  Frame acquire_tick() override;
  void submit(Frame frame) override;
  int max_held_frames() const override;
  Waiting waiting() const override { return options_.waiting; }
  void expect_frame_within(std::chrono::microseconds time) override {
    stream_.expect_frame_within(time);
  }
  bool watched() const override { return is_pushed_ || sinks_.wants_frames(); }
  void report_loss(const FrameInfo& frame, std::string_view reason) override;
  void report_drops(std::uint64_t count) override { source_drops_ += count; }
  void report_gap(const recording::Gap& gap) override;
  void report_markers(FrameInfo frame) override;
  void report_outage(std::string_view reason) override;
  void report_online() override;

 private:
  std::uint64_t run_id();
  void reset_stages();
  template <typename Acquire>
  Frame lease(const Acquire& acquire);

  Source& source_;
  const bool is_pushed_;
  Stream& stream_;
  SinkSet& sinks_;
  StreamMonitor& monitor_;
  const Options options_;
  std::atomic<std::uint64_t> source_drops_ = 0;
  std::atomic<std::uint64_t> pushes_ = 0;
  std::atomic<std::uint64_t> late_pushes_ = 0;  // After the source had stopped.
  std::shared_ptr<const PlanInfo> announced_plan_;
  std::mutex flush_mutex_;  // So that no flush returns while another still holds markers.
  std::atomic<std::uint64_t> run_id_ = 0;
  std::uint64_t last_frames_run_id_ = 0;
  bool has_refused_ = false;  // The last acquire threw, and the source has yet to report it.
};

}  // namespace fovea
