#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "kernels/gaze/calibration.hpp"
#include "kernels/gaze/collector.hpp"
#include "kernels/gaze/lamp_tracker.hpp"
#include "tests/derived/derived_run.hpp"

namespace fovea::gaze {
namespace {

using testing::HasSubstr;

constexpr double kStepS = 0.01;

// An eye that looks at `deg`. The camera is turned a little against the screen.
EyeSample eye_at(Point deg, int lamps = 2, double zoom = 1, Point slip = {}) {
  const Point sines{std::sin(deg.x * kRadiansPerDegree), std::sin(deg.y * kRadiansPerDegree)};
  const Point pupil = Point{sines.x + 0.2 * sines.y, sines.y - 0.2 * sines.x} * 200;
  const auto place = [&](Point at) { return Point{320, 240} + at * zoom + slip; };
  EyeSample eye{.pupil = place(pupil), .radius = 30 * zoom};
  const std::vector<Point> all{{-18, 30}, {18, 30}, {-36, -20}, {36, -20}};
  for (const Point& lamp : std::span(all).first(lamps))
    eye.reflections.add(place(lamp + pupil * 0.6));
  return eye;
}

std::vector<Target> grid(int columns, int rows, int lamps = 2) {
  std::vector<Target> targets;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const Point place{30.0 * column / (columns - 1) - 15,
                        20.0 * row / std::max(rows - 1, 1) - 10};
      targets.push_back({place, false, eye_at(place, lamps)});
    }
  }
  return targets;
}

// NaN if there is no gaze.
double error_at(const Calibration& calibration, LampTracker& tracker, const EyeSample& eye,
                Point truth) {
  tracker.advance(kStepS);
  const auto match = tracker.choose(calibration.pattern.match(eye.reflections.all()), eye);
  if (!match || !calibration.mapping) return Table::kMissing;
  return length((*calibration.mapping)(match->vector_to(eye.pupil)) - truth);
}

EyeSample with_reflections(EyeSample eye, const std::vector<Point>& reflections) {
  eye.reflections = {};
  for (const Point& at : reflections) eye.reflections.add(at);
  return eye;
}

TEST(Gaze, TheOrderSuitsTheNumberAndTheLayoutOfTheTargets) {
  EXPECT_EQ(calibrate(grid(2, 2), true).order, 1);
  EXPECT_EQ(calibrate(grid(3, 3), true).order, 2);
  EXPECT_EQ(calibrate(grid(6, 2), true).order, 1);
  EXPECT_EQ(calibrate(grid(5, 3), true).order, 2);
  EXPECT_EQ(calibrate(grid(4, 4), true).order, 3);
  EXPECT_LT(calibrate(grid(4, 4), true).max_error, 0.01);
}

TEST(Gaze, DegenerateLayoutsAreExplained) {
  EXPECT_THAT(calibrate(grid(2, 1), true).problem, HasSubstr("at least 3 targets, and has 2"));
  EXPECT_THAT(calibrate(grid(9, 1), true).problem, HasSubstr("on one line"));
  std::vector<Target> staring = grid(3, 3);
  for (Target& target : staring) target.eye = eye_at({target.place.x, 0});
  EXPECT_THAT(calibrate(staring, true).problem, HasSubstr("did not follow"));
  EXPECT_FALSE(calibrate(staring, true).mapping);
  EXPECT_THAT(calibrate(grid(3, 3, 0), true).problem, HasSubstr("lacks the lamps"));
  EXPECT_LT(calibrate(grid(3, 3, 0), false).error, 0.1);
}

TEST(Gaze, ATargetsErrorComesFromAFitWithoutIt) {
  std::vector<Target> targets = grid(3, 3);
  targets.push_back({{5, 5}, true, eye_at({8, 5})});
  const Calibration good = calibrate(targets, true);
  EXPECT_LT(good.max_error, 0.1);
  EXPECT_NEAR(good.validation_error, 3, 0.1);
  targets[4].eye = eye_at({2, 0});
  EXPECT_NEAR(calibrate(targets, true).reports[4].error(), 2, 0.1);
}

TEST(Gaze, ATargetWithOtherReflectionsDoesNotSpoilTheRest) {
  std::vector<Target> targets = grid(3, 3);
  targets[0].eye.reflections.add({300, 150});
  targets[4].eye = eye_at(targets[4].place, 1);
  const Calibration calibration = calibrate(targets, true);
  EXPECT_EQ(calibration.fitted_targets, 8);
  EXPECT_THAT(calibration.problem, HasSubstr("target (0, 0) lacks"));
  EXPECT_LT(calibration.error, 0.3);
}

