#include "kernels/spots/spots.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "base/error.hpp"
#include "kernels/linking/linking_operation.hpp"
#include "kernels/spots/polarity.hpp"
#include "kernels/spots/ranking.hpp"
#include "kernels/spots/tables.hpp"

namespace fovea {
namespace spots {
namespace {

constexpr double kSmallestRadius = 0.5;
constexpr double kLargestRadius = 256;
constexpr double kMaxSpots = 100000;
// In a nearly black frame of integers, clumps of photons are lower than this.
constexpr float kLeastDecidingLevels = 5;
// Many spots have a peak at two levels, and some peaks prove to be lines or parts of other spots.
constexpr int kPeaksPerSpot = 3;
constexpr int kSparePeaks = 256;

DetectorSettings detector_settings(const Params& params) {
  return {.radius_min = params.number("radius_min"),
          .radius_max = params.number("radius_max"),
          .threshold = params.number("threshold"),
          .max_peaks = kPeaksPerSpot * static_cast<int>(params.integer("max_spots")) + kSparePeaks};
}

// Digits that mean nothing would make a table of spots a sixth larger, and writing it bounds a job.
constexpr double kLeastRoundedMass = 100;
constexpr double kMassSteps = 100;
constexpr double kEccentricitySteps = 1e4;
constexpr double kErrorSteps = 1e6;

double rounded(double value, double steps) { return std::rint(value * steps) / steps; }

// A GPU's pass leaves this many peaks if it did not run.
constexpr int kNotSought = -1;

class Spots final : public linking::LinkingOperation {
 public:
  Spots(const StageInput& input, const Params& params)
      : LinkingOperation({.width = input.spec.width,
                          .height = input.spec.height,
                          .max_detections = static_cast<std::size_t>(params.integer("max_spots"))},
                         params),
        to_source_(input.to_source),
        max_spots_(params.integer("max_spots")),
        pyramid_(input.spec, detector_settings(params)),
        polarity_(params.text("polarity"),
                  input.spec.format == PixelFormat::float32 ? 0 : kLeastDecidingLevels) {
    for (std::vector<Blob>* blobs : {&ranked_, &spare_}) blobs->reserve(pyramid_.search.capacity);
    linked_.reserve(max_spots_);
  }

  std::optional<ImageSpec> output() const override { return std::nullopt; }

  StateChange state_change() const override {
    return polarity_.is_automatic() ? StateChange::in_collect : LinkingOperation::state_change();
  }
  void save_state(std::vector<double>& state) const override {
    polarity_.save_state(state);
    LinkingOperation::save_state(state);
  }
  void load_state(StateReader state) override {
    polarity_.load_state(state);
    if (!state.at_end()) LinkingOperation::load_state(state);
  }
  void inherit(const Operation& older) override {
    LinkingOperation::inherit(older);
    polarity_.inherit(dynamic_cast<const Spots&>(older).polarity_);
  }

  CpuScratch cpu_scratch() const override { return detector_scratch(pyramid_); }

  void run_cpu(const CpuRun& run) override {
    if (!run.wanted.tables) return;
    report([&](Polarity polarity) { return detect_on_cpu(pyramid_, polarity, run); }, run.tables);
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    buffers_ = add_detector(pyramid_, polarity_.possible(), target, recipe);
    return recipe;
  }

  // A frame that starts before the polarity is decided is searched for both.
  void run_gpu(GpuRun& run) override {
    if (!run.wanted().tables) return;
    for (int pass = 0; const Polarity polarity : polarity_.possible()) {
      const DetectionBuffers& buffers = buffers_[pass++];
      run.host_copy<int>(buffers.peak_count)[0] = kNotSought;
      if (polarity_.decided().value_or(polarity) != polarity) continue;
      run.enqueue(pass - 1);
      run.download(buffers.peak_count);
      run.download(buffers.blobs);
    }
  }

  void collect_gpu(const GpuRun& run) override {
    if (run.wanted().tables)
      report([&](Polarity polarity) { return collect(run, polarity); }, run.tables());
  }

