#include "daemon/http/playback.hpp"

#include <fmt/format.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/params.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/formats/messages/json.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "daemon/streams/playback.hpp"
#include "daemon/streams/service.hpp"

namespace fovea {
namespace {

constexpr int kMaxFrame = 2'000'000'000;
constexpr double kMaxTimeS = 1e9;

template <typename Number>
std::string or_null(const std::optional<Number>& number) {
  return number ? fmt::to_string(*number) : "null";
}

std::string seconds_or_null(std::optional<std::int64_t> time_ns) {
  return time_ns ? fmt::to_string(static_cast<double>(*time_ns) / 1e9) : "null";
}

HttpResponse report(const PlaybackStatus& status) {
  const std::optional<FilePosition>& at = status.position;
  const std::string_view state = status.is_paused ? "paused" : "playing";
  return {HttpStatus::ok, "application/json",
          fmt::format(R"({{"seekable":true,"state":"{}","busy":{},"frame":{},"frame_id":{},)"
                      R"("time_s":{},"frames":{},"last_time_s":{},"sinks_ended":{},)"
                      R"("seek_refusal":{}}})"
                      "\n",
                      status.has_ended ? "ended" : state, status.is_busy,
                      or_null(at ? std::optional(at->frame) : std::nullopt),
                      or_null(at ? std::optional(at->frame_id) : std::nullopt),
                      seconds_or_null(at ? std::optional(at->time_ns) : std::nullopt),
                      or_null(status.frames), seconds_or_null(status.last_time_ns),
                      status.sinks_have_ended, to_json_string(status.seek_refusal))};
}

}  // namespace

PlaybackRequest parse_playback_json(std::string_view body) {
  static const std::vector<ParamSpec> kKeys{
      ParamSpec::flag("paused", false, ""), ParamSpec::integer("frame", 0, 0, kMaxFrame, ""),
      ParamSpec::number("time_s", 0, 0, kMaxTimeS, ""),
      ParamSpec::integer("step", 1, -Playback::kMaxSteps, Playback::kMaxSteps, "")};
  ParamMap given;
  for (const TomlNode& node : parse_json_table(body).children) {
    if (!node.value) throw UsageError("'{}' cannot be {}", node.key, node.describe());
    given[node.key] = *node.value;
  }
  const Params params("the request", kKeys, given);
  PlaybackRequest request;
  if (given.contains("paused")) request.paused = params.flag("paused");
  if (given.contains("frame")) request.frame = params.integer("frame");
  if (given.contains("time_s")) request.time_s = params.number("time_s");
  if (given.contains("step")) request.step = params.integer("step");
  if (given.empty() || given.size() - given.count("paused") > 1) {
    throw UsageError("the body needs 'paused', or one of 'frame', 'time_s' and 'step'");
  }
  if (request.step == 0) throw UsageError("'step' must not be 0");
  if (request.step && request.paused == false) throw UsageError("a step leaves a stream paused");
  return request;
}

HttpResponse get_playback(const Service& service, std::string_view stream) try {
  const std::shared_ptr<HostedStream> found = service.find(stream);
  if (Playback* playback = found->playback()) return report(playback->status());
  return {HttpStatus::ok, "application/json", "{\"seekable\":false}\n"};
} catch (const UsageError& error) {
  return refusal(HttpStatus::not_found, error.what());
}

HttpResponse post_playback(const Service& service, std::string_view stream, std::string_view body) {
  std::shared_ptr<HostedStream> found;
  try {
    found = service.find(stream);
    found->require_started();
    Playback* playback = found->playback();
    if (playback == nullptr) {
      throw UsageError("stream {} cannot pause or seek, since its source is not a file", stream);
    }
    playback->request(parse_playback_json(body));
    return report(playback->status());
  } catch (const UsageError& error) {
    return refusal(found ? HttpStatus::bad_request : HttpStatus::not_found, error.what());
  } catch (const Error& error) {
    return refusal(HttpStatus::unavailable, error.what());
  }
}

}  // namespace fovea
