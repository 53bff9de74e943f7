#pragma once

#include <thread>

#include <future>

#include "daemon/config/stream_settings.hpp"
#include "daemon/sinks/clients/subscriber_list.hpp"
#include "daemon/streams/host.hpp"
#include "daemon/streams/source_adapter.hpp"
#include "daemon/streams/stage_editor.hpp"
#include "fovea/v1/recording.pb.h"

namespace fovea {

class Playback;

// One stream as a running thing: it opens a source, a pipeline and sinks, joins them, and ends them
// in order. A daemon calls start() and stop(), and a batch calls run(). Any thread may call the
// rest, none of which waits for a device or a disk.
class HostedStream {
 public:
  // Disturbs nothing: no camera is claimed, and no file is written. It keeps the subscribers of the
  // stream that it is to replace, if any. A `source` takes the place of the one in the settings.
  HostedStream(StreamSettings settings, Host& host, const HostedStream* predecessor = nullptr,
               std::unique_ptr<Source> source = nullptr);
  ~HostedStream();

  bool is_open() const { return !failure_to_open_; }
  void throw_if_not_open() const;

  // Once, after any predecessor has stopped. If it cannot start, it is in the FAILED state.
  void start();
  // Between the two: takes over what clients have asked of its recording.
  void succeed(const HostedStream& predecessor);
  // Ends the source and returns at once, so that many streams can wind down side by side.
  void request_stop();
  // Ends the pipeline too. Its sinks complete their files on a thread of their own.
  void stop_pipeline();
  // After that: whether they have, by this time. A stalled disk may keep them for ever.
  bool is_closed(Clock::time_point deadline = {}) const;
  // All three, and waits.
  void stop();
  // Runs the source on this thread until it ends or request_stop() is called, and completes the
  // files whatever goes wrong. Then it throws the first error.
  void run();
  // Before run(), if its sinks can_start_late(): begins with the source, on a thread that first
  // calls `prepare`. Nothing is written unless run() follows.
  void run_ahead(std::function<void()> prepare);
  // Its device is lost: the stream fails, and so do its frames in flight. It returns at once.
  void give_up(std::string_view reason);
  // After stop(), when no stream takes its place.
  void announce_removal();
  // Called about once a second, to update the stats and send them out.
  void tick();

  const std::string& name() const { return settings_.name; }
  // As it was started. Its stages and its source's live parameters may have changed since.
  const StreamSettings& settings() const { return settings_; }
  // These two are as they are now.
  SourceSpec source_spec() const { return is_open() ? source_editor_->spec() : settings_.source; }
  ParamMap live_params() const { return is_open() ? source_editor_->live_values() : ParamMap{}; }
  std::uint32_t restarts() const { return restarts_; }
  const std::shared_ptr<SubscriberList>& subscribers() const { return subscribers_; }
  const StreamMonitor& monitor() const { return monitor_; }
  StreamMonitor& monitor() { return monitor_; }
  const SinkSet& sinks() const { return sinks_; }
  SinkSet& sinks() { return sinks_; }

  // These four throw Error, for a client, unless it is open.
  void require_started() const;
  SourceAdapter& source() const;
  StageEditor& stages() const;
  Stream& pipeline() const;
  // Null unless it is served, and its source can pause and seek.
  Playback* playback() const;
  // Null unless it is open. It lives as long as the DeviceSet.
  Device* device() const { return is_open() ? device_.get() : nullptr; }

  std::shared_ptr<const PlanInfo> plan() const {
    return is_open() ? stream_->plan_info() : configured_plan_;
  }
  // The output that a request for `stage` means. Throws UsageError with the nearest valid name.
  std::string find_output(std::string_view stage) const;
  FrameTotals totals() const { return is_open() ? adapter_->totals() : FrameTotals{}; }
  StreamLoad load() const { return is_open() ? stream_->load() : StreamLoad{}; }
  // Whether it has failed in a way that may pass, such as a missing file or a lack of memory.
  bool may_recover() const { return may_recover_; }
  // Whether a client has changed it since it failed, which may have mended the cause.
  bool was_changed_since_failure() const;
  // For /healthz: one line, unless it is healthy.
  std::optional<std::string> problem() const;

 private:
  void open(Host& host);
  void open_sinks(Host& host);
  void update_setup(v1::Setup& setup, std::uint64_t revision) const;
  void open_playback(Host& host);
  void run_source();
  // Returns why it failed, if it did.
  std::string run_to_end();
  void run_batch_source();
  // Refuses further markers, and writes those that no frame came for.
  void end_markers(std::string reason);
  void fail(const std::exception& error, bool may_recover);
  void announce();

  const StreamSettings settings_;
  const std::uint32_t restarts_;
  StreamMonitor monitor_;
  const std::shared_ptr<SubscriberList> subscribers_;
  std::mutex announce_mutex_;
  std::stop_source stopping_;
  std::once_flag stopped_;
  RecordingControl::State recording_;  // Kept for a successor if this one cannot open.
  std::atomic<bool> may_recover_ = false;
  std::atomic<std::uint64_t> failed_revision_ = UINT64_MAX;

  // Fixed before other threads see it. Each part outlives those below it.
  std::exception_ptr failure_to_open_;
  std::shared_ptr<const PlanInfo> configured_plan_ = std::make_shared<PlanInfo>();
  std::shared_ptr<Device> device_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<SourceEditor> source_editor_;
  v1::Setup setup_;
  SinkSet sinks_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<SourceAdapter> adapter_;
  std::unique_ptr<StageEditor> editor_;
  std::unique_ptr<Playback> playback_;
  std::thread source_thread_;
  bool is_ahead_ = false;
  std::shared_future<void> closing_;
};

}  // namespace fovea
