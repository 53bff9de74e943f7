#include "daemon/sources/synthetic_clock.hpp"

#include <limits>

namespace fovea {
namespace {

constexpr std::uint64_t kBatchFrames = 100;
constexpr double kLargestCount = 1e15;
// A square of this side is just within kMaxImagePixels.
constexpr int kLongestSide = 16384;

std::optional<std::uint64_t> frame_count(const SourceRequest& request) {
  if (const std::int64_t frames = request.params.integer("frames"); frames > 0) return frames;
  if (request.mode == SourceMode::batch) return kBatchFrames;
  return std::nullopt;
}

}  // namespace

std::vector<ParamSpec> with_clocked_params(const std::vector<ParamSpec>& own) {
  std::vector<ParamSpec> params{
      ParamSpec::integer("width", 640, 1, kLongestSide, "The frame's width in pixels."),
      ParamSpec::integer("height", 480, 1, kLongestSide, "The frame's height in pixels."),
      ParamSpec::number("fps", 30, 0.01, 100000, "Frames per second."),
      ParamSpec::integer("frames", 0, 0, kLargestCount,
                         "How many frames to make. 0: endless when served, and 100 in a batch."),
      ParamSpec::integer("seed", 1, 0, kLargestCount, "The same seed gives the same frames."),
  };
  params.insert(params.end(), own.begin(), own.end());
  return params;
}

ClockedSource::ClockedSource(const SourceRequest& request, bool live)
    : traits_{live, request.params.number("fps"), frame_count(request)}, pacer_(request.mode) {}

void ClockedSource::run(FrameSink& sink) {
  const std::uint64_t end = traits_.frame_count.value_or(std::numeric_limits<std::uint64_t>::max());
  for (std::uint64_t id = 0; id < end; ++id) {
    const std::int64_t media_time_ns = frame_time_ns(id, *traits_.frames_per_second);
    if (!pacer_.wait_until(media_time_ns)) return;
    Frame frame = acquire(sink);
    if (!frame) return;
    frame.info() = {.id = id,
                    .capture_time_ns = now_ns(),
                    .media_time_ns = media_time_ns,
                    .blank = !sink.watched()};
    if (!frame.info().blank) fill(frame);
    sink.submit(std::move(frame));
  }
}

}  // namespace fovea