 private:
  // Only a state that is loaded in mid-stream can ask for a polarity that was not sought.
  Detection collect(const GpuRun& run, Polarity polarity) const {
    const std::span<const Polarity> passes = polarity_.possible();
    const DetectionBuffers& buffers =
        buffers_[std::ranges::find(passes, polarity) - passes.begin()];
    if (run.host_copy<int>(buffers.peak_count)[0] != kNotSought)
      return downloaded_detection(run, buffers);
    if (!polarity_.decided()) return {};
    throw Error("spots: the recorded polarity changed to {} while this frame was under way",
                name_of(polarity));
  }

  // Returns whether the detection was truncated.
  static bool copy_spots(const Detection& detection, std::vector<Blob>& spots) {
    spots.clear();
    std::ranges::copy_if(detection.blobs, std::back_inserter(spots),
                         [](const Blob& blob) { return blob.height > 0; });
    return detection.truncated;
  }

  template <typename Detect>
  void report(const Detect& detect, std::span<Table> tables) {
    bool truncated = copy_spots(detect(polarity_.decided().value_or(Polarity::bright)), ranked_);
    if (!polarity_.decided()) {
      const bool dark_truncated = copy_spots(detect(Polarity::dark), spare_);
      if (polarity_.weigh(ranked_, spare_) == Polarity::dark) {
        ranked_.swap(spare_);
        truncated = dark_truncated;
      }
      if (polarity_.decided()) tables[1].set_notice(polarity_.notice());
    }
    if (const auto decided = polarity_.decided()) tables[1].add_row(name_of(*decided));

    // The order must not depend on the one in which the device listed them.
    sort_strongest_first(ranked_, spare_);
    tables[0].set_truncated(truncated || ranked_.size() > max_spots_);
    ranked_.resize(std::min(ranked_.size(), max_spots_));
    give_ids();
    add_rows(tables[0]);
  }

  void give_ids() {
    linked_.clear();
    for (const Blob& blob : ranked_) {
      linked_.push_back(
          {.shape = {{blob.x, blob.y}, blob.radius, blob.radius}, .brightness = blob.height});
    }
    link(linked_);
  }

  void add_rows(Table& table) const {
    const bool is_in_source = to_source_.is_identity();
    for (std::size_t index = 0; const Blob& blob : ranked_) {
      const Point place{blob.x, blob.y};
      const Point centre = to_source_(place);
      const double scale = is_in_source ? 1 : to_source_.magnification(place);
      const double mass = scale * scale * blob.mass;
      add_spot(table,
               {.x = centre.x,
                .y = centre.y,
                .radius = scale * blob.radius,
                .score = blob.height,
                .id = linked_[index++].id,
                .mass = mass > kLeastRoundedMass ? rounded(mass, kMassSteps) : mass,
                .eccentricity = rounded(blob.eccentricity, kEccentricitySteps),
                .error = std::max(rounded(scale * blob.error, kErrorSteps), 1 / kErrorSteps)});
    }
  }

  Transform to_source_;
  std::size_t max_spots_;
  Pyramid pyramid_;
  PolarityChoice polarity_;
  std::vector<DetectionBuffers> buffers_;  // For each possible polarity.
  std::vector<Blob> ranked_;
  std::vector<Blob> spare_;
  std::vector<linking::Detection> linked_;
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
  return {table, spot_search_table()};
}

std::vector<ParamSpec> param_specs() {
  return {
      ParamSpec::number("radius_min", 1, kSmallestRadius, kLargestRadius,
                        "The smallest radius to look for, in pixels."),
      ParamSpec::number("radius_max", 16, kSmallestRadius, kLargestRadius,
                        "The largest radius to look for, in pixels."),
      ParamSpec::choice("polarity", {"auto", "bright", "dark"},
                        "Look for things brighter than their surroundings, or darker. With auto, "
                        "the first frame that has clear spots decides."),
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
          "Finds round things, such as beads, nuclei or stars: each one's centre, radius, score, "
          "mass, eccentricity and error, and an id that follows it. It passes its image on.",
      .params = linking::with_linking_params(spots::param_specs()),
      .tables = spots::declare_table,
      .reads = [](const Params&) { return Reads::gray; },
      .check = spots::check_radii,
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<spots::Spots>(input, params);
      },
      .method_version = 1,
  };
}

}  // namespace fovea
