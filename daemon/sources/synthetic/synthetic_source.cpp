#include <functional>
#include <mutex>
#include <numbers>

#include "base/error.hpp"
#include "base/shared_pool.hpp"
#include "daemon/formats/messages/documented_fields.hpp"
#include "daemon/sources/synthetic/clock.hpp"
#include "daemon/sources/synthetic/scene.hpp"

namespace fovea {
namespace {

constexpr double kAutomatic = -1;
constexpr double kMaxTargetDeg = 45;
constexpr std::size_t kMaxEyeTargets = 200;

using ToTables = std::vector<Table> (*)(const Truth& truth);

std::vector<Table> eye_tables(const Truth& truth) {
  static const TableSpecs gaze = declare_source_tables(
      {{.name = "truth_gaze",
        .columns = {{"x", ColumnType::number, "deg"}, {"y", ColumnType::number, "deg"}}}});
  std::vector<Table> tables = make_tables(eye_truth_tables());
  add_eye(tables, truth);
  tables.emplace_back(gaze.front()).add_row(truth.gaze_deg.x, truth.gaze_deg.y);
  return tables;
}

std::vector<Table> spots_tables(const Truth& truth) {
  std::vector<Table> tables = make_tables(spots_truth_tables());
  for (const Spot& spot : truth.spots) add_spot(tables[0], spot);
  return tables;
}

TableSpec animals_table() {
  return {
      .name = "truth_animals",
      .many = true,
      .columns = {ColumnSpec{.name = "id", .type = ColumnType::integer}, ColumnSpec::pixels("x", 0),
                  ColumnSpec::pixels("y", 0), ColumnSpec::pixels("a", 0),
                  ColumnSpec::pixels("b", 0), ColumnSpec{.name = "angle_deg", .unit = "deg"}}};
}

std::vector<Table> arena_tables(const Truth& truth) {
  static const TableSpecs specs = declare_source_tables({animals_table()});
  std::vector<Table> tables = make_tables(specs);
  for (const OrientedEllipse& body : truth.animals) {
    tables[0].add_row(tables[0].rows() + 1, body.centre.x, body.centre.y, body.a, body.b,
                      body.angle_deg);
  }
  return tables;
}

std::vector<Table> no_tables(const Truth& /*truth*/) { return {}; }

int parallel_frames(const Params& params) {
  // A smaller frame is painted in less time than it takes to hand it to another thread.
  constexpr std::int64_t kMinPooledPixels = 1 << 17;
  const std::int64_t pixels = params.integer("width") * params.integer("height");
  return pixels >= kMinPooledPixels ? usable_cores() : 1;
}

// Each thread that paints takes a scene of its own.
class SceneSource : public ClockedSource {
 public:
  using MakeScene = std::function<std::unique_ptr<Scene>()>;

  SceneSource(const SourceRequest& request, MakeScene make_scene, ToTables to_tables)
      : ClockedSource(request, request.mode == SourceMode::served, parallel_frames(request.params)),
        make_scene_(std::move(make_scene)),
        to_tables_(to_tables) {
    spec_ = idle_.emplace_back(make_scene_())->spec();
  }

 private:
  Frame acquire(SourceOutput& output) override { return output.acquire(spec_); }

  void fill(Frame& frame) override {
    std::unique_ptr<Scene> scene = take_scene();
    frame.info().tables = to_tables_(scene->paint(frame.info().id, frame.pixels()));
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(scene));
  }

  std::unique_ptr<Scene> take_scene() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Scene> scene = std::move(idle_.back());
      idle_.pop_back();
      return scene;
    }
    return make_scene_();
  }

  const MakeScene make_scene_;
  const ToTables to_tables_;
  ImageSpec spec_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Scene>> idle_;
};

template <auto ReadSettings, auto MakeScene, ToTables TruthTables>
std::unique_ptr<Source> open_scene(const SourceRequest& request) {
  const auto make_scene = [settings = ReadSettings(request.params)] { return MakeScene(settings); };
  return std::make_unique<SceneSource>(request, make_scene, TruthTables);
}

SceneSettings scene_settings(const Params& params) {
  return {static_cast<int>(params.integer("width")), static_cast<int>(params.integer("height")),
          params.number("fps"), static_cast<std::uint64_t>(params.integer("seed"))};
}

