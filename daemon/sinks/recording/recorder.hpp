#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>

#include "base/ordered_tasks.hpp"
#include "daemon/sinks/recording/file_series.hpp"
#include "daemon/sinks/recording/intake.hpp"
#include "daemon/sinks/sink_health.hpp"

namespace fovea::recording {

// Records one stream, on a thread of its own that alone touches the disk. Chunks are compressed on
// the shared pool. Its counts run on from one recording to the next.
class Recorder final : public Sink, public RecordingControl {
 public:
  struct StreamCalls {
    std::function<void()> drain = [] {};  // All as in SinkContext.
    std::function<void()> sync = [] {};
    std::function<void()> flush_markers = [] {};
    Intake::UpdateSetup update_setup = [](v1::Setup& /*setup*/, std::uint64_t /*revision*/) {};
  };

  // `setup` describes the stream. With `settings.start`, it records from the first frame.
  Recorder(RecordSettings settings, v1::Setup setup, Timing timing, StreamCalls stream);
  ~Recorder() override { stop_thread(); }

  void start() override;
  // For a file or for the pre-roll.
  bool wants_frames() const override { return listening_; }
  void add_demand(const PlanInfo& plan, const FrameInfo& frame, Demand& demand) override;
  void write(const SinkFrame& frame) override;
  void skip(const FrameInfo& frame, Skip why, std::string_view reason) override;
  void write_markers(const SinkFrame& frame) override;
  bool has_room_for_markers() override;
  // A later start_recording() writes the pre-roll alone.
  void end(std::string_view failure) override;
  void close() override;
  SinkStatus status() const override { return health_.status(); }
  void add_metrics(Metrics& metrics, const Labels& stream) const override;

  RecordingControl* recording_control() override { return this; }
  // Every result that a client sees between the two replies is recorded.
  void start_recording(std::string label, std::optional<double> pre_roll_s, Done done) override;
  void stop_recording(Done done) override;
  State state() const override;
  void resume(State state) override;
  void add_gap(const Gap& gap) override { intake_.add_gap(gap); }

 private:
  struct KeptChunk {
    mcap::PackedChunk packed;
    std::uint64_t frames = 0;
    Position first;
    Position last;
    CarriedMarkers markers;
  };

  void post(std::function<std::string()> command, Done done);
  void run();
  bool run_commands();
  void begin_with_stream();
  void activate();
  void announce_file();
  void note_errors_of(const std::function<void()>& step);
  std::string begin(const std::string& label, double pre_roll_s);
  std::string finish_recording();
  void drain();
  void start_packing(std::unique_ptr<FrameChunk> chunk);
  void finish_oldest_chunk();
  void lose(const FrameChunk& chunk, const std::exception& error);
  void keep(const KeptChunk& chunk);
  void write_chunk(const KeptChunk& chunk);
  void write_boundary(Position position, std::uint64_t time_ns);
  void finish_files();
  void stop_thread();

  const RecordSettings settings_;
  const std::string stream_;
  const Timing timing_;
  Intake intake_;
  std::atomic<bool> listening_;
  std::atomic<std::uint64_t> lost_before_ = 0;  // This recording. It wraps for earlier losses.
  const StreamCalls stream_calls_;
  SinkHealth health_;
  std::vector<const FrameInfo*> demanded_;  // The frames in flight that it is to take.

  mutable std::mutex mutex_;  // Guards the next three. It is never held for long.
  std::deque<std::function<void()>> commands_;
  bool closing_ = false;
  State state_;

  // The recorder's thread's own.
  std::deque<std::unique_ptr<FrameChunk>> chunks_;  // One for each task of `packing_`.
  OrderedTasks<void> packing_{Intake::parallel_chunks()};
  std::deque<KeptChunk> pre_roll_;
  std::uint64_t pre_roll_bytes_ = 0;
  bool warned_of_pre_roll_ = false;
  bool stream_ended_ = false;
  bool has_announced_file_ = false;  // Of this recording.
  std::optional<FileSeries> files_;
  // Of this recording: the first frame that it should hold, and the last that it does.
  std::optional<Position> first_wanted_;
  std::optional<Position> last_written_;
  std::uint64_t last_written_ns_ = 0;

  std::future<void> thread_;
};

}  // namespace fovea::recording
