// `fovea replay`: a recording's frames through its own stages again, or through others.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "base/names.hpp"
#include "daemon/cli/batch.hpp"
#include "daemon/cli/recorded_files.hpp"
#include "daemon/cli/verifier.hpp"
#include "daemon/config/sink_list.hpp"
#include "daemon/formats/messages/catalog.hpp"
#include "daemon/formats/recording/format.hpp"
#include "daemon/formats/recording/recording_reader.hpp"
#include "daemon/sinks/table/table_writer.hpp"
#include "pipeline/device.hpp"
#include "pipeline/device_set.hpp"

namespace fovea {
namespace {

using recording::RecordedFrame;
using recording::RecordingReader;
using Stages = std::vector<StageSpec>;

Stages recorded_stages(const v1::Setup* setup) try {
  Stages stages;
  if (setup == nullptr) return stages;
  for (const v1::Stage& stage : setup->stages()) stages.push_back(from_message(stage));
  return resolve_stages(std::move(stages));
} catch (const UsageError& error) {
  throw Error("this release cannot run the stages that Fovea {} recorded: {}",
              setup->fovea_version(), error.what());
}

// Feeds a batch, and changes its stages where the recording did.
class ReplaySource final : public Source {
 public:
  // With `other_stages`, the stream keeps those throughout.
  ReplaySource(RecordingReader& recording, bool other_stages, RecordingTrust trust,
               Verifier* verifier)
      : recording_(recording),
        other_stages_(other_stages),
        trust_(std::move(trust)),
        verifier_(verifier) {}

  void attach(Stream& stream) { stream_ = &stream; }

  SourceTraits traits() const override {
    return {.frames_per_second = recording_.frames_per_second(),
            .frame_count = recording_.frame_count()};
  }

  void run(SourceOutput& sink) override {
    while (!stopped_) {
      try {
        const RecordedFrame* frame = recording_.next();
        if (const auto hole = recording_.take_hole()) sink.report_gap(*hole);
        for (const auto& markers : recording_.take_markers()) sink.report_markers(markers.info());
        if (frame == nullptr) return;
        deliver(*frame, sink);
      } catch (const mcap::Damage& damage) {
        sink.report_loss({.id = next_id_}, damage.what());
      }
    }
  }

  void stop() override { stopped_ = true; }

 private:
  void deliver(const RecordedFrame& recorded, SourceOutput& sink) {
    if (!recorded.spec) throw mcap::Damage("the recording has its result, and not its pixels");
    const v1::Setup* setup = recorded.has_new_setup ? recording_.setup() : nullptr;
    // Between two frames, a stage may have been changed and changed back, which resets it.
    const bool resumes =
        setup != nullptr && (recorded.follows_gap || setup->revision() > revision_ + 1);
    // The first release began a tracker's ids again at each change, which its state shows.
    const bool is_changed = setup != nullptr && setup->revision() != revision_ && !other_stages_;
    // After a gap it may be another run of the stream, whose revisions began again.
    if (setup != nullptr && (setup->revision() != revision_ || recorded.follows_gap))
      change_stages(*setup, recorded, sink);
    if (resumes) sink.report_gap({});

    Frame frame = sink.acquire(*recorded.spec);
    if (!frame) return stop();
    spec_ = recorded.spec;
    recording_.read(frame.pixels());
    frame.info() = recorded.info();
    frame.info().sender = ++tickets_;
    if (resumes || is_changed) frame.info().states = states_to_resume(*setup, resumes);
    if (verifier_ != nullptr) {
      verifier_->expect({tickets_, stages_, recorded.result, recorded.digests, revised_stages_});
    }
    next_id_ = frame.info().id + 1;
    sink.submit(std::move(frame));
  }

  void change_stages(const v1::Setup& setup, const RecordedFrame& recorded, SourceOutput& sink) {
    Stages stages = recorded_stages(&setup);
    for (StageSpec& stage : stages) {
      if (!other_stages_) load_recorded_files(stage, trust_, *stages_);
    }
    revised_stages_.clear();
    for (const StageSpec& stage : stages) {
      if (!recording::has_same_method(setup, stage.type)) revised_stages_.insert(stage.name);
    }
    if (setup.revision() == revision_ && stages == *stages_) return;
    stages_ = std::make_shared<const Stages>(std::move(stages));
    revision_ = setup.revision();
    if (other_stages_) return;
    // If the size changes too, neither list of stages need suit the other size.
    if (spec_ && recorded.spec && spec_ != recorded.spec) {
      stream_->reconfigure({});
      sink.acquire(*recorded.spec);
    }
    stream_->reconfigure(*stages_, revision_);
  }

  // A state is of use only if all the stages up to its own are as they were. A setup has the
  // memories of user code only where a replay resumes.
  std::vector<StageState> states_to_resume(const v1::Setup& setup, bool with_user_code) const {
    const auto plan = stream_->plan_info();
    const auto same_end = std::ranges::mismatch(*stages_, plan->stages).in1;
    std::vector<StageState> states;
    for (const StageSpec& stage : std::span(stages_->begin(), same_end)) {
      if (!with_user_code && find_stage_type(stage.type).runs_user_code()) continue;
      if (auto state = recording::state_in(setup, stage.name)) states.push_back(std::move(*state));
    }
    return states;
  }