std::vector<Point> eye_targets(const Params& params) {
  const std::vector<double>& numbers = params.list("targets");
  if (numbers == std::vector{0.0}) return {};
  if (numbers.size() % 2 != 0) {
    throw SettingError("targets", "'targets' must have an x and a y for each target");
  }
  std::vector<Point> targets;
  for (std::size_t at = 0; at < numbers.size(); at += 2) {
    targets.push_back({numbers[at], numbers[at + 1]});
  }
  return targets;
}

EyeSettings eye_settings(const Params& params) {
  const double blink_interval = params.number("blink_interval");
  if (blink_interval > 0 && blink_interval < kMinBlinkInterval) {
    throw SettingError("blink_interval",
                       fmt::format("'blink_interval' must be 0 or at least {} seconds, not {}",
                                   kMinBlinkInterval, blink_interval));
  }
  return {.scene = scene_settings(params),
          .pupil_size = params.number("pupil_size"),
          .blink_interval_s = blink_interval,
          .reflections = static_cast<int>(params.integer("reflections")),
          .blur = params.number("blur"),
          .noise = params.number("noise"),
          .targets_deg = eye_targets(params),
          .target_interval_s = params.number("target_interval"),
          .reaction_time_s = params.number("reaction_time"),
          .slip_px = {params.number("slip_x"), params.number("slip_y")},
          .slip_time_s = params.number("slip_time")};
}

SourceKind eye_kind() {
  const EyeSettings defaults;
  const std::vector<ParamSpec> params{
      ParamSpec::number("pupil_size", defaults.pupil_size, 0.05, 0.7,
                        "The pupil's mean radius, as a share of the iris's."),
      ParamSpec::number("blink_interval", defaults.blink_interval_s, 0, 3600,
                        "Seconds from one blink to the next; 0 for no blinks."),
      ParamSpec::integer("reflections", defaults.reflections, 0, 4,
                         "How many lamps the cornea reflects."),
      ParamSpec::number("blur", defaults.blur, 0.5, 10, "The sigma of an edge's blur, in pixels."),
      ParamSpec::number("noise", defaults.noise, 0, 255,
                        "The noise's standard deviation, in levels."),
      ParamSpec::numbers("targets", {0}, -kMaxTargetDeg, kMaxTargetDeg, 2 * kMaxEyeTargets,
                         "The x and y of targets to look at in turn, in degrees. 0: none."),
      ParamSpec::number("target_interval", defaults.target_interval_s, 0.2, 3600,
                        "Seconds from one target to the next."),
      ParamSpec::number("reaction_time", defaults.reaction_time_s, 0, 3600,
                        "Seconds from a target's appearance to the saccade."),
      ParamSpec::number("slip_x", 0, -1000, 1000, "Pixels by which the picture slips right."),
      ParamSpec::number("slip_y", 0, -1000, 1000, "Pixels by which the picture slips down."),
      ParamSpec::number("slip_time", 0, 0, 86400, "The second at which it slips."),
  };
  return {.type = {"synthetic:eye",
                   "An eye in near-infrared light that looks around, dilates and blinks.",
                   with_clocked_params(params)},
          .open = open_scene<eye_settings, make_eye_scene, eye_tables>,
          .check = [](const SourceRequest& request) { eye_settings(request.params); }};
}

SpotsSettings spots_settings(const Params& params) {
  const auto given = [&](std::string_view name) {
    const double value = params.number(name);
    return value < 0 ? std::nullopt : std::optional(value);
  };
  std::optional<double> sigma = given("sigma");
  if (const auto radius = given("radius")) {
    if (sigma) throw SettingError("radius", "give either 'sigma' or 'radius', not both");
    sigma = *radius / std::numbers::sqrt2;
  }
  return {.scene = scene_settings(params),
          .format = parse_format(params.text("format")),
          .count = static_cast<int>(params.integer("count")),
          .dark = params.text("polarity") == "dark",
          .speed = params.number("speed"),
          .sigma = sigma,
          .peak = given("peak"),
          .background = given("background"),
          .noise = given("noise")};
}

