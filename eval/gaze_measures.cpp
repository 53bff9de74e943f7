// The error of gaze on the synthetic eye: calibrated on nine targets, and tested on other points.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "eval/clip.hpp"
#include "eval/measure.hpp"
#include "kernels/core/value_address.hpp"
#include "pipeline/graph.hpp"

namespace fovea::eval {
namespace {

constexpr int kGazeFps = 15;
constexpr std::size_t kFramesPerTarget = 18;
constexpr double kGoalDeg = 0.2;
constexpr auto kGrid = std::to_array<Point>(
    {{-15, -8}, {0, -8}, {15, -8}, {-15, 0}, {0, 0}, {15, 0}, {-15, 8}, {0, 8}, {15, 8}});
constexpr auto kTestPoints =
    std::to_array<Point>({{-8, -4}, {8, 4}, {-12, 6}, {12, -6}, {4, -2}, {-4, 2}});

// The eye looks at the grid, then at the test points, and at those again after the slip.
SourceSpec gaze_source(int lamps) {
  std::vector<double> targets;
  for (const std::span<const Point> points :
       std::array<std::span<const Point>, 3>{kGrid, kTestPoints, kTestPoints}) {
    for (const Point& point : points) targets.insert(targets.end(), {point.x, point.y});
  }
  const double interval_s = 1.0 * kFramesPerTarget / kGazeFps;
  return {.uri = fmt::format(
              "synthetic:eye?fps={}&frames={}&reflections={}&blink_interval=0&target_interval={}"
              "&targets=[{}]&slip_x=8&slip_y=-6&slip_time={}",
              kGazeFps, targets.size() / 2 * kFramesPerTarget, lamps, interval_s,
              fmt::join(targets, ","), (kGrid.size() + kTestPoints.size()) * interval_s)};
}

// Runs a gaze stage on pupils that are already found.
class GazeRun {
 public:
  GazeRun(const Clip& clip, const ParamMap& params)
      : graph_(
            build_graph(clip.front().image.spec(), resolve_stages({{"pupil"}, {"gaze", params}}))),
        own_(make_tables({graph_.tables.begin() + static_cast<std::ptrdiff_t>(step().first_table),
                          graph_.tables.end()})) {}

  void add(const Observation& pupil, std::size_t frame) {
    for (Table& table : own_) table.clear();
    const auto time_ns = static_cast<std::int64_t>(frame) * 1'000'000'000 / kGazeFps;
    step().derived->derive(pupil.tables, {.media_ns = time_ns}, own_);
  }
  double value(std::string_view address) const {
    return read_value(resolve_value(address, graph_.tables), own_);
  }
  // What the daemon would store in that parameter.
  std::string calibration() const {
    const Table& updates = own_.back();
    return std::string(updates.text(0, updates.spec().find("calibration").value_or(0)));
  }

 private:
  const GraphStep& step() const { return graph_.steps.back(); }

  Graph graph_;
  std::vector<Table> own_;
};

std::string calibrate_on_grid(const Clip& clip, const std::vector<Observation>& pupils) {
  std::string calibration;
  std::size_t frame = 0;
  for (const Point& target : kGrid) {
    GazeRun run(clip, {{"calibration", calibration},
                       {"target", std::vector{target.x, target.y}},
                       {"collect", std::int64_t{1}}});
    for (const std::size_t end = frame + kFramesPerTarget; frame < end; ++frame) {
      run.add(pupils[frame], frame);
    }
    if (run.value("gaze.param_updates.done") == 1) calibration = run.calibration();
  }
  return calibration;
}

Figures gaze_errors(int lamps, const std::shared_ptr<Device>& device) {
  const Clip clip = read_clip(gaze_source(lamps));
  const std::vector<Observation> pupils = observe(clip, {"pupil"}, device);
  GazeRun run(clip, {{"calibration", calibrate_on_grid(clip, pupils)}});

  Figures figures;
  std::size_t frame = kGrid.size() * kFramesPerTarget;
  const std::size_t frames = kTestPoints.size() * kFramesPerTarget;
  std::size_t answered = 0;
  for (const char* name : {"RMS error", "RMS error after a 10 px slip"}) {
    RootMeanSquare error;
    for (const std::size_t end = frame + frames; frame < end; ++frame) {
      run.add(pupils[frame], frame);
      const std::span<const double> truth = clip[frame].info.tables.back().row(0);
      const double off = std::hypot(run.value("gaze.x") - truth[0], run.value("gaze.y") - truth[1]);
      if (std::isnan(off)) continue;
      error.add(off);
      ++answered;
    }
    figures.push_back({name, error.value(), Unit::degrees, at_most(kGoalDeg)});
  }
  figures.push_back(share_figure("frames with a gaze", answered, 2 * frames, at_least(0.95)));
  figures.push_back({"leave-one-out error", run.value("gaze.calibration.error"), Unit::degrees});
  return figures;
}

}  // namespace

std::vector<Measure> gaze_measures() {
  return {{"gaze, two lamps", std::bind_front(gaze_errors, 2)},
          {"gaze, one lamp", std::bind_front(gaze_errors, 1)}};
}

}  // namespace fovea::eval
