#include "kernels/spots/spots.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "base/error.hpp"
#include "kernels/linking/linking_operation.hpp"
#include "kernels/linking/point_grid.hpp"
#include "kernels/spots/ranking.hpp"
#include "kernels/spots/tables.hpp"

namespace fovea {
namespace spots {
namespace {

constexpr double kSmallestRadius = 0.5;
constexpr double kLargestRadius = 256;
constexpr double kMaxSpots = 100000;
// A measured radius may lie outside the range by this factor, so that spots at its ends are steady.
constexpr double kRadiusLeeway = 1.25;
// Most spots have a peak at two levels, and some peaks prove to be lines or parts of other spots.
constexpr int kPeaksPerSpot = 3;
constexpr int kSparePeaks = 256;

DetectorSettings detector_settings(const Params& params) {
  return {.radius_min = params.number("radius_min"),
          .radius_max = params.number("radius_max"),
          .dark = params.text("polarity") == "dark",
          .threshold = params.number("threshold"),
          .max_peaks = kPeaksPerSpot * static_cast<int>(params.integer("max_spots")) + kSparePeaks};
}

// How much longer a small distance at `place` is in the source, on average over directions.
double magnification(const Transform& to_source, Point place) {
  const Point origin = to_source(place);
  const Point right = to_source({place.x + 1, place.y});
  const Point below = to_source({place.x, place.y + 1});
  return std::sqrt(std::abs((right.x - origin.x) * (below.y - origin.y) -
                            (right.y - origin.y) * (below.x - origin.x)));
}

class Spots final : public linking::LinkingOperation {
 public:
  Spots(const StageInput& input, const Params& params)
      : LinkingOperation({.width = input.spec.width,
                          .height = input.spec.height,
                          .max_detections = static_cast<std::size_t>(params.integer("max_spots"))},
                         params),
        to_source_(input.to_source),
        settings_(detector_settings(params)),
        max_spots_(params.integer("max_spots")),
        pyramid_(input.spec, settings_),
        grid_(input.spec.width, input.spec.height, kRadiusLeeway * settings_.radius_max) {}

  std::optional<ImageSpec> output() const override { return std::nullopt; }

  CpuScratch cpu_scratch() const override { return detector_scratch(pyramid_); }

  void run_cpu(const CpuRun& run) override {
    if (run.wanted.tables) report(detect_on_cpu(pyramid_, run), run.tables[0]);
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    buffers_ = add_detector(pyramid_, target, recipe);
    return recipe;
  }

  void run_gpu(GpuRun& run) override {
    if (!run.wanted().tables) return;
    run.enqueue(0);
    run.download(buffers_.peak_count);
    run.download(buffers_.blobs);
  }

  void collect_gpu(const GpuRun& run) override {
    if (run.wanted().tables) report(downloaded_detection(run, buffers_), run.tables()[0]);
  }

 private:
  // The order must not depend on the one in which the device listed them.
  void rank(std::span<const Blob> blobs) {
    ranked_.clear();
    std::ranges::copy_if(blobs, std::back_inserter(ranked_), [&](const Blob& blob) {
      return blob.height > 0 && blob.radius * kRadiusLeeway >= settings_.radius_min &&
             blob.radius <= kRadiusLeeway * settings_.radius_max;
    });
    sort_strongest_first(ranked_, spare_);
  }

  // Where one's centre lies within another, the stronger stays.
  void keep_distinct() {
    spots_.clear();
    grid_.clear();
    double largest_radius = 0;
    for (const Blob& blob : ranked_) {
      const Point centre{blob.x, blob.y};
      bool distinct = true;
      grid_.for_each_near(centre, std::max<double>(largest_radius, blob.radius), [&](int stronger) {
        const Spot& other = spots_[stronger];
        const double radius = std::max<double>(blob.radius, other.radius);
        if (linking::squared_distance(centre, {other.x, other.y}) < radius * radius)
          distinct = false;
      });
      if (!distinct) continue;
      grid_.add(centre);
      largest_radius = std::max<double>(largest_radius, blob.radius);
      spots_.push_back({blob.x, blob.y, blob.radius, blob.height});
    }
  }

  void give_ids() {
    linked_.clear();
    for (const Spot& spot : spots_)
      linked_.push_back(
          {.shape = {{spot.x, spot.y}, spot.radius, spot.radius}, .brightness = spot.score});
    link(linked_);
    for (std::size_t index = 0; index < spots_.size(); ++index)
      spots_[index].id = linked_[index].id;
  }

  void report(const Detection& detection, Table& table) {
    rank(detection.blobs);
    keep_distinct();
    table.set_truncated(detection.truncated || spots_.size() > max_spots_);
    spots_.resize(std::min(spots_.size(), max_spots_));
    if (tracks()) give_ids();
    for (const Spot& spot : spots_) {
      const Point centre = to_source_({spot.x, spot.y});
      const double radius = spot.radius * magnification(to_source_, {spot.x, spot.y});
      add_spot(table, {centre.x, centre.y, radius, spot.score, spot.id,
                       std::numbers::pi * radius * radius * spot.score});
    }
  }

  Transform to_source_;
  DetectorSettings settings_;
  std::size_t max_spots_;
  Pyramid pyramid_;
  DetectionBuffers buffers_;
  linking::PointGrid grid_;
  std::vector<linking::Detection> linked_;
  std::vector<Blob> ranked_;
  std::vector<Blob> spare_;
  std::vector<Spot> spots_;  // In the input's pixels.
};

void check_radii(const Params& params) {
  if (params.number("radius_min") <= params.number("radius_max")) return;
  throw SettingError(
      "radius_min", fmt::format("spots: 'radius_min' is {}, above 'radius_max', which is {}; lower "
                                "the one or raise the other",
                                params.number("radius_min"), params.number("radius_max")));
}

std::vector<TableSpec> declare_table(const Params& params) {
  TableSpec table = spots_table();
  table.reserved_rows = params.integer("max_spots");
  return {table};
}

std::vector<ParamSpec> param_specs() {
  return {
      ParamSpec::number("radius_min", 1, kSmallestRadius, kLargestRadius,
                        "The smallest radius to look for, in pixels."),
      ParamSpec::number("radius_max", 16, kSmallestRadius, kLargestRadius,
                        "The largest radius to look for, in pixels."),
      ParamSpec::choice("polarity", {"bright", "dark"},
                        "Look for things brighter than their surroundings, or darker."),
      ParamSpec::number("threshold", 6.5, 1, 1000,
                        "How far a spot must stand out, in standard deviations of the frame's own "
                        "noise at the spot's size."),
      ParamSpec::integer("max_spots", 5000, 1, kMaxSpots,
                         "The most spots to report. The strongest are kept."),
  };
}

}  // namespace
}  // namespace spots

StageType spots_stage() {
  return {
      .name = "spots",
      .help =
          "Finds round things, such as beads, nuclei or stars: each one's centre, radius and "
          "score, and an id that follows it. It passes its image on.",
      .params = linking::with_linking_params(spots::param_specs()),
      .tables = spots::declare_table,
      .reads = [](const Params&) { return Reads::gray; },
      .check = spots::check_radii,
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<spots::Spots>(input, params);
      },
  };
}

}  // namespace fovea