SourceKind spots_kind() {
  const SpotsSettings defaults;
  const auto optional = [](std::string name, double max, const std::string& help) {
    return ParamSpec::number(std::move(name), kAutomatic, kAutomatic, max,
                             help + " -1 is automatic.");
  };
  const std::vector<ParamSpec> params{
      ParamSpec::choice("format", {"gray8", "gray16"}, "The pixel format."),
      ParamSpec::integer("count", defaults.count, 0, 1000000, "The number of spots."),
      ParamSpec::choice("polarity", {"bright", "dark"},
                        "Whether spots are brighter or darker than the background."),
      ParamSpec::number("speed", defaults.speed, 0, 10000, "The top speed, in pixels per second."),
      optional("sigma", 1000, "A spot's standard deviation, in pixels."),
      optional("radius", 1000, "The radius, as an alternative to sigma: 1.41 times that."),
      optional("peak", 65535, "Levels from the background to a spot's centre."),
      optional("background", 65535, "The background's level."),
      optional("noise", 65535, "The noise's standard deviation, in levels."),
  };
  return {
      .type = {"synthetic:spots", "Gaussian spots that drift and never meet.",
               with_clocked_params(params)},
      .open = open_scene<spots_settings, make_spots_scene, spots_tables>,
      .check = [](const SourceRequest& request) { check_spots(spots_settings(request.params)); }};
}

ArenaSettings arena_settings(const Params& params) {
  return {.scene = scene_settings(params),
          .animals = static_cast<int>(params.integer("animals")),
          .dark = params.text("polarity") == "dark",
          .length = params.number("length"),
          .speed = params.number("speed"),
          .drift = params.number("drift"),
          .noise = params.number("noise")};
}

SourceKind arena_kind() {
  const ArenaSettings defaults;
  const std::vector<ParamSpec> params{
      ParamSpec::integer("animals", defaults.animals, 0, 1000, "The number of animals."),
      ParamSpec::choice("polarity", {"dark", "bright"},
                        "Whether animals are darker or brighter than the floor."),
      ParamSpec::number("length", defaults.length, 0, 1000,
                        "An animal's length in pixels, within 10%; 0 suits the frame."),
      ParamSpec::number("speed", defaults.speed, 0, 100,
                        "The mean speed, in body lengths per second."),
      ParamSpec::number("drift", defaults.drift, 0, 0.9,
                        "By what share the light rises and falls, once in 40 seconds."),
      ParamSpec::number("noise", defaults.noise, 0, 255,
                        "The noise's standard deviation, in levels."),
  };
  return {.type = {"synthetic:arena", "Oblong animals that walk, rest and cross in an open field.",
                   with_clocked_params(params)},
          .open = open_scene<arena_settings, make_arena_scene, arena_tables>};
}

BarsSettings bars_settings(const Params& params) {
  return {.scene = scene_settings(params),
          .format = parse_format(params.text("format")),
          .matrix = params.choice<ColorMatrix>("matrix"),
          .range = params.choice<ColorRange>("range"),
          .speed = static_cast<int>(params.integer("speed"))};
}

SourceKind bars_kind() {
  const BarsSettings defaults;
  ParamSpec format = ParamSpec::choice("format", {"rgb8"}, "The pixel format.");
  for (const FormatInfo& other : all_formats()) {
    if (other.format != PixelFormat::rgb8) format.choices.emplace_back(other.name);
  }
  const std::vector<ParamSpec> params{
      format,
      ParamSpec::choice("matrix", {"bt601", "bt709"}, "The colour matrix of YUV and grey formats."),
      ParamSpec::choice("range", {"limited", "full"}, "The range of YUV formats."),
      ParamSpec::integer("speed", defaults.speed, 0, 10000,
                         "How many pixels the bars move left in each frame."),
  };
  return {.type = {"synthetic:bars", "Moving colour bars above a grey ramp, in any pixel format.",
                   with_clocked_params(params)},
          .open = open_scene<bars_settings, make_bars_scene, no_tables>};
}

}  // namespace

std::vector<SourceKind> synthetic_sources() {
  return {eye_kind(), spots_kind(), arena_kind(), bars_kind()};
}

}  // namespace fovea
