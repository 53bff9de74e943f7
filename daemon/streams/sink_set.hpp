#pragma once

#include <atomic>
#include <exception>
#include <mutex>

#include "daemon/sinks/sink_type.hpp"
#include "daemon/streams/marker_queue.hpp"
#include "daemon/streams/step_histograms.hpp"
#include "daemon/streams/stream_monitor.hpp"
#include "daemon/streams/truncations.hpp"
#include "fovea/v1/session.pb.h"
#include "pipeline/stream.hpp"

namespace fovea {

class Lease;

// The far end of a stream: it gathers what the sinks want of each frame, and hands them the
// outcome. One that fails does not keep a frame from the others. Its HostedStream owns it. Any
// thread may call what is not a StreamListener's, once the sinks have been added.
class SinkSet final : public StreamListener {
 public:
  struct Options {
    Timing timing = Timing::live;
    bool computes_all = false;
    Lease* lease = nullptr;
    std::function<void()> stop_source;  // A batch has nothing more to do.
  };
  struct Report {
    std::string name;  // Its type, then "table_2" and so on.
    SinkStatus status;
    std::string problem;  // A whole sentence about the stream; empty while the sink is healthy.
  };

  SinkSet(StreamMonitor& monitor, Options options)
      : monitor_(monitor),
        options_(std::move(options)),
        truncations_(monitor.stream()),
        markers_(monitor.stream()) {}

  void add(const SinkType& type, std::unique_ptr<Sink> sink);
  // A command's own, which comes after those. A batch does not go on for its sake alone, unless it
  // `is_output`.
  void add_last(std::unique_ptr<Sink> sink, bool is_output);

  // As in Sink, for each of them.
  void start();
  bool can_start_late() const;
  bool wants_frames() const;
  bool has_client() const;
  void skip(const FrameInfo& frame, Skip why, std::string_view reason);
  void end(std::string_view failure);
  void close();
  void trim();
  void add_metrics(Metrics& metrics, const Labels& stream) const;
  // After end(), with no frame under way: later frames go to none of the sinks that a config lists.
  void leave_out_listed() { leaves_out_listed_ = true; }
  bool leaves_any_out() const;

  MarkerQueue& markers() { return markers_; }
  // As MarkerQueue::add(), if every sink can keep it.
  std::uint64_t add_marker(Marker marker);
  // `frame` has an id, a run id and markers, and never went through the stages.
  void write_markers(FrameInfo frame, const PlanInfo& plan);

  void sync();
  // Whether any still has files open.
  bool is_writing() const;
  // Whether it has outputs, and nobody reads any of them any more.
  bool outputs_are_done() const;
  std::vector<Report> reports() const;
  // Null if no sink has one.
  Sink* recorder() const;
  const Truncations& truncations() const { return truncations_; }
  StepHistograms& step_histograms() const { return step_histograms_; }

  // A batch ends with its first error.
  void note_error(std::exception_ptr error);
  void throw_any_error() const;

  void on_start(FrameInfo& frame) override { markers_.frame_starts(frame); }
  Demand demand(const PlanInfo& plan, const FrameInfo& frame) override;
  void on_result(const FrameResult& result) override;
  void on_failed(const FrameInfo& frame, std::string_view reason) override;
  void on_dropped(const FrameInfo& frame, DropReason reason) override;
  void on_step_times(std::span<const StepTime> times) override { step_histograms_.add(times); }

 private:
  struct Entry {
    std::unique_ptr<Sink> sink;
    const SinkType* type = nullptr;  // Null for a command's own.
    std::string name;
    bool is_output = true;
    // Of what it has thrown. The stream's thread writes them under `errors_mutex_`.
    std::string problem;
    std::uint64_t lost_frames = 0;
  };

  bool is_fed(const Entry& entry) const;
  // Returns whether it did not throw.
  template <typename Call>
  bool guard(Entry& entry, const Call& call);
  const SharedMessage& message_for(const FrameResult& result);

  StreamMonitor& monitor_;
  const Options options_;
  std::vector<Entry> entries_;
  mutable StepHistograms step_histograms_;
  Truncations truncations_;
  MarkerQueue markers_;
  std::atomic<bool> is_started_ = false;
  std::atomic<bool> leaves_out_listed_ = false;

  std::mutex frame_mutex_;  // Held while a frame goes through the sinks. It guards the next four.
  std::uint64_t sequence_ = 0;
  v1::ServerMessage result_message_;
  SharedMessage message_;
  Clock::time_point published_;

  mutable std::mutex errors_mutex_;
  std::exception_ptr first_error_;
};

}  // namespace fovea
