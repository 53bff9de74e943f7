#include <algorithm>
#include <optional>
#include <string>

#include "base/name_pattern.hpp"
#include "base/text.hpp"
#include "daemon/sinks/output_files.hpp"
#include "daemon/sinks/video/picture_sink.hpp"
#include "daemon/sinks/video/rtsp_sink.hpp"
#include "daemon/sinks/video/video_files.hpp"

namespace fovea {
namespace {

#ifdef FOVEA_FFMPEG
constexpr bool kCanPublish = true;
#else
constexpr bool kCanPublish = false;
#endif

// Only what the user typed may stand for the frame number, so an input's name loses its '%'.
PathTemplate video_path(SinkRequest request) {
  std::ranges::replace(request.input, '%', '_');
  return PathTemplate(request);
}

class VideoFileSink final : public PictureSink {
 public:
  VideoFileSink(const SinkRequest& request, const SinkContext& context)
      : PictureSink(request, check_output_path(video_path(request).expand()),
                    request.params.text("path")),
        files_(request, video_path(request), context.is_restart),
        video_(files_, writer_options(request, context), *log_, health()) {
    context.picture_logs->push_back(log_);
  }
  ~VideoFileSink() override { stop_thread(); }

  void write(const SinkFrame& frame) override {
    if (enqueue_picture(frame)) log_->note_queued(frame.sequence);
  }
  void finish(const SinkFrame& frame) override { log_->note_offered(frame.sequence); }

 private:
  Written write_picture(const Item& item, const ImageSpec& original,
                        const OutputImage& image) override {
    return {video_.write({item.sequence, item.time, original, image}), video_.path()};
  }
  void on_idle() override { video_.flush(); }
  void finish_files() override { video_.finish(); }

  const std::shared_ptr<PictureLog> log_ = std::make_shared<PictureLog>();

  // The sink's thread's own.
  OutputFiles files_;
  VideoFiles video_;
};

// None if the path names files. Throws SettingError.
std::optional<Url> server_url(const SinkRequest& request) try {
  constexpr std::string_view kStream = "{stream}";
  std::string path = request.params.text("path");
  const std::string start = lower_case(path.substr(0, path.find('/') + 2));
  if (!start.ends_with("://") && !start.starts_with("rtsp:")) return std::nullopt;
  if (start != "rtsp://") throw UsageError("a video is published only to an rtsp:// address");
  Url url = parse_url(path);
  for (std::size_t at = 0; (at = url.target.find(kStream, at)) != std::string::npos;) {
    url.target.replace(at, kStream.size(), request.stream);
  }
  if (url.target.find('{') != std::string::npos) {
    throw UsageError("the only placeholder in an address is {{stream}}");
  }
  return url;
} catch (const UsageError& error) {
  throw SettingError("path", error.what());
}

std::vector<Resource> video_resources(const SinkRequest& request) {
  const std::optional<Url> url = server_url(request);
  if (!url) return {video_path(request).resource()};
  return {{Resource::Kind::address, url->origin(), url->origin()}};
}

void check_publishing(const SinkRequest& request) {
  if (!kCanPublish) {
    throw SettingError("path",
                       "this build has no FFmpeg to publish video; build with -DFOVEA_FFMPEG=ON");
  }
  if (request.timing == Timing::batch) {
    throw SettingError("path",
                       "only a served stream is live, and can be published; use 'fovea serve'");
  }
  if (FileLimits::from(request.params).rotates()) {
    throw SettingError("path", "a published video has no files to rotate, or to keep to a budget");
  }
}

std::unique_ptr<Sink> open_video(const SinkRequest& request, const SinkContext& context) {
  if constexpr (kCanPublish) {
    if (auto url = server_url(request)) return open_rtsp_sink(request, context, *std::move(url));
  }
  return std::make_unique<VideoFileSink>(request, context);
}

void check_video(const SinkRequest& request) {
  find_output(request.stages, request.params.text("input"), "input");
  if (server_url(request)) return check_publishing(request);
  if (request.params.number("max_rate") > 0) {
    throw SettingError("max_rate",
                       "'max_rate' is for an rtsp:// address; a file takes every frame");
  }
  const PathTemplate path = video_path(request);
  try {
    check_output_path(path.expand());
  } catch (const UsageError& error) {
    throw SettingError("path", error.what());
  }
  const NamePattern pattern(path.expand());
  if (pattern.numbered() && FileLimits::from(request.params).rotates()) {
    throw SettingError("path", "numbered images cannot rotate, or keep to a budget; write a video");
  }
  check_output_files(request, path, pattern.existing_files());
}

}  // namespace

SinkType video_sink() {
  return {
      .name = "video",
      .help = "Writes one of the stream's images as a video, a stack or stills, or publishes it.",
      .params = FileLimits::params_after(
          {ParamSpec::text("path", "",
                           "A .mp4, .mkv (lossless), .y4m, .yuv, .npy or .tif file, a pattern such "
                           "as out/%06d.png, or an rtsp:// address."),
           ParamSpec::text(
               "input", "",
               "The stage whose image is written, or source; by default the last stage."),
           ParamSpec::choice(
               "compression", {"auto", "fast", "small"},
               "What H.264 encoding favours; auto is small when served, and otherwise fast."),
           ParamSpec::number("max_rate", 0, 0, 1e5,
                             "The most frames per second sent over RTSP; 0 for all.")}),
      .failure = "is not being saved in full",
      .resources = video_resources,
      .check = check_video,
      .open = open_video,
  };
}

}  // namespace fovea
