#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "daemon/sources/nbody/body_csv.hpp"
#include "daemon/sources/source_kind.hpp"
#include "daemon/sources/synthetic/clock.hpp"
#include "kernels/nbody/nbody_models.hpp"

namespace fovea {
namespace {

constexpr int kDefaultBodies = 2048;
constexpr double kMinExtent = 1e-6;
// How long a served stream that is stopped may take to finish its frames.
constexpr std::chrono::seconds kStopTimeout{1};

using Deadline = std::atomic<Clock::time_point>;

// Anything that looks like a path is one; any other name is a model's.
bool names_file(std::string_view name) { return name.find_first_of("./") != std::string::npos; }

std::vector<Resource> nbody_resources(const SourceSpec& spec, const std::string& name) {
  if (!names_file(name)) return {};
  return {{Resource::Kind::input_path, spec.uri, spec.base_dir / name}};
}

void check_nbody(const SourceRequest& request) {
  const std::vector<std::string> models{"plummer", "disc", "collision"};
  if (names_file(request.name)) {
    const std::filesystem::path path = request.base_dir / request.name;
    std::error_code error;
    if (!request.is_elsewhere && !std::filesystem::is_regular_file(path, error)) {
      throw SettingError("source", fmt::format("nbody: there is no file {}", path.string()));
    }
  } else if (!request.name.empty() && std::ranges::count(models, request.name) == 0) {
    throw SettingError("source", unknown_name_message("n-body model", request.name, models) +
                                     ", or the path of a .csv file");
  }
}

std::vector<Body> initial_bodies(const SourceRequest& request) {
  if (names_file(request.name)) return read_bodies_csv(request.base_dir / request.name);
  const auto count = static_cast<int>(request.params.integer("bodies"));
  const auto seed = static_cast<std::uint64_t>(request.params.integer("seed"));
  const double softening = request.params.number("softening");
  if (request.name == "disc") return rotating_disc(count, seed, softening);
  if (request.name == "collision") return colliding_discs(count, seed, softening);
  return plummer_sphere(count, seed);
}

// Leaves room around the bulk of the bodies, whatever a few stragglers do.
double fitting_extent(std::span<const Body> bodies) {
  constexpr double kMargin = 1.25;
  std::vector<double> radii;
  radii.reserve(bodies.size());
  for (const Body& body : bodies) radii.push_back(std::hypot(body.position[0], body.position[1]));
  const auto ninth_decile = radii.end() - 1 - std::ssize(radii) / 10;
  std::ranges::nth_element(radii, ninth_decile);
  return *ninth_decile < kMinExtent ? 1 : kMargin * *ninth_decile;
}

// Dimmer spots for more bodies, so that the dense parts keep their shape.
double fitting_peak(const NbodySettings& settings, std::size_t count) {
  constexpr double kDimmest = 16;
  constexpr double kBrightest = 160;
  constexpr double kCoverage = 1.2;
  const double pixels_per_body =
      std::pow(std::min(settings.width, settings.height), 2) / static_cast<double>(count);
  return std::clamp(kCoverage * pixels_per_body / std::pow(settings.spot_sigma, 2), kDimmest,
                    kBrightest);
}

std::shared_ptr<Operation> make_generator(const SourceRequest& request,
                                          std::shared_ptr<const Deadline> deadline) {
  const Params& params = request.params;
  std::vector<Body> bodies = initial_bodies(request);
  NbodySettings settings{.dt = params.number("dt"),
                         .softening = params.number("softening"),
                         .steps = static_cast<int>(params.integer("steps")),
                         .width = static_cast<int>(params.integer("width")),
                         .height = static_cast<int>(params.integer("height")),
                         .extent = params.number("extent"),
                         .spot_sigma = params.number("spot_sigma"),
                         .spot_peak = params.number("spot_peak")};
  if (request.mode == SourceMode::served) {
    settings.gives_up = [deadline = std::move(deadline)] {
      return Clock::now() > deadline->load();
    };
  }
  if (settings.extent == 0) settings.extent = fitting_extent(bodies);
  if (settings.spot_peak == 0) settings.spot_peak = fitting_peak(settings, bodies.size());
  return make_nbody(settings, std::move(bodies));
}

// It is not live: when the device cannot keep up, the simulation slows down and skips nothing.
class NbodySource : public ClockedSource {
 public:
  explicit NbodySource(const SourceRequest& request)
      : ClockedSource(request, false), generator_(make_generator(request, deadline_)) {}

  std::shared_ptr<Operation> generator() const override { return generator_; }

  void stop() override {
    *deadline_ = Clock::now() + kStopTimeout;
    ClockedSource::stop();
  }

 private:
  Frame acquire(SourceOutput& output) override { return output.acquire_tick(); }

  const std::shared_ptr<Deadline> deadline_ =
      std::make_shared<Deadline>(Deadline::value_type::max());
  std::shared_ptr<Operation> generator_;
};

}  // namespace

std::vector<SourceKind> nbody_sources() {
  const NbodySettings defaults;
  const std::vector<ParamSpec> params{
      ParamSpec::integer("bodies", kDefaultBodies, 1, kMaxBodies, "How many bodies a model has."),
      ParamSpec::number("dt", defaults.dt, 1e-12, kLargestBodyValue, "The time step."),
      ParamSpec::integer("steps", defaults.steps, 1, 100000, "Time steps per frame."),
      ParamSpec::number("softening", defaults.softening, 0, kLargestBodyValue,
                        "The distance below which gravity stops growing."),
      ParamSpec::number(
          "extent", 0, 0, kLargestBodyValue,
          "The distance from the picture's centre to its nearer edge; 0 is automatic."),
      ParamSpec::number("spot_sigma", defaults.spot_sigma, 0.5, kMaxSpotSigma,
                        "A body's standard deviation in the picture, in pixels."),
      ParamSpec::number("spot_peak", 0, 0, 255, "The level at a body's centre; 0 is automatic."),
  };
  return {
      {.type =
           {"nbody:",
            "A gravity simulation: nbody:plummer, nbody:disc, nbody:collision or nbody:PATH.csv.",
            with_clocked_params(params)},
       .form = UriForm::named,
       .open = [](const SourceRequest& request) -> std::unique_ptr<Source> {
         return std::make_unique<NbodySource>(request);
       },
       .check = check_nbody,
       .resources = nbody_resources,
       .presets = {"nbody:plummer", "nbody:disc", "nbody:collision"}}};
}

}  // namespace fovea
