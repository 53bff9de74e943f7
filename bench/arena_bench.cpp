#include "bench/arena_bench.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "bench/link_floor.hpp"
#include "bench/samples.hpp"
#include "bench/timing.hpp"
#include "daemon/sources/synthetic/scene.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/stream.hpp"

namespace fovea::bench {
namespace {

constexpr int kArenaLearningFrames = 64;
constexpr int kArenaTimedFrames = 200;
constexpr double kLargestAnimalError = 1;

// Frames that are played forwards and backwards, so that the animals never jump.
class ArenaClip {
 public:
  ArenaClip(int width, int height, int animals, int frames) {
    const auto empty = make_arena_scene({.scene = {width, height}, .animals = 0});
    empty_ = Image(empty->spec());
    empty->paint(0, empty_.view());
    const auto scene = make_arena_scene({.scene = {width, height}, .animals = animals});
    for (int id = 0; id < frames; ++id) {
      truths_.push_back(scene->paint(id, images_.emplace_back(scene->spec()).view()));
    }
  }

  const ImageSpec& spec() const { return images_.front().spec(); }
  // A model begins with it, since an animal may stay where it is in so short a clip.
  ConstImageView empty() const { return empty_.view(); }
  ConstImageView pixels(std::uint64_t id) const { return images_[index(id)].view(); }
  const std::vector<OrientedEllipse>& animals(std::uint64_t id) const {
    return truths_[index(id)].animals;
  }

 private:
  std::size_t index(std::uint64_t id) const {
    const std::size_t period = 2 * images_.size() - 2;
    return std::min(id % period, period - id % period);
  }

  Image empty_;
  std::vector<Image> images_;
  std::vector<Truth> truths_;
};

void require_animals(const ConstImageView& mask, const std::vector<OrientedEllipse>& animals) {
  const auto is_found = [&](const OrientedEllipse& animal) {
    return mask.row(static_cast<int>(animal.centre.y))[static_cast<int>(animal.centre.x)] == 255;
  };
  if (4 * std::ranges::count_if(animals, is_found) < 3 * std::ssize(animals)) {
    throw Error("the mask lacks over a quarter of the animals");
  }
}

// The frames and the masks do not fit in the cache. The model stays there if it can, as in a
// stream.
Row time_background(int width, int height, int animals, Device& device) {
  constexpr std::size_t kFramesAndMasksBytes = std::size_t{400} << 20;
  constexpr std::size_t kMaxLanes = 128;
  const ImageLayout layout = ImageLayout::padded({PixelFormat::gray8, width, height});
  const int sets =
      static_cast<int>(std::min(kMaxLanes, kFramesAndMasksBytes / layout.bytes / 4 * 2));
  const ArenaClip clip(width, height, animals, sets / 2 + 1);
  const Plan plan(build_graph(layout.spec, resolve_stages({{"background"}})), device,
                  {.lanes = sets, .what_for = "background", .lanes_share_downloads = true},
                  nullptr);
  std::vector<Buffer> slots;
  for (int set = 0; set < sets; ++set) {
    slots.push_back(device.allocate(layout.bytes, Place::pinned_host));
  }

  LaneWork work{.queue = device.make_queue()};
  work.demand.images.set(1);
  const auto choose = [&](int set) {
    work.lane = set;
    work.slot = &slots[set];
  };
  const int frames = std::max(kArenaLearningFrames, 2 * sets);
  for (int id = 0; id < frames; ++id) {
    choose(id % sets);
    copy_pixels(id == 0 ? clip.empty() : clip.pixels(id), layout.view(work.slot->host));
    plan.start(work);
    plan.finish(work);
  }
  require_animals(work.images[1], clip.animals(frames - 1));
  const double ours_us = median_us(device, *work.queue, sets, [&](int set) {
    choose(set);
    plan.compute(work);
  });
  // A sample and its mask, and a level of two bytes that is read and written.
  return {.ours_us = ours_us,
          .floor_us = median_copy_us(device, *work.queue, sets, slots[0], 3 * layout.bytes)};
}

// Read its members after the stream has drained.
struct ArenaStopwatch final : StreamListener {
  explicit ArenaStopwatch(const ArenaClip& played) : clip(played) {}

  Demand demand(const PlanInfo& /*plan*/, const FrameInfo& /*frame*/) override {
    return {.tables = true};
  }

  void on_result(const FrameResult& result) override {
    if (result.frame.id < kArenaLearningFrames) return;
    times_us.push_back(microseconds_since(result.frame.ready_time_ns));
    const Table& blobs = result.tables.front();
    const auto& columns = blobs.spec().columns;
    const auto x = std::ranges::find(columns, "x", &ColumnSpec::name) - columns.begin();
    for (const OrientedEllipse& animal : clip.animals(result.frame.id)) {
      for (int row = 0; row < static_cast<int>(blobs.rows()); ++row) {
        const double error = std::hypot(blobs.row(row)[x] - animal.centre.x,
                                        blobs.row(row)[x + 1] - animal.centre.y);
        found += error < kLargestAnimalError ? 1 : 0;
      }
      ++expected;
    }
  }

  void on_failed(const FrameInfo& /*frame*/, std::string_view reason) override { failure = reason; }

  const ArenaClip& clip;
  std::vector<double> times_us;
  int found = 0;
  int expected = 0;
  std::string failure;
};

Row time_arena_latency(Waiting waiting, const Setting& setting) {
  const ArenaClip clip(1920, 1080, 2, 40);
  ArenaStopwatch watch(clip);
  Stream stream(
      {.name = "bench", .stages = {{"background"}, {"blobs"}}, .urgency = {.waiting = waiting}},
      setting.device, watch);
  stream.acquire(clip.spec());
  const std::int64_t start_ns = now_ns();
  for (int id = 0; id < kArenaLearningFrames + kArenaTimedFrames ||
                   microseconds_since(start_ns) < setting.seconds * kMicrosecondsPerSecond;
       ++id) {
    Frame frame = stream.acquire(clip.spec());
    copy_pixels(id == 0 ? clip.empty() : clip.pixels(id), frame.pixels());
    frame.info().id = id;
    stream.submit(std::move(frame));
    stream.drain();
    // The stream's thread goes to sleep between frames, as it does behind a camera.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (!watch.failure.empty()) throw Error("{}", watch.failure);
  // Animals that touch are one blob.
  if (2 * watch.found < watch.expected) {
    throw Error("only {} of {} animals were found", watch.found, watch.expected);
  }
  Row row = latency_row(watch.times_us);
  row.floor_us = upload_us(clip.spec(), *setting.device);
  return row;
}

}  // namespace

std::vector<Case> arena_cases(const Setting& setting) {
  std::vector<Case> cases;
  for (const auto& size : {std::pair{3840, 2160}, {1920, 1080}, {640, 480}}) {
    for (const int animals : {2, 30}) {
      cases.push_back(
          {fmt::format("background gray8 {} animals {}x{}", animals, size.first, size.second),
           [=] { return time_background(size.first, size.second, animals, *setting.device); }});
    }
  }
  const std::string name = "latency background, blobs and linking 1920x1080";
  cases.push_back({name, [=] { return time_arena_latency(Waiting::brief_spin, setting); }});
  if (setting.device->is_host()) return cases;
  cases.push_back({name + ", spin", [=] { return time_arena_latency(Waiting::spin, setting); }});
  return cases;
}

}  // namespace fovea::bench
