#include "daemon/sinks/path_template.hpp"
#include "daemon/sinks/recording/recorder.hpp"

namespace fovea {
namespace {

RecordSettings record_settings(const SinkRequest& request) {
  const Params& params = request.params;
  return {.path = PathTemplate(request).expand(time_stamp(now_ns())),
          .start = params.flag("start"),
          .frames = params.flag("frames"),
          .digests = params.flag("digests"),
          .overwrite = params.flag("overwrite"),
          .renames = request.timing == Timing::live,
          .limits = FileLimits::from(params),
          .pre_roll_s = params.number("pre_roll_s")};
}

std::vector<Resource> recording_resources(const SinkRequest& request) {
  Resource resource = PathTemplate(request).resource();
  if (!record_settings(request).is_one_file()) resource.kind = Resource::Kind::output_series;
  return {resource};
}

void check_recording(const SinkRequest& request) {
  const RecordSettings settings = record_settings(request);
  if (request.is_for_fleet &&
      recording_resources(request).front().kind == Resource::Kind::output_path) {
    throw SettingError("path",
                       "a fleet's stream starts again at each hand-over, so it cannot record to "
                       "one file; name a folder");
  }
  const std::filesystem::path& path = settings.path;
  if (settings.is_one_file() && settings.limits.rotates()) {
    throw SettingError(
        "path",
        fmt::format("'{}' is one file, which cannot rotate; name a folder instead", path.string()));
  }
  std::error_code missing;
  const bool is_folder = std::filesystem::exists(path, missing)
                             ? std::filesystem::is_directory(path, missing)
                             : !path.has_extension();
  if (path == "-" || (!settings.is_one_file() && !is_folder)) {
    throw SettingError("path", fmt::format("cannot record to '{}': name a .mcap file or a folder. "
                                           "End a new folder's name with '/' if it holds a dot",
                                           path.string()));
  }
  refuse_to_replace(request, {&settings.path, 1});
}

std::unique_ptr<Sink> open_recording(const SinkRequest& request, const SinkContext& context) {
  RecordSettings settings = record_settings(request);
  settings.overwrite = settings.overwrite && !context.is_restart;
  return std::make_unique<recording::Recorder>(
      std::move(settings), context.setup, request.timing,
      recording::Recorder::StreamCalls{context.drain, context.sync, context.flush_markers,
                                       context.update_setup});
}

}  // namespace

SinkType recording_sink() {
  const RecordSettings defaults;
  return {
      .name = "recording",
      .help = "Records frames and results to MCAP, for replay.",
      .params = FileLimits::params_after(
          {ParamSpec::text("path", "", "The .mcap file or the folder to record to."),
           ParamSpec::flag("start", defaults.start,
                           "Record from the first frame, without waiting for a client's command."),
           ParamSpec::flag("frames", defaults.frames, "Record the frames as well as the results."),
           ParamSpec::flag("digests", defaults.digests,
                           "Store a hash of each computed image, for verification."),
           ParamSpec::number("pre_roll_s", 0, 0, 3600,
                             "A recording includes this many seconds from before its start.")}),
      .key = "record",
      .failure = "is not being recorded in full",
      .resources = recording_resources,
      .check = check_recording,
      .open = open_recording,
  };
}

}  // namespace fovea
