// The `pupil` stage. docs/reference/tracking.md describes the method.

#include <algorithm>

#include "base/error.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/pupil/cpu_networks.hpp"
#include "kernels/pupil/gpu_networks.hpp"
#include "kernels/pupil/tracker.hpp"

namespace fovea {
namespace {

constexpr double kSmallestRadius = 2;
constexpr double kLargestRadius = 4096;
// The default radii, as shares of the region's shorter side.
constexpr double kDefaultMinShare = 1.0 / 80;
constexpr double kDefaultMaxShare = 0.5;
constexpr double kMinDefaultMin = 3;

Pupil transformed(Pupil pupil, const Transform& transform) {
  const OrientedEllipse mapped =
      transform.map_ellipse({{pupil.x, pupil.y}, pupil.a, pupil.b, pupil.angle_deg});
  pupil.x = mapped.centre.x;
  pupil.y = mapped.centre.y;
  pupil.a = mapped.a;
  pupil.b = mapped.b;
  pupil.angle_deg = mapped.angle_deg;
  return pupil;
}

class PupilOperation final : public Operation {
 public:
  PupilOperation(const pupil::Settings& settings, const Transform& to_source)
      : settings_(settings),
        to_source_(to_source),
        tracker_(settings),
        gpu_view_(settings.input),
        gpu_networks_(settings) {}

  std::optional<ImageSpec> output() const override { return std::nullopt; }

  StateChange state_change() const override {
    return settings_.track ? StateChange::in_run : StateChange::never;
  }
  void save_state(std::vector<double>& state) const override { tracker_.save_state(state); }
  void load_state(StateReader state) override { tracker_.load_state(state); }

  CpuScratch cpu_scratch() const override { return pupil::CpuNetworks::scratch(settings_); }
  void run_cpu(const CpuRun& run) override {
    pupil::CpuView view(run.input);
    pupil::CpuNetworks networks(settings_, run);
    process(view, networks, run.tables);
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    gpu_view_.add_to(recipe, target);
    gpu_networks_.add_to(recipe, target);
    return recipe;
  }
  void run_gpu(GpuRun& run) override {
    gpu_view_.begin_frame(run);
    gpu_networks_.begin_frame(run);
    process(gpu_view_, gpu_networks_, run.tables());
  }

 private:
  void process(pupil::FrameView& view, pupil::Networks& networks, std::span<Table> tables) {
    tracker_.process(view, networks, eye_);
    if (eye_.pupil) eye_.pupil = transformed(*eye_.pupil, to_source_);
    for (Spot& spot : eye_.reflections) {
      const Point centre = to_source_({spot.x, spot.y});
      spot = {centre.x, centre.y, spot.radius * to_source_.magnification({spot.x, spot.y}),
              spot.score};
    }
    add_eye(tables, eye_);
  }

  pupil::Settings settings_;
  Transform to_source_;
  pupil::Tracker tracker_;
  pupil::GpuView gpu_view_;
  pupil::GpuNetworks gpu_networks_;
  Eye eye_;
};

pupil::Region region_of(const ImageSpec& input, const Params& params) {
  const auto clip = [&](const char* start_name, const char* size_name, int limit) {
    const auto start = static_cast<int>(params.integer(start_name));
    const auto size = static_cast<int>(params.integer(size_name));
    if (start >= limit) {
      throw SettingError(start_name,
                         fmt::format("pupil: {} is {}, outside the image of {}x{}; lower it",
                                     start_name, start, input.width, input.height));
    }
    return std::pair{start, size == 0 ? limit - start : std::min(size, limit - start)};
  };
  const auto [left, width] = clip("roi_x", "roi_width", input.width);
  const auto [top, height] = clip("roi_y", "roi_height", input.height);
  return {left, top, width, height};
}

void check_pupil(const Params& params) {
  for (const char* name : {"radius_min", "radius_max"}) {
    if (params.number(name) > 0 && params.number(name) < kSmallestRadius) {
      throw SettingError(
          name,
          fmt::format("pupil: {} must be at least {} pixels, or 0 to take it from the frame's size",
                      name, kSmallestRadius));
    }
  }
  const double low = params.number("radius_min");
  const double high = params.number("radius_max");
  if (high > 0 && low > high) {
    throw SettingError(
        "radius_min",
        fmt::format("pupil: radius_min ({}) must not be above radius_max ({})", low, high));
  }
}

std::unique_ptr<Operation> make_pupil(const StageInput& input, const Params& params) {
  const pupil::Region region = region_of(input.spec, params);
  const int side = std::min(region.width, region.height);
  double low = params.number("radius_min");
  double high = params.number("radius_max");
  // A default leaves room beside a limit that was given.
  if (high == 0) high = std::max(kDefaultMaxShare * side, 2 * std::max(low, kSmallestRadius));
  if (low == 0) low = std::min(std::max(kDefaultMinShare * side, kMinDefaultMin), high / 2);
  return std::make_unique<PupilOperation>(
      pupil::Settings{input.spec, region, static_cast<float>(low), static_cast<float>(high),
                      params.choice<pupil::Polarity>("polarity"), params.flag("track")},
      input.to_source);
}

}  // namespace

StageType pupil_stage() {
  return {
      .name = "pupil",
      .help = "Finds the pupil's ellipse and the corneal reflections, or that there is no pupil.",
      .params =
          {
              ParamSpec::number("radius_min", 0, 0, kLargestRadius,
                                "The smallest pupil, in pixels; 0 is 1/80 of the region's shorter "
                                "side, but at least 3."),
              ParamSpec::number(
                  "radius_max", 0, 0, kLargestRadius,
                  "The largest pupil, in pixels; 0 is half of the region's shorter side."),
              ParamSpec::flag(
                  "track", true,
                  "Follow the pupil from frame to frame. Turn it off for unrelated stills."),
              ParamSpec::choice(
                  "polarity", {"auto", "dark", "bright"},
                  "Whether the pupil is darker or brighter than the iris; auto finds out."),
              ParamSpec::integer("roi_x", 0, 0, kMaxImageSide - 1,
                                 "The left edge of the region of interest."),
              ParamSpec::integer("roi_y", 0, 0, kMaxImageSide - 1,
                                 "The top edge of the region of interest."),
              ParamSpec::integer("roi_width", 0, 0, kMaxImageSide,
                                 "The region's width; 0 goes to the right edge."),
              ParamSpec::integer("roi_height", 0, 0, kMaxImageSide,
                                 "The region's height; 0 goes to the bottom edge."),
          },
      .tables =
          [](const Params&) {
            return std::vector{pupil_table(), reflections_table()};
          },
      .reads = [](const Params&) { return Reads::gray; },
      .check = check_pupil,
      .make = make_pupil,
      .method_version = 1,
  };
}

}  // namespace fovea
