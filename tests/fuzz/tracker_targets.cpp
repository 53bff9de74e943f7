// Gaze calibrations, and the states that recordings hold for the stages that remember frames.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "daemon/sources/synthetic/scene.hpp"
#include "kernels/gaze/calibration.hpp"
#include "kernels/gaze/targets.hpp"
#include "pipeline/device_set.hpp"
#include "pipeline/stream.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fovea::fuzz {
namespace {

std::string text_of_targets(const std::vector<gaze::Target>& targets) {
  std::string text;
  gaze::write_targets(targets, text);
  return text;
}

void require_usable(const gaze::Calibration& calibration, std::size_t targets) {
  require(calibration.reports.size() == targets, "each target is reported");
  if (!calibration.mapping) return require(!calibration.problem.empty(), "a failed fit says why");
  const Point gaze = (*calibration.mapping)({1, 2});
  require(std::isfinite(gaze.x) && std::isfinite(gaze.y), "a fit gives finite numbers");
  require(calibration.extent > 0 && std::isfinite(calibration.extent), "a fit covers an area");
}

void run_gaze_calibration(std::string_view input) {
  const std::vector<gaze::Target> targets = gaze::parse_targets(input);
  const std::string written = text_of_targets(targets);
  std::string again;
  require(!refusal_of([&] { again = text_of_targets(gaze::parse_targets(written)); }) &&
              again == written,
          "a calibration that the daemon has written reads back the same");
  for (const bool uses_reflections : {false, true}) {
    require_usable(gaze::calibrate(targets, uses_reflections), targets.size());
  }
}

std::string grid_calibration(int side) {
  std::string text;
  for (int index = 0; index < side * side; ++index) {
    const int x = index % side;
    const int y = index / side;
    text += fmt::format("fit {},{} {},{},9 44,38 52,38; ", x, y, 40 + 7 * x + y, 30 + 6 * y);
  }
  return text;
}

Inputs gaze_calibration_seeds() {
  return {grid_calibration(2) + "validation .5,.5 44,33,9 44,38 52,38 1,1", grid_calibration(3),
          grid_calibration(4), "fit -1e1 0 1 2 3\r\nfit 0\t5 4 9 3\nfit 10,0 9,2,3"};
}

// Runs stages on a few frames, and keeps the state that the last stage had before each.
class ResumedRun final : StreamListener {
 public:
  using State = std::vector<double>;

  // Throws Error if the last stage refuses `state`.
  ResumedRun(const std::vector<StageSpec>& stages, std::span<const Image> frames,
             const std::optional<State>& state)
      : stage_(stages.back().type) {
    static DeviceSet devices({.cpu_threads = 1});
    Stream stream({.stages = stages}, devices.open({"cpu"}), *this);
    for (std::int64_t id = 0; const Image& image : frames) {
      Frame frame = stream.acquire(image.view().spec);
      copy_pixels(image.view(), frame.pixels());
      if (state && id == 0) frame.info().states = {{stage_, *state}};
      frame.info().media_time_ns = ++id * kFramePeriodNs;
      stream.submit(std::move(frame));
    }
    stream.drain();
    require(!has_infinity_, "a value is finite or missing");
    if (failures_.empty()) return;
    require(failures_.size() == 1 && failures_[0].find("recorded state") != std::string::npos,
            "a damaged state fails its own frame only, and says why");
    throw Error("{}", failures_[0]);
  }

  std::vector<State> states;

 private:
  static constexpr std::int64_t kFramePeriodNs = 10'000'000;

  Demand demand(const PlanInfo& /*plan*/, const FrameInfo& /*frame*/) override {
    return {.tables = true, .compute_all = true, .states = true};
  }
  void on_failed(const FrameInfo& /*frame*/, std::string_view reason) override {
    failures_.emplace_back(reason);
  }
  void on_result(const FrameResult& result) override {
    for (const StageState& state : result.states) {
      if (state.stage == stage_) states.push_back(state.values);
    }
    for (const Table& table : result.tables) {
      for (std::size_t row = 0; row < table.rows(); ++row) {
        for (const double value : table.row(row)) has_infinity_ |= std::isinf(value);
      }
    }
  }

  std::string stage_;
  std::vector<std::string> failures_;
  bool has_infinity_ = false;
};

// Stages, of which the last has a state, and the frames that they are run on.
struct TrackerCase {
  static constexpr std::size_t kFrames = 5;
  static constexpr std::size_t kResumedFrames = 2;

  TrackerCase(std::vector<StageSpec> all_stages, Scene& scene) : stages(std::move(all_stages)) {
    for (std::size_t id = 0; id < kFrames; ++id) {
      scene.paint(id, frames.emplace_back(scene.spec()).view());
    }
  }

  std::vector<StageSpec> stages;
  std::vector<Image> frames;
};

const std::vector<TrackerCase>& tracker_cases() {
  static const std::vector<TrackerCase> cases = [] {
    const auto eye = make_eye_scene({.scene = {96, 72}});
    const auto spots = make_spots_scene({.scene = {64, 48}, .count = 3});
    const ParamMap gaze{
        {"calibration", grid_calibration(2)}, {"collect", std::int64_t{1}}, {"settle_ms", 0.0}};
    const ParamMap calc{{"v", "smooth(rate(spots[0].x), 5) + previous(spots.count)"}};
    const ParamMap trigger{{"when", "rate(spots[0].x) != 0"}, {"hold_ms", 15.0}};
    std::vector<TrackerCase> all;
    all.push_back({{{"pupil"}}, *eye});
    all.push_back({{{"pupil"}, {"gaze", gaze}}, *eye});
    all.push_back({{{"spots"}}, *spots});
    all.push_back({{{"spots"}, {"calc", calc}}, *spots});
    all.push_back({{{"spots"}, {"trigger", trigger}}, *spots});
    all.push_back({{{"background"}}, *spots});
    all.push_back({{{"threshold"}, {"blobs"}}, *spots});
    return all;
  }();
  return cases;
}

// The input is a stage's type and then the numbers of its state, with spaces between them.
void run_tracker_state(std::string_view input) {
  const std::string_view type = take_field(input, ' ');
  const auto found = std::ranges::find(tracker_cases(), type, [](const TrackerCase& each) {
    return std::string_view(each.stages.back().type);
  });
  if (found == tracker_cases().end()) throw Error("no such stage has a state");
  ResumedRun::State state;
  while (!input.empty()) {
    const std::optional<double> number = parse_number<double>(take_field(input, ' '));
    if (!number) throw Error("a state has only numbers");
    state.push_back(*number);
  }
  const auto frames = std::span(found->frames).last(TrackerCase::kResumedFrames);
  require(ResumedRun(found->stages, frames, state).states.size() == frames.size(),
          "each frame after a state that loads has a state of its own");
}

Inputs tracker_state_seeds() {
  Inputs seeds;
  for (const TrackerCase& each : tracker_cases()) {
    const ResumedRun run(each.stages, each.frames, std::nullopt);
    const ResumedRun::State& state =
        run.states.at(each.frames.size() - TrackerCase::kResumedFrames);
    seeds.push_back(fmt::format("{} {:.4g}", each.stages.back().type, fmt::join(state, " ")));
  }
  return seeds;
}

}  // namespace

Targets tracker_targets() {
  return {{"gaze_calibration", run_gaze_calibration, gaze_calibration_seeds},
          {"tracker_state", run_tracker_state, tracker_state_seeds}};
}

}  // namespace fovea::fuzz
