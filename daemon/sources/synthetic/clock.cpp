#include "daemon/sources/synthetic/clock.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/ordered_tasks.hpp"

namespace fovea {
namespace {

constexpr std::uint64_t kBatchFrames = 100;
constexpr double kMaxCount = 1e15;
// A square of this side is just within kMaxImagePixels.
constexpr int kMaxSide = 16384;
// Waking is the only cost of an unwatched source. After kIdleAfterS it wakes once in each
// kIdleWakePeriodS, and counts the frames that it slept through as blank.
constexpr double kIdleAfterS = 0.5;
constexpr double kIdleWakePeriodS = 0.1;

std::optional<std::uint64_t> frame_count(const SourceRequest& request) {
  if (const std::int64_t frames = request.params.integer("frames"); frames > 0) return frames;
  if (request.mode == SourceMode::batch) return kBatchFrames;
  return std::nullopt;
}

}  // namespace

std::vector<ParamSpec> with_clocked_params(const std::vector<ParamSpec>& own) {
  std::vector<ParamSpec> params{
      ParamSpec::integer("width", 640, 1, kMaxSide, "The frame's width in pixels."),
      ParamSpec::integer("height", 480, 1, kMaxSide, "The frame's height in pixels."),
      ParamSpec::number("fps", 30, 0.01, 100000, "Frames per second."),
      ParamSpec::integer("frames", 0, 0, kMaxCount,
                         "How many frames to make; 0 is endless when served, and otherwise 100."),
      ParamSpec::integer("seed", 1, 0, kMaxCount, "The same seed gives the same frames."),
  };
  params.insert(params.end(), own.begin(), own.end());
  return params;
}

ClockedSource::ClockedSource(const SourceRequest& request, bool live, int parallel_frames)
    : traits_{live, request.params.number("fps"), frame_count(request)}, pacer_(request.mode) {
  if (request.mode != SourceMode::batch) return;
  traits_.parallel_frames =
      static_cast<int>(std::min<std::uint64_t>(parallel_frames, traits_.frame_count.value_or(1)));
}

void ClockedSource::run(SourceOutput& output) {
  traits_.parallel_frames > 1 ? run_on_pool(output) : run_paced(output);
}

void ClockedSource::run_on_pool(SourceOutput& output) {
  OrderedTasks<Frame> filled(traits_.parallel_frames);
  for (std::uint64_t id = 0; id < traits_.frame_count && !pacer_.stopped(); ++id) {
    while (filled.ready() || filled.full() ||
           std::cmp_greater_equal(filled.size(), output.max_held_frames())) {
      output.submit(filled.take());
    }
    Frame frame = acquire(output);
    if (!frame) return;
    frame.info() = {.id = id,
                    .capture_time_ns = now_ns(),
                    .media_time_ns = frame_time_ns(id, *traits_.frames_per_second)};
    filled.post([this, frame = std::move(frame)]() mutable {
      fill(frame);
      return std::move(frame);
    });
  }
  while (!filled.empty()) output.submit(filled.take());
}

void ClockedSource::run_paced(SourceOutput& output) {
  const std::uint64_t end = traits_.frame_count.value_or(std::numeric_limits<std::uint64_t>::max());
  const double rate = *traits_.frames_per_second;
  const auto frames_per_wake = static_cast<std::uint64_t>(std::max(1.0, rate * kIdleWakePeriodS));
  double unwatched_s = 0;
  for (std::uint64_t id = 0; id < end;) {
    const std::uint64_t count = unwatched_s < kIdleAfterS ? 1 : std::min(frames_per_wake, end - id);
    const std::uint64_t last_id = id + count - 1;
    if (!pacer_.wait_until(frame_time_ns(last_id, rate))) return;
    for (; id <= last_id; ++id) {
      Frame frame = acquire(output);
      if (!frame) return;
      const bool blank = id < last_id || !output.watched();
      frame.info() = {.id = id,
                      .capture_time_ns = now_ns(),
                      .media_time_ns = frame_time_ns(id, rate),
                      .blank = blank};
      if (!blank) fill(frame);
      output.submit(std::move(frame));
      unwatched_s = blank ? unwatched_s + 1 / rate : 0;
    }
  }
}

}  // namespace fovea