TEST(Gaze, ItIsRightOrAbsentWhateverTheReflectionsDo) {
  constexpr Point kTruth{6, -4};
  for (int lamps = 1; lamps <= 4; ++lamps) {
    SCOPED_TRACE(lamps);
    const Calibration calibration = calibrate(grid(3, 3, lamps), true);
    LampTracker tracker;
    const auto error = [&](const EyeSample& eye) {
      return error_at(calibration, tracker, eye, kTruth);
    };
    const EyeSample eye = eye_at(kTruth, lamps);
    std::vector<Point> seen(eye.reflections.all().rbegin(), eye.reflections.all().rend());
    EXPECT_LT(error(with_reflections(eye, seen)), 0.1);
    seen.insert(seen.begin(), seen.back() + Point{-12, 1});
    EXPECT_LT(error(with_reflections(eye, seen)), 0.1);
    seen.pop_back();
    for (int frame = 0; frame < 500; ++frame) {
      ASSERT_TRUE(std::isnan(error(with_reflections(eye, seen))));
    }
    EXPECT_LT(error(eye_at(kTruth, lamps, 1, {8, -6})), 0.1);
    if (lamps == 1) continue;
    EXPECT_LT(error(eye_at(kTruth, lamps, 1.2, {8, -6})), 0.1);
  }
}

class Collection : public testing::Test {
 protected:
  void show(const std::optional<EyeSample>& eye, int frames) {
    for (int frame = 0; frame < frames; ++frame) collector.add(eye, kStepS, settings);
  }

  CollectorSettings settings{0.3, 0.3, 3, 0, 2, eye_at({0, 0})};
  Collector collector;
};

TEST_F(Collection, SkipsASlowReactionTheSaccadeAndABlink) {
  show(eye_at({0, 0}), 120);
  show(eye_at({4, 0}), 2);
  show(eye_at({9, 0}), 20);
  show(eye_at({9.5, 0.4}), 2);
  show(std::nullopt, 15);
  show(eye_at({10, 0.5}), 5);
  show(eye_at({10, 0}), 20);
  show(eye_at({10, 0}, 1), 5);
  EXPECT_EQ(collector.phase(), Collector::Phase::collecting);

  std::vector<double> state;
  collector.save(state);
  collector = {};
  StateReader reader(state);
  collector.load(reader);
  show(eye_at({10, 0}), 15);
  ASSERT_EQ(collector.phase(), Collector::Phase::collected);
  const EyeSample mean = collector.mean();
  EXPECT_LT(length(mean.pupil - eye_at({10, 0}).pupil), 1e-9);
  EXPECT_LT(length(centroid(mean.reflections.all()) - centroid(eye_at({10, 0}).reflections.all())),
            1e-9);
}

TEST_F(Collection, SaysWhyItGaveUp) {
  const auto obstacle = [&](const std::optional<EyeSample>& one,
                            const std::optional<EyeSample>& other) {
    collector = {};
    for (int turn = 0; turn < 16; ++turn) {
      show(one, 10);
      show(other, 10);
    }
    EXPECT_EQ(collector.phase(), Collector::Phase::failed);
    return std::string(collector.obstacle());
  };
  EXPECT_THAT(obstacle({}, {}), HasSubstr("no pupil"));
  EXPECT_THAT(obstacle(eye_at({5, 0}), eye_at({9, 0})), HasSubstr("did not rest"));
  EXPECT_THAT(obstacle(eye_at({0, 0}), eye_at({0, 0})), HasSubstr("previous target"));
  EXPECT_THAT(obstacle(eye_at({5, 0}, 1), eye_at({5, 0}, 1)), HasSubstr("reflections"));
}

TEST(Gaze, BadSettingsAreRefused) {
  const auto refusal = [](const ParamMap& params) { return test::refusal_of({{"gaze", params}}); };
  EXPECT_EQ(refusal({{"calibration", "fit 0,0 1,2,3\r\n  fit 1 0 2 2 3 4 5;\n"}}), "");
  EXPECT_THAT(refusal({{"pupil", "eyes"}}), HasSubstr("'eye'"));
  EXPECT_THAT(refusal({{"target", 3.0}}), HasSubstr("two numbers"));
  EXPECT_THAT(refusal({{"drop", 1.0}}), HasSubstr("no target at (0, 0)"));
  EXPECT_THAT(refusal({{"collect", 1.0}, {"validate", 1.0}}), HasSubstr("one at a time"));
  EXPECT_THAT(refusal({{"timeout_ms", 100.0}}), HasSubstr("must be more than"));
  EXPECT_THAT(refusal({{"calibration", "0,0 1,2,3"}}), HasSubstr("must begin with"));
  EXPECT_THAT(refusal({{"calibration", "fit 0,0 1,2,3 4"}}), HasSubstr("has 6 numbers"));
  EXPECT_THAT(refusal({{"calibration", "fit 0,0 1,2,nan"}}), HasSubstr("'nan'"));
  EXPECT_THAT(refusal({{"calibration", "fit 0,0 1,2,3; fit 0,0 2,2,3"}}), HasSubstr("repeats"));
}

}  // namespace
}  // namespace fovea::gaze
