#include "daemon/streams/hosted_stream.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/sleep.hpp"
#include "daemon/config/sink_list.hpp"
#include "daemon/streams/held_frame.hpp"
#include "daemon/streams/param_updater.hpp"
#include "daemon/streams/playback.hpp"
#include "daemon/streams/recorded_setup.hpp"
#include "daemon/streams/stream_info.hpp"
#include "daemon/streams/user_code.hpp"
#include "pipeline/device.hpp"
#include "pipeline/device_set.hpp"

namespace fovea {
namespace {

// Enough for a batch's decoder to work ahead of the stages, whose frames take unequal times.
constexpr int kBatchQueueFrames = 4;
constexpr std::chrono::milliseconds kFilesPollPeriod{2};
constexpr std::chrono::milliseconds kClientPollPeriod{20};
// How long a recording that is told to stop waits for the frame that its last markers belong to.
constexpr std::chrono::seconds kMarkerFrameTimeout{1};

}  // namespace

HostedStream::HostedStream(StreamSettings settings, Host& host, const HostedStream* predecessor,
                           std::unique_ptr<Source> source)
    : settings_(std::move(settings)),
      restarts_(predecessor != nullptr ? predecessor->restarts_ + 1 : 0),
      monitor_(name(), host.is_live()),
      subscribers_(predecessor != nullptr ? predecessor->subscribers_
                                          : std::make_shared<SubscriberList>(name())),
      source_(std::move(source)),
      sinks_(monitor_, {.timing = host.settings().timing,
                        .computes_all = settings_.always || !host.is_live(),
                        .lease = settings_.lease.get(),
                        .stop_source = [this] { source_->stop(); }}) {
  try {
    open(host);
  } catch (const std::exception&) {
    failure_to_open_ = std::current_exception();
  }
}

HostedStream::~HostedStream() { stop(); }

void HostedStream::open(Host& host) {
  if (!settings_.problem.empty()) throw Error("{}", settings_.problem);
  const bool is_live = host.is_live();
  configured_plan_ =
      std::make_shared<PlanInfo>(PlanInfo{.stages = resolve_stages(settings_.stages)});
  require_host_memory(0, fmt::format("stream '{}'", name()));
  device_ = host.devices().open(settings_.backend);
  // A batch's first frame shows any mistake soon enough.
  if (is_live) compile_user_code(configured_plan_->stages, *device_);
  std::span<const std::string> live_names;
  if (!source_) {
    source_ =
        open_source(settings_.source, is_live ? SourceMode::served : SourceMode::batch, device_);
    live_names = source_type(settings_.source).live_params;
  }
  source_editor_ = std::make_unique<SourceEditor>(*source_, settings_.source, live_names);
  setup_ = recorded_setup(settings_, source_->traits(), device_->description());
  open_sinks(host);

  stream_ = std::make_unique<Stream>(
      StreamOptions{
          .name = name(),
          .stages = is_live ? without_open_actions(configured_plan_->stages) : settings_.stages,
          .when_full = is_live && source_->traits().live ? WhenFull::drop_oldest : WhenFull::wait,
          .queue_frames = std::max(settings_.queue_frames, is_live ? 0 : kBatchQueueFrames),
          .generator = source_->generator(),
          .urgency = settings_.urgency,
          .times_steps = is_live,
          .filling_frames = source_->traits().parallel_frames},
      device_, sinks_);
  adapter_ = std::make_unique<SourceAdapter>(
      *source_, *stream_, sinks_, monitor_,
      SourceAdapter::Options{
          .retries_set_up = is_live && !source_->traits().retries && !device_->is_host(),
          .keeps_run_ids = !is_live,
          // On the CPU the stages need every core.
          .waiting =
              device_->description().backend == "cpu" ? Waiting::sleep : settings_.urgency.waiting,
          .stop = stopping_.get_token(),
          .on_news = [this] { announce(); }});
  auto updater = std::make_unique<ParamUpdater>(
      name(), [this](StageEditor::Edit edit, StageEditor::Done done) {
        editor_->post(std::move(edit), std::move(done));
      });
  const auto on_change = [this, follower = is_live ? updater.get() : nullptr] {
    if (follower != nullptr) follower->follow(plan()->stages);
    announce();
  };
  editor_ = std::make_unique<StageEditor>(name(), *stream_, *source_editor_, *device_,
                                          stopping_.get_token(), on_change);
  // A replay finds the updates among the recorded changes.
  if (is_live) sinks_.add_last(std::move(updater), false);
  if (is_live) open_playback(host);
}

void HostedStream::open_playback(Host& host) {
  const std::optional<std::uint64_t> frame_count = source_->traits().frame_count;
  const auto* file = dynamic_cast<const Playable*>(source_.get());
  // A generator's frames have no pixels to keep.
  if ((file == nullptr && !frame_count) || source_->generator()) return;
  auto held = std::make_unique<HeldFrame>(HeldFrame::Options{
      subscribers_, device_, host.encoders(), file == nullptr || !file->loops(), frame_count});
  playback_ = std::make_unique<Playback>(
      Playback::Parts{name(), *source_, *adapter_, *stream_, sinks_, *held, stopping_.get_token()});
  sinks_.add_last(std::move(held), false);
}

Playback* HostedStream::playback() const {
  return is_open() && playback_ && playback_->can_seek() ? playback_.get() : nullptr;
}

void HostedStream::open_sinks(Host& host) {
  SinkContext context{.setup = setup_,
                      .is_restart = restarts_ > 0 || settings_.lease != nullptr,
                      .device = device_,
                      .encoders = host.encoders(),
                      .subscribers = subscribers_,
                      .plan = [this] { return plan(); },
                      .drain = [this] { stream_->drain(); },
                      .sync = [this] { sinks_.sync(); },
                      .flush_markers = [this] { adapter_->flush_markers(kMarkerFrameTimeout); },
                      .update_setup = std::bind_front(&HostedStream::update_setup, this)};
  for (const SinkType& type : sink_types()) {
    context.service = host.service_of(type);
    const auto open_sink = [&](const SinkSpec& spec) {
      SinkRequest request = sink_request(type, spec, settings_, host.settings().timing);
      request.stages = configured_plan_->stages;
      sinks_.add(type, type.open(request, context));
    };
    if (type.is_implied != nullptr && type.is_implied(host.settings())) open_sink({type.name});
    for (const SinkSpec& spec : settings_.sinks) {
      if (spec.type == type.name) open_sink(spec);
    }
  }
}

void HostedStream::update_setup(v1::Setup& setup, std::uint64_t revision) const {
  StreamSettings settings = settings_;
  settings.source = source_editor_->spec_at(revision);
  set_recorded_settings(setup, settings);
}

void HostedStream::throw_if_not_open() const {
  if (failure_to_open_) std::rethrow_exception(failure_to_open_);
}

void HostedStream::require_started() const {
  if (!is_open()) throw Error("stream {} did not start: {}", name(), monitor_.status().reason);
}

SourceAdapter& HostedStream::source() const {
  require_started();
  return *adapter_;
}

StageEditor& HostedStream::stages() const {
  require_started();
  return *editor_;
}

Stream& HostedStream::pipeline() const {
  require_started();
  return *stream_;
}

void HostedStream::succeed(const HostedStream& predecessor) {
  Sink* earlier = predecessor.is_open() ? predecessor.sinks_.recorder() : nullptr;
  recording_ = earlier != nullptr ? earlier->recording_control()->state() : predecessor.recording_;
  // New settings for it overrule a client's stop.
  if (recording_.is_on == false && predecessor.settings_.sinks != settings_.sinks) recording_ = {};
  if (!is_open()) return;
  const RecordingControl::State state = std::exchange(recording_, {});
  if (Sink* recorder = sinks_.recorder()) recorder->recording_control()->resume(state);
}

void HostedStream::fail(const std::exception& error, bool may_recover) {
  failed_revision_ = plan()->revision;
  monitor_.set_state(v1::STREAM_STATE_FAILED, error.what());
  may_recover_ = may_recover;
}

bool HostedStream::was_changed_since_failure() const { return plan()->revision > failed_revision_; }

void HostedStream::start() {
  try {
    throw_if_not_open();
    sinks_.start();
    source_->start();
    const DeviceInfo& device = device_->description();
    spdlog::info("stream {}: {} on {} ({})", name(), settings_.source.uri, device.id(),
                 device.name);
    source_thread_ = std::thread([this] { run_source(); });
    sinks_.markers().open();
  } catch (const std::exception& error) {
    fail(error, true);
    end_markers(message_of(error));
    sinks_.end(monitor_.problem().value_or(""));
  }
  announce();
}

void HostedStream::run_source() {
  pthread_setname_np(pthread_self(), "fovea-source");
  while (source_->traits().waits_for_client && !sinks_.has_client()) {
    if (!sleep_for(kClientPollPeriod, stopping_.get_token())) return;
  }
  if (playback_) subscribers_->on_image_subscription([this] { playback_->wake(); });
  std::string failure = run_to_end();
  if (stopping_.stop_requested()) return;
  end_markers(failure.empty() ? "it has ended" : failure);
  sinks_.end(failure);
  sinks_.leave_out_listed();
  // Whoever hears that the stream has ended finds its files complete.
  while (sinks_.is_writing() && sleep_for(kFilesPollPeriod, stopping_.get_token())) continue;
  const auto report = [this](v1::StreamState state) {
    monitor_.set_state(state);
    announce();
  };
  const auto report_end = [&] { report(v1::STREAM_STATE_ENDED); };
  if (!playback_) return report_end();
  while (playback_->wait_at_end(!failure.empty(), report_end)) {
    report(v1::STREAM_STATE_RUNNING);
    failure = run_to_end();
    if (stopping_.stop_requested()) return;
  }
}

std::string HostedStream::run_to_end() {
  std::string failure;
  try {
    playback_ ? playback_->run() : source_->run(*adapter_);
  } catch (const std::exception& error) {
    // A mistake in its settings would only come again, and so would a file that plays once.
    const bool is_mistake = dynamic_cast<const UsageError*>(&error) != nullptr;
    fail(error, !is_mistake && (!source_->traits().frame_count || totals().published == 0));
    failure = monitor_.problem().value_or("");
  }
  stream_->drain();
  return failure;
}

void HostedStream::run_batch_source() {
  try {
    source_->start();
    source_->run(*adapter_);
  } catch (const std::exception&) {
    sinks_.note_error(std::current_exception());
  }
  stream_->drain();
  end_markers("it has ended");
}

void HostedStream::end_markers(std::string reason) {
  sinks_.markers().close(std::move(reason));
  if (adapter_) adapter_->flush_markers();
}

void HostedStream::run_ahead(std::function<void()> prepare) {
  source_thread_ = std::thread([this, prepare = std::move(prepare)] {
    pthread_setname_np(pthread_self(), "fovea-source");
    prepare();
    run_batch_source();
  });
  is_ahead_ = true;
}

void HostedStream::run() {
  throw_if_not_open();
  try {
    sinks_.start();
    if (std::exchange(is_ahead_, false)) {
      source_thread_.join();
    } else {
      run_batch_source();
    }
  } catch (const std::exception&) {
    sinks_.note_error(std::current_exception());
  }
  sinks_.end({});
  stop();
  sinks_.throw_any_error();
}

void HostedStream::request_stop() {
  {
    // Whatever is being announced goes out before a successor speaks.
    const std::lock_guard lock(announce_mutex_);
    stopping_.request_stop();
  }
  if (source_) source_->stop();
}

void HostedStream::stop_pipeline() {
  std::call_once(stopped_, [this] {
    request_stop();
    // A frame may be waiting for a sink that will now never start.
    if (is_ahead_) sinks_.end({});
    if (editor_) editor_->stop();
    if (stream_) stream_->stop();
    if (source_thread_.joinable()) {
      source_thread_.join();
      subscribers_->on_image_subscription({});
    }
    end_markers("it is stopping or restarting");
    // If there is no thread to be had, whoever waits does the work.
    closing_ = std::async(std::launch::async | std::launch::deferred, [this] { sinks_.close(); });
  });
}

bool HostedStream::is_closed(Clock::time_point deadline) const {
  if (closing_.wait_until(deadline) == std::future_status::timeout) return false;
  closing_.wait();
  return true;
}

void HostedStream::stop() {
  stop_pipeline();
  closing_.wait();
}

void HostedStream::give_up(std::string_view reason) {
  monitor_.set_state(v1::STREAM_STATE_FAILED, reason);
  for (const FrameInfo& frame : stream_->abandon()) sinks_.skip(frame, Skip::dropped, reason);
  end_markers(std::string(reason));
  sinks_.end(monitor_.problem().value_or(""));
  announce();
  request_stop();
}

std::string HostedStream::find_output(std::string_view stage) const try {
  return fovea::find_output(plan()->stages, stage);
} catch (const UsageError& error) {
  throw UsageError("stream {}: {}", name(), error.what());
}

std::optional<std::string> HostedStream::problem() const {
  if (auto problem = monitor_.problem()) return problem;
  for (const SinkSet::Report& sink : sinks_.reports()) {
    if (!sink.problem.empty()) return sink.problem;
  }
  return std::nullopt;
}

void HostedStream::announce() {
  if (playback_) playback_->wake();
  // Or an older description could overtake a newer one.
  const std::lock_guard lock(announce_mutex_);
  if (!stopping_.stop_requested()) subscribers_->send_stream_info(stream_info_message(*this));
}

void HostedStream::announce_removal() {
  const std::lock_guard lock(announce_mutex_);
  monitor_.set_state(v1::STREAM_STATE_REMOVED);
  subscribers_->close(stream_info_message(*this));
}

void HostedStream::tick() {
  const bool expects_frames = is_open() && (!playback_ || playback_->expects_frames());
  monitor_.sample(Clock::now(), totals().published,
                  expects_frames ? adapter_->silence_timeout() : std::nullopt);
  sinks_.trim();
  if (is_open()) sinks_.step_histograms().end_period(stream_->step_names());
  announce();
}

}  // namespace fovea