  RecordingReader& recording_;
  const bool other_stages_;
  const RecordingTrust trust_;
  Verifier* const verifier_;
  Stream* stream_ = nullptr;
  std::atomic<bool> stopped_ = false;

  std::shared_ptr<const Stages> stages_ = std::make_shared<const Stages>();  // As recorded.
  std::set<std::string> revised_stages_;
  std::uint64_t revision_ = 0;
  std::optional<ImageSpec> spec_;
  std::uint64_t tickets_ = 0;
  std::uint64_t next_id_ = 0;
};

// There is nothing to run again, so the results go out as they were recorded.
void export_results(RecordingReader& recording, const ReplayArguments& arguments,
                    const StreamSettings& stream, const std::stop_token& stop) {
  const std::string& input = stream.source.uri;
  if (!arguments.outputs.results || arguments.verify || stream.sinks.size() > 1 ||
      !stream.stages.empty()) {
    throw Error(
        "'{}' holds results and no frames, so nothing can be run again; --results alone exports "
        "them",
        input);
  }
  const SinkSpec& table = stream.sinks.front();
  const SinkRequest request =
      sink_request(find_sink_type(table.type), table, stream, Timing::batch);
  TableWriter writer(request, false);
  std::shared_ptr<const TableFormat> format;
  TableRows rows;
  bool damaged = false;
  const auto adopt_format_of = [&](const RecordedFrame& frame) {
    const v1::Setup* setup = recording.setup();
    format = std::make_shared<TableFormat>(
        PathTemplate(request, true),
        TableSettings{recorded_stages(setup), setup != nullptr ? *setup : v1::Setup()},
        frame.result, std::vector<std::string>());
  };
  const auto write = [&](const RecordedFrame& frame) {
    v1::Result result = frame.result;
    format->format(result, {}, rows);
    writer.write(rows, format, std::chrono::nanoseconds(frame.time_ns));
  };
  while (!stop.stop_requested() && writer.has_reader()) {
    try {
      const RecordedFrame* frame = recording.next();
      for (const RecordedFrame& markers : recording.take_markers()) {
        if (!format) adopt_format_of(frame != nullptr ? *frame : markers);
        write(markers);
      }
      if (frame == nullptr) break;
      if (!format || frame->follows_gap ||
          frame->result.revision() != format->settings().setup.revision()) {
        adopt_format_of(*frame);
      }
      write(*frame);
    } catch (const mcap::Damage& damage) {
      spdlog::error("{}", damage.what());
      damaged = true;
    }
  }
  writer.finish();
  if (damaged) throw Error("{}: the parts named above could not be read", input);
  if (stop.stop_requested()) throw Error("interrupted; the file holds the results up to here");
}

}  // namespace

void replay_command(const ReplayArguments& arguments, const std::stop_token& stop) {
  const std::string& input = arguments.inputs.front();
  if (std::error_code error; !std::filesystem::is_regular_file(input, error) &&
                             !std::filesystem::is_directory(input, error)) {
    throw UsageError("cannot open '{}': {}", input,
                     error ? error.message() : "name a .mcap file, or a folder of them");
  }
  // With a config, --stream may name a stream of that, and not of the recording.
  const bool chooses_stream =
      !arguments.stream.empty() && (!arguments.config || std::filesystem::is_directory(input));
  RecordingReader recording(input, arguments.topic.empty() && chooses_stream
                                       ? "/" + arguments.stream + "/frames"
                                       : arguments.topic);
  const v1::Setup* setup = recording.setup();
  const Config config = batch_config(arguments, setup != nullptr && is_valid_name(setup->stream())
                                                    ? std::string_view(setup->stream())
                                                    : kMainStream);
  const StreamSettings& settings = config.streams.front();
  const bool other_stages = !settings.stages.empty();
  const bool runs_recorded_stages = recording.has_frames() && !other_stages;
  check_batch_outputs(config, arguments, recorded_stages(runs_recorded_stages ? setup : nullptr));
  if (!recording.has_frames()) return export_results(recording, arguments, settings, stop);
  if (setup == nullptr && arguments.verify) {
    throw Error(
        "'{}' comes from another tool, and holds no results to verify; make a recording that does "
        "with --stage and --record",
        input);
  }

  DeviceSet devices(config.devices);
  const DeviceInfo device = devices.open(settings.backend)->description();
  std::unique_ptr<Verifier> verifier;
  if (setup != nullptr && (arguments.verify || other_stages)) {
    verifier = std::make_unique<Verifier>(*setup, recording.holes(), device, arguments.verify);
  }
  auto source = std::make_unique<ReplaySource>(
      recording, other_stages, RecordingTrust{input, arguments.allow_code}, verifier.get());
  ReplaySource& replay = *source;
  Host host(devices, batch_host_settings(config));
  HostedStream stream(settings, host, nullptr, std::move(source));
  stream.throw_if_not_open();
  replay.attach(stream.pipeline());
  add_progress(stream);
  if (verifier) stream.sinks().add_last(std::move(verifier), true);
  finish_batch(stream, stop);
  host.stop();
}

}  // namespace fovea
