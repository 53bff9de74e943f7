#include "bench/blobs_bench.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "bench/timing.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stage.hpp"
#include "pipeline/plan.hpp"

namespace fovea::bench {
namespace {

struct MaskPattern {
  const char* name;
  bool (*is_set)(int x, int y, const ImageSpec& size, Random& dice);
};

bool in_six_ellipses(int x, int y, const ImageSpec& size, Random& /*dice*/) {
  const double u = std::fmod(3.0 * x / size.width, 1) - 0.5;
  const double v = std::fmod(2.0 * y / size.height, 1) - 0.5;
  return std::hypot(u + v, 3 * (u - v)) < 0.2;
}

bool in_small_discs(int x, int y, const ImageSpec& /*size*/, Random& /*dice*/) {
  constexpr int kPitch = 23;
  return std::hypot(x % kPitch - 11, 1.3 * (y % kPitch - 11)) < 7;
}

// Rings, each cut open below its top left corner and joined there to the next one inside.
bool in_spiral(int x, int y, const ImageSpec& size, Random& /*dice*/) {
  const int ring = std::min({x, y, size.width - 1 - x, size.height - 1 - y});
  return (ring % 2 == 0) != (x == ring && y == ring + 1);
}

constexpr std::array<MaskPattern, 8> kMaskPatterns{{
    {"6 ellipses", in_six_ellipses},
    {"small discs", in_small_discs},
    {"a full frame", [](int, int, const ImageSpec&, Random&) { return true; }},
    {"a spiral", in_spiral},
    {"a checkerboard", [](int x, int y, const ImageSpec&, Random&) { return (x + y) % 2 == 0; }},
    {"50% noise", [](int, int, const ImageSpec&, Random& dice) { return dice.below(2) == 0; }},
    {"10% noise", [](int, int, const ImageSpec&, Random& dice) { return dice.below(10) == 0; }},
    {"dots", [](int x, int y, const ImageSpec&, Random&) { return x % 4 == 0 && y % 4 == 0; }},
}};

void paint_mask(const MaskPattern& pattern, const ImageView& mask) {
  Random dice(1);
  for (int y = 0; y < mask.spec.height; ++y) {
    for (int x = 0; x < mask.spec.width; ++x) {
      mask.row(y)[x] = pattern.is_set(x, y, mask.spec, dice) ? 255 : 0;
    }
  }
}

std::vector<BlobsPeer> blobs_peers(const Setting& setting, const ImageLayout& mask, Queue& queue) {
  Device& device = *setting.device;
  try {
    if (device.is_host()) return opencv_blobs_peers(mask, setting.threads);
    if (info(device).backend == "cuda") return npp_blobs_peers(mask, device, queue);
  } catch (const Error& error) {
    static bool said = false;
    if (!std::exchange(said, true)) fmt::print(stderr, "no peer: {}\n", error.what());
  }
  return {};
}

// All read one mask again and again, as they would find it in the cache after the stage before.
Row time_blobs(const Setting& setting, const MaskPattern& pattern, const ImageSpec& spec) {
  Device& device = *setting.device;
  const ImageLayout layout = ImageLayout::padded(spec);
  const Buffer frame = device.allocate(layout.bytes, Place::pinned_host);
  paint_mask(pattern, layout.view(frame.host));
  const Buffer mask = device.allocate(layout.bytes, Place::device);
  const Plan plan(build_graph(spec, resolve_stages({{"blobs", {{"track", false}}}})), device,
                  {.what_for = "blobs"}, nullptr);
  LaneWork work{.queue = device.make_queue(), .slot = &frame};
  work.demand.tables = true;
  work.queue->upload(frame.host, mask);
  plan.start(work);
  plan.finish(work);
  const std::size_t count = work.tables[0].rows();

  std::vector<std::function<void()>> contenders{[&] {
    plan.compute(work);
    work.queue->flush();
    plan.finish(work);
  }};
  const std::vector<BlobsPeer> peers = blobs_peers(setting, layout, *work.queue);
  for (const BlobsPeer& peer : peers) {
    const std::size_t theirs = peer.run(mask);
    if (device.is_host() ? theirs != count : theirs < count) {
      throw Error("{} finds {} components, and we find {}", peer.name, theirs, count);
    }
    contenders.emplace_back([&] { peer.run(mask); });
  }
  const std::vector<double> times = medians_in_turns_us(contenders);

  Row row{.ours_us = times[0], .figures = {{"blobs", count}}};
  std::size_t first_whole_peer = 0;
  if (!device.is_host()) {
    const Repetition kernels = [&](int) { plan.compute(work); };
    row.figures.emplace_back("kernels_us", median_us(device, *work.queue, 1, kernels));
    if (!peers.empty()) row.figures.emplace_back("peer_labels_only_us", times[++first_whole_peer]);
  }
  for (std::size_t i = first_whole_peer; i < peers.size(); ++i) {
    if (row.peer_us && *row.peer_us <= times[1 + i]) continue;
    row.peer = peers[i].name;
    row.peer_us = times[1 + i];
  }
  return row;
}

}  // namespace

std::vector<Case> blobs_cases(const Setting& setting) {
  std::vector<Case> cases;
  for (const auto& [width, height] : {std::pair{640, 480}, {1920, 1080}, {3840, 2160}}) {
    const ImageSpec spec{PixelFormat::gray8, width, height};
    for (const MaskPattern& pattern : kMaskPatterns) {
      cases.push_back({fmt::format("blobs of {} {}x{}", pattern.name, width, height),
                       [setting, pattern, spec] { return time_blobs(setting, pattern, spec); }});
    }
  }
  return cases;
}

}  // namespace fovea::bench
