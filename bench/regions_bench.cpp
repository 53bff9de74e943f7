#include "bench/regions_bench.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "bench/kernel_checks.hpp"
#include "bench/timing.hpp"
#include "kernels/regions/region_text.hpp"
#include "kernels/regions/regions.hpp"
#include "pipeline/plan.hpp"

namespace fovea::bench {
namespace {

// Larger than any cache.
constexpr std::size_t kRegionsWorkingSetBytes = std::size_t{400} << 20;
constexpr std::size_t kMaxRegionsSets = 128;
constexpr std::size_t kManyRegions = 100;
constexpr double kLargestMeanError = 1e-4;

ParamMap regions_called(const std::string& layout, double width, double height) {
  if (layout == "whole frame") return {};
  if (layout == "384 wells") {
    const double step = std::min(width / 24, height / 16);
    return {{"well",
             fmt::format("circle({0}, {0}, {1}) grid(24, 16, {2})", step / 2, 0.45 * step, step)}};
  }
  const auto at = [&](double x, double y) { return fmt::format("{} {} ", x * width, y * height); };
  return {{"arena", "ellipse " + at(0.5, 0.5) + at(0.4, 0.45)},
          {"nest", "rect " + at(0.05, 0.05) + at(0.2, 0.3)},
          {"arm", "polygon " + at(0.5, 0.5) + at(0.9, 0.1) + at(1.1, 0.3) + at(0.7, 0.55) +
                      at(0.95, 0.9) + at(0.8, 0.95)}};
}

RegionBox box_of(const Region& region, const ImageSpec& image) {
  const PlacedRegion placed(region, image);
  const auto pixel = [](double at, int size) {
    return std::clamp(static_cast<int>(std::ceil(at)), 0, size);
  };
  RegionBox box{pixel(placed.top_left().x, image.width), pixel(placed.top_left().y, image.height)};
  box.width = pixel(placed.bottom_right().x, image.width) - box.left;
  box.height = pixel(placed.bottom_right().y, image.height) - box.top;
  for (int y = box.top; y < box.top + box.height; ++y) {
    for (int x = box.left; x < box.left + box.width; ++x) {
      box.mask.push_back(placed.contains({1.0 * x, 1.0 * y}) ? 1 : 0);
      box.pixels += box.mask.back();
    }
  }
  if (box.pixels == box.width * box.height) box.mask.clear();
  return box;
}

// Two frames of noise take turns.
class RegionsRig {
 public:
  RegionsRig(const ImageSpec& image, const ParamMap& regions, const Setting& setting)
      : setting_(setting),
        device_(*setting.device),
        job_{ImageLayout::padded(image)},
        sets_(static_cast<int>(std::min(
            kMaxRegionsSets, 2 * divide_up(kRegionsWorkingSetBytes / 2, job_.input.bytes)))),
        plan_(build_graph(image, resolve_stages({{"regions", regions}})), device_,
              {.lanes = device_.is_host() ? 1 : sets_, .what_for = "regions"}, nullptr) {
    for (const Region& region : parse_regions(regions)) job_.boxes.push_back(box_of(region, image));
    work_.queue = device_.make_queue();
    work_.demand.tables = true;
    for (Buffer& frame : frames_) frame = device_.allocate(job_.input.bytes, Place::pinned_host);
    fill_with_noise(job_.input.view(frames_[0].host));
    const std::span first(frames_[0].host, job_.input.bytes);
    std::ranges::rotate_copy(first, first.begin() + std::ssize(first) / image.height,
                             frames_[1].host);
    for (int set = 0; set < sets_; ++set) {
      inputs_.push_back(device_.allocate(job_.input.bytes, Place::device));
      work_.queue->upload(frames_[set % 2].host, inputs_.back());
    }
  }

  Row measure() {
    for (int set = 0; set < (device_.is_host() ? 2 : sets_); ++set) {
      choose(set);
      plan_.start(work_);
      plan_.finish(work_);
    }
    const std::vector<Table> ours(work_.tables.begin(), work_.tables.end());
    Row row{.ours_us = median_us(device_, *work_.queue, sets_, [&](int set) {
              choose(set);
              plan_.compute(work_);
            })};
    for (const RegionsPeer& peer : peers()) {
      const double time_us = time_peer(peer, ours);
      if (row.peer_us && *row.peer_us <= time_us) continue;
      row.peer = peer.name;
      row.peer_us = time_us;
    }
    std::size_t bytes = 0;
    for (const RegionBox& box : job_.boxes) bytes += box.pixels;
    bytes *= info(job_.input.spec.format).sample_bytes;
    row.floor_us = median_copy_us(device_, *work_.queue, sets_, frames_[0], bytes);
    return row;
  }

 private:
  void choose(int set) {
    work_.lane = device_.is_host() ? 0 : set;
    work_.slot = device_.is_host() ? &inputs_[set] : &frames_[set % 2];
  }

  std::vector<RegionsPeer> peers() {
    try {
      if (device_.is_host()) return opencv_regions_peers(job_, setting_.threads);
      if (device_.description().backend == "cuda") {
        return npp_regions_peers(job_, device_, *work_.queue);
      }
    } catch (const Error& error) {
      fmt::print(stderr, "no peer: {}\n", error.what());
    }
    return {};
  }

  double time_peer(const RegionsPeer& peer, std::span<const Table> ours) {
    std::vector<std::array<double, 2>> theirs(ours.size());
    const Buffer results = device_.allocate(std::span(theirs).size_bytes(), Place::device);
    peer.run(inputs_[0], inputs_[1], results);
    work_.queue->download(results, reinterpret_cast<std::byte*>(theirs.data()));
    work_.queue->finish();
    for (std::size_t region = 0; region < ours.size(); ++region) {
      if (peer.sums_differences) theirs[region][1] /= job_.boxes[region].pixels;
      for (const std::size_t column : {RegionColumn::kMean, RegionColumn::kMotion}) {
        const double found = ours[region].row(0)[column];
        if (std::abs(found - theirs[region][column]) <= kLargestMeanError * found) continue;
        throw Error("{} has {} where we have {}", peer.name, theirs[region][column], found);
      }
    }
    // A peer takes milliseconds for a plate on a GPU, so it gets only two frames, from the cache.
    const int sets = ours.size() > kManyRegions && !device_.is_host() ? 2 : sets_;
    return median_us(device_, *work_.queue, sets, [&](int set) {
      peer.run(inputs_[(set + sets - 1) % sets], inputs_[set], results);
    });
  }

  const Setting& setting_;
  Device& device_;
  RegionsJob job_;
  int sets_;
  Plan plan_;
  std::array<Buffer, 2> frames_;
  std::vector<Buffer> inputs_;
  LaneWork work_;
};

}  // namespace

std::vector<Case> regions_cases(const Setting& setting) {
  std::vector<Case> cases;
  const auto add = [&](const ImageSpec& image, const std::string& layout) {
    const ParamMap regions = regions_called(layout, image.width, image.height);
    cases.push_back({fmt::format("regions {}, {}", to_string(image), layout),
                     [=] { return RegionsRig(image, regions, setting).measure(); }});
  };
  for (const auto& [width, height] : {std::pair{3840, 2160}, {1920, 1080}, {640, 480}}) {
    for (const char* layout : {"whole frame", "3 shapes", "384 wells"}) {
      add({PixelFormat::gray8, width, height}, layout);
    }
  }
  for (const PixelFormat format : {PixelFormat::gray16, PixelFormat::float32}) {
    for (const char* layout : {"whole frame", "3 shapes"}) add({format, 3840, 2160}, layout);
  }
  return cases;
}

}  // namespace fovea::bench
