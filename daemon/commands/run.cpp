// `fovea run`: one source through one stream, into files, with no frame dropped.
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <exception>
#include <mutex>

#include "daemon/commands/commands.hpp"
#include "daemon/commands/overwrite_guard.hpp"
#include "daemon/commands/progress.hpp"
#include "daemon/config/stage_list.hpp"
#include "daemon/results/results_writer.hpp"
#include "daemon/sinks/image_writer.hpp"
#include "daemon/sources/source.hpp"
#include "kernels/core/error.hpp"
#include "pipeline/device_set.hpp"
#include "pipeline/stream.hpp"

namespace fovea {
namespace {

// Enough for the decoder to work ahead of the stages, whose frames take unequal times.
constexpr int kQueueFrames = 4;

struct Outputs {
  std::optional<ResultsWriter> results;
  std::unique_ptr<ImageWriter> images;
};

// Joins a source to a stream, and the stream to the outputs. The source runs on the calling thread
// and results arrive on the stream's.
class Batch final : FrameSink, StreamListener {
 public:
  Batch(Source& source, std::vector<StageSpec> stages, std::shared_ptr<Device> device,
        Outputs outputs, bool show_progress)
      : source_(source),
        outputs_(std::move(outputs)),
        progress_(source.traits().frame_count, show_progress),
        stream_({.name = std::string(kMainStream),
                 .stages = std::move(stages),
                 .when_full = WhenFull::wait,
                 .queue_frames = kQueueFrames,
                 .generator = source.generator()},
                std::move(device), *this) {}

  // Whatever goes wrong, the frames so far are written and the files are completed.
  void run() {
    attempt([&] { source_.run(*this); });
    stream_.drain();
    if (outputs_.images && progress_.frames() > 0) attempt([&] { outputs_.images->finish(); });
    progress_.erase_line();
  }

  // For after run().
  const Progress& progress() const { return progress_; }
  std::uint64_t lost_frames() const { return lost_frames_; }
  // What ended the work early, or null.
  std::exception_ptr error() const { return first_error_; }

 private:
  Frame acquire(const ImageSpec& spec) override { return timed(stream_.acquire(spec)); }
  Frame acquire_on_device(const ImageSpec& spec) override {
    return timed(stream_.acquire_on_device(spec));
  }
  Frame acquire_tick() override { return timed(stream_.acquire_tick()); }
  void submit(Frame frame) override { stream_.submit(std::move(frame)); }
  bool watched() const override { return true; }
  void report_loss(const FrameInfo& frame, std::string_view reason) override {
    on_failed(frame, reason);
  }

  Demand demand(const PlanInfo& plan, const FrameInfo& /*frame*/) override {
    Demand wanted{.findings = true, .compute_all = true};
    wanted.images[plan.outputs.size() - 1] = outputs_.images != nullptr;
    return wanted;
  }

  void on_result(const FrameResult& result) override {
    if (!writing_) return;
    writing_ = attempt([&] { write(result); });
    if (!writing_) return;
    {
      const std::scoped_lock lock(mutex_);
      progress_.count_frame();
    }
    // As in `fovea run ... --results - | head`.
    if (outputs_.results && !outputs_.results->has_reader() && !outputs_.images) source_.stop();
  }

  void on_failed(const FrameInfo& frame, std::string_view reason) override {
    const std::scoped_lock lock(mutex_);
    ++lost_frames_;
    progress_.erase_line();
    spdlog::error("frame {} is lost: {}", frame.id, reason);
  }

  void write(const FrameResult& result) {
    if (outputs_.images) outputs_.images->write(result.images[result.plan.outputs.size() - 1]);
    if (outputs_.results) outputs_.results->write(result);
  }

  // The first slot comes once the kernels are compiled, which is no part of the rate.
  Frame timed(Frame frame) {
    const std::scoped_lock lock(mutex_);
    progress_.start();
    return frame;
  }

  // If `step` throws, the batch ends.
  template <typename Step>
  bool attempt(Step step) {
    try {
      step();
      return true;
    } catch (const std::exception&) {
      source_.stop();
      const std::scoped_lock lock(mutex_);
      if (!first_error_) first_error_ = std::current_exception();
      return false;
    }
  }

  Source& source_;
  Outputs outputs_;
  bool writing_ = true;  // Only the stream's thread uses it.

  std::mutex mutex_;  // Guards the next three.
  Progress progress_;
  std::uint64_t lost_frames_ = 0;
  std::exception_ptr first_error_;

  Stream stream_;  // Last, so that its thread ends before anything that it uses.
};

SourceSpec checked_input(const RunArguments& arguments) {
  SourceSpec spec{.uri = arguments.input};
  check_source(spec);
  if (arguments.results) refuse_to_overwrite(spec, *arguments.results);
  if (arguments.output) refuse_to_overwrite(spec, *arguments.output);
  return spec;
}

bool can_show_progress(const RunArguments& arguments) {
  const bool results_in_the_way =
      arguments.results == kStandardOutput && isatty(STDOUT_FILENO) != 0;
  return isatty(STDERR_FILENO) != 0 && !results_in_the_way;
}

}  // namespace

void run_command(const RunArguments& arguments, const std::stop_token& stop) {
  std::vector<StageSpec> stages = parse_stage_flags(arguments.stages);
  const BackendChoice backend = chosen_backend(arguments.backend);
  Outputs outputs;
  if (arguments.results) outputs.results.emplace(*arguments.results, std::string(kMainStream));
  if (arguments.output) check_output_path(*arguments.output);

  const SourceSpec input = checked_input(arguments);
  DeviceSet devices;
  const std::shared_ptr<Device> device = devices.open(backend);
  const std::unique_ptr<Source> source = open_source(input, SourceMode::batch, device);
  if (arguments.output) {
    ImageWriterOptions options;
    options.frames_per_second =
        source->traits().frames_per_second.value_or(options.frames_per_second);
    outputs.images = open_image_writer(*arguments.output, options);
  }

  Batch batch(*source, std::move(stages), device, std::move(outputs), can_show_progress(arguments));
  const std::stop_callback on_stop(stop, [&] { source->stop(); });
  batch.run();

  const std::uint64_t frames = batch.progress().frames();
  if (frames > 0) {
    const std::string line = fmt::format("{} on {} ({})\n", batch.progress().summary(),
                                         info(*device).id(), info(*device).name);
    std::fputs(line.c_str(), stderr);
  }
  if (batch.error()) std::rethrow_exception(batch.error());
  if (batch.lost_frames() > 0) {
    throw Error("{}: {} of {} frames could not be processed", arguments.input, batch.lost_frames(),
                batch.lost_frames() + frames);
  }
  if (stop.stop_requested()) throw Error("interrupted; the files hold the frames up to here");
  if (frames == 0) throw Error("{} has no frames", arguments.input);
}

}  // namespace fovea
