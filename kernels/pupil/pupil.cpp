// The `pupil` stage. docs/tracking.md describes the method.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/pupil/tracker.hpp"

namespace fovea {
namespace {

constexpr double kSmallestRadius = 2;
constexpr double kLargestRadius = 4096;
// The default radii, as shares of the region's shorter side.
constexpr double kDefaultMinShare = 1.0 / 80;
constexpr double kDefaultMaxShare = 0.4;
constexpr double kMinDefaultMin = 3;

enum class PupilPolarity : std::uint8_t { dark, bright };

// As crop and resize do. Such a map has closed forms, whose bits recordings hold.
bool scales_and_shifts(const Transform& transform) {
  const Matrix3& m = transform.m;
  return m[0] > 0 && m[4] > 0 && transform == Transform::scale_and_shift(m[0], m[4], m[2], m[5]);
}

double magnification(const Transform& transform, Point place) {
  return scales_and_shifts(transform) ? std::sqrt(transform.m[0] * transform.m[4])
                                      : transform.magnification(place);
}

Pupil transformed(Pupil pupil, const Transform& transform) {
  if (transform.is_identity()) return pupil;
  if (!scales_and_shifts(transform)) {
    const auto [centre, a, b, angle_deg] =
        transform.map_ellipse({{pupil.x, pupil.y}, pupil.a, pupil.b, pupil.angle_deg});
    return {centre.x, centre.y, a, b, angle_deg, pupil.confidence, pupil.visible};
  }
  const double angle = pupil.angle_deg * std::numbers::pi / 180;
  const Point major{transform.m[0] * pupil.a * std::cos(angle),
                    transform.m[4] * pupil.a * std::sin(angle)};
  const Point minor{-transform.m[0] * pupil.b * std::sin(angle),
                    transform.m[4] * pupil.b * std::cos(angle)};
  const double xx = major.x * major.x + minor.x * minor.x;
  const double yy = major.y * major.y + minor.y * minor.y;
  const double xy = major.x * major.y + minor.x * minor.y;
  const double spread = std::hypot((xx - yy) / 2, xy);
  const Point centre = transform({pupil.x, pupil.y});
  return {centre.x,
          centre.y,
          std::sqrt((xx + yy) / 2 + spread),
          std::sqrt(std::max((xx + yy) / 2 - spread, 0.0)),
          std::fmod(std::atan2(2 * xy, xx - yy) * 90 / std::numbers::pi + 180, 180),
          pupil.confidence,
          pupil.visible};
}

class PupilOperation final : public Operation {
 public:
  PupilOperation(const pupil::Settings& settings, const Transform& to_source)
      : layout_(settings),
        to_source_(to_source),
        tracker_(settings),
        gpu_(layout_),
        tracks_(settings.track) {}

  std::optional<ImageSpec> output() const override { return std::nullopt; }

  StateChange state_change() const override {
    return tracks_ ? StateChange::in_run : StateChange::never;
  }
  void save_state(std::vector<double>& state) const override { tracker_.save_state(state); }
  void load_state(StateReader state) override { tracker_.load_state(state); }

  CpuScratch cpu_scratch() const override { return pupil::CpuView::scratch(layout_); }
  void run_cpu(const CpuRun& run) override {
    pupil::CpuView view(layout_, run);
    process(view, run.tables);
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override { return gpu_.write_recipe(target); }
  void run_gpu(GpuRun& run) override {
    gpu_.look_at(run);
    process(gpu_, run.tables());
  }

 private:
  void process(pupil::FrameView& view, std::span<Table> tables) {
    tracker_.process(view, eye_);
    if (eye_.pupil) eye_.pupil = transformed(*eye_.pupil, to_source_);
    for (Spot& spot : eye_.reflections) {
      const Point centre = to_source_({spot.x, spot.y});
      spot = {centre.x, centre.y, spot.radius * magnification(to_source_, {spot.x, spot.y}),
              spot.score};
    }
    add_eye(tables, eye_);
  }

  pupil::SearchLayout layout_;
  Transform to_source_;
  pupil::Tracker tracker_;
  pupil::GpuView gpu_;
  bool tracks_;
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
                      params.choice<PupilPolarity>("polarity") == PupilPolarity::bright,
                      params.flag("track")},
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
                  "The largest pupil, in pixels; 0 is 40% of the region's shorter side."),
              ParamSpec::flag(
                  "track", true,
                  "Follow the pupil from frame to frame. Turn it off for unrelated stills."),
              ParamSpec::choice("polarity", {"dark", "bright"},
                                "Whether the pupil is darker or brighter than the iris."),
              ParamSpec::integer("roi_x", 0, 0, kMaxImageSide - 1,
                                 "The left edge of the region of interest."),
              ParamSpec::integer("roi_y", 0, 0, kMaxImageSide - 1,
                                 "The top edge of the region of interest."),
              ParamSpec::integer("roi_width", 0, 0, kMaxImageSide,
                                 "Its width; 0 goes to the right edge."),
              ParamSpec::integer("roi_height", 0, 0, kMaxImageSide,
                                 "Its height; 0 goes to the bottom edge."),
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
