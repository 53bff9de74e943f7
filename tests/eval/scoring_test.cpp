#include "eval/scoring.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "eval/distortions.hpp"
#include "eval/drawn_blink.hpp"
#include "eval/figure.hpp"

namespace fovea::eval {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::IsNan;

constexpr std::nullopt_t kNone = std::nullopt;

Pupil at(double x, double y, double confidence = 1) { return {x, y, 12, 10, 0, confidence}; }

TEST(Figure, IsShortOnTheWrongSideOfItsGoal) {
  const auto is_short = [](double value, std::optional<Goal> goal) {
    return Figure{.value = value, .goal = goal}.is_short();
  };
  EXPECT_TRUE(is_short(1, at_least(2)));
  EXPECT_FALSE(is_short(2, at_least(2)));
  EXPECT_TRUE(is_short(3, at_most(2)));
  EXPECT_FALSE(is_short(2, at_most(2)));
  EXPECT_TRUE(is_short(1, exactly(2)));
  EXPECT_TRUE(is_short(3, exactly(2)));
  EXPECT_FALSE(is_short(2, exactly(2)));
  EXPECT_FALSE(is_short(NAN, kNone));
}

TEST(Figure, IsShortWhenNothingWasMeasured) {
  EXPECT_TRUE(share_figure("", 0, 0, at_least(0.98)).is_short());
  EXPECT_TRUE((Figure{.value = RootMeanSquare().value(), .goal = at_most(0.1)}.is_short()));
}

TEST(Figure, ShowsSharesInPercent) {
  const Figure figure = share_figure("", 3, 8, at_least(0.97));
  EXPECT_EQ(figure.value_text(), "37.5%");
  EXPECT_EQ(figure.goal_text(), ">= 97%");
  EXPECT_EQ(figure.note, "3 of 8");
}

TEST(RootMeanSquare, WeighsLargeErrorsMore) {
  RootMeanSquare rms;
  rms.add(1);
  rms.add(-7);
  EXPECT_DOUBLE_EQ(rms.value(), 5);
}

Pupil circle(double x, double radius, double confidence = 1) {
  return {x, 0, radius, radius, 0, confidence};
}

TEST(Right, NeedsTheCentreWithinAQuarterOfTheRadiusOrTwoPixels) {
  EXPECT_TRUE(is_right(circle(10, 40), circle(0, 40)));
  EXPECT_FALSE(is_right(circle(10.1, 44), circle(0, 40)));
  EXPECT_TRUE(is_right(circle(2, 4), circle(0, 4)));
  EXPECT_FALSE(is_right(circle(2.1, 4), circle(0, 4)));
}

TEST(Right, NeedsTheGeometricMeanOfTheAxesWithinAFifth) {
  EXPECT_TRUE(is_right(circle(0, 32.1), circle(0, 40)));
  EXPECT_FALSE(is_right(circle(0, 31.9), circle(0, 40)));
  EXPECT_FALSE(is_right(circle(0, 48.1), circle(0, 40)));
  EXPECT_TRUE(is_right({0, 0, 80, 20}, circle(0, 40)));
}

TEST(Hits, CountNearRightAndConfidentApart) {
  const std::vector<Pupil> labels(6, circle(0, 40));
  const HitCounts counts = count_hits({circle(5, 40, 0.8), circle(5.1, 40, 0.9), circle(0, 60),
                                       circle(6, 40, 0.79), circle(50, 40, 0.1), kNone},
                                      labels, 5);
  EXPECT_EQ(counts.frames, 6);
  EXPECT_EQ(counts.found, 5);
  EXPECT_EQ(counts.near, 2);
  EXPECT_EQ(counts.right, 3);
  EXPECT_EQ(counts.confident, 3);
  EXPECT_EQ(counts.confident_right, 2);
}

TEST(Calibration, PutsEachResultInTheBinOfItsConfidence) {
  std::vector<ConfidenceBin> bins{{.lowest = 0}, {.lowest = 0.5}, {.lowest = 0.8}};
  const std::vector<Pupil> labels(4, circle(0, 40));
  add_to_bins(bins, {circle(0, 40, 0.49), kNone, circle(0, 40, 0.8), circle(0, 9, 1)}, labels);
  EXPECT_THAT(bins, ElementsAre(FieldsAre(0, 1, 1, 0.49), FieldsAre(0.5, 0, 0, 0),
                                FieldsAre(0.8, 2, 1, testing::DoubleEq(1.8))));
}

TEST(Crossings, AreCountedAcrossGapsToo) {
  EXPECT_EQ(count_crossings({kNone, at(1, 0), at(9, 0), kNone, at(4, 0), at(1, 0)}, 5), 2);
  EXPECT_EQ(count_crossings({at(9, 0), kNone, at(6, 0)}, 5), 0);
}

TEST(DrawnBlink, HidesTwoFifthsOfThePupilOnTheWayDownAndUp) {
  for (int seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    const DrawnBlink blink = draw_blink(seed, 64, 48);
    EXPECT_GT(blink.truth.front().value().confidence, 0.95);
    for (const int frame : blink.partly_hidden) {
      EXPECT_NEAR(blink.truth.at(frame).value().confidence, 0.6, 0.02);
    }
    for (int frame = blink.hidden.first; frame <= blink.hidden.last; ++frame) {
      EXPECT_FALSE(blink.truth.at(frame));
    }
  }
}

TEST(Gaps, AreRunsWithoutAPupil) {
  EXPECT_THAT(find_gaps({kNone, at(0, 0), kNone, kNone, at(0, 0), kNone}),
              ElementsAre(FrameRange{0, 0}, FrameRange{2, 3}, FrameRange{5, 5}));
  EXPECT_THAT(find_gaps({at(0, 0), at(0, 0)}), IsEmpty());
}

TEST(Gaps, AreBlinksOnlyFromHiddenToTouchedFrames) {
  const Blink blink{.touched = {10, 20}, .hidden = {12, 16}};
  EXPECT_TRUE(blink.explains({12, 16}));
  EXPECT_TRUE(blink.explains({10, 20}));
  EXPECT_FALSE(blink.explains({13, 16}));
  EXPECT_FALSE(blink.explains({12, 15}));
  EXPECT_FALSE(blink.explains({9, 16}));
  EXPECT_FALSE(blink.explains({12, 21}));
}

TEST(Moves, AreStepsBetweenNeighboursOrAcrossAGap) {
  const PupilTrack track{at(0, 0), at(3, 4), kNone, at(3, 44), at(5, 44), kNone};
  EXPECT_DOUBLE_EQ(largest_step(track, {-3, 9}), 5);
  EXPECT_DOUBLE_EQ(largest_step(track, {1, 4}), 2);
  EXPECT_THAT(largest_step(track, {1, 3}), IsNan());
  EXPECT_DOUBLE_EQ(move_across(track, {2, 2}), 40);
  EXPECT_THAT(move_across(track, {5, 5}), IsNan());
}

TEST(Matching, UsesEachSpotOnceAndTheClosestFirst) {
  const std::vector<Spot> two{{0, 0, 5}, {4, 0, 5}};
  const std::vector<Spot> one{{3, 0, 5}};
  EXPECT_THAT(match_spots(two, one), ElementsAre(Match{1, 0}));
  EXPECT_THAT(match_spots(one, two), ElementsAre(Match{0, 1}));
}

TEST(Matching, ReachesAsFarAsTheTrueRadius) {
  const std::vector<Spot> truth{{0, 0, 2}, {20, 0, 3}};
  const std::vector<Spot> found{{23, 0, 1}, {3, 0, 9}};
  EXPECT_THAT(match_spots(truth, found), ElementsAre(Match{1, 0}));
}

TEST(Matching, F1IsTheHarmonicMeanOfPrecisionAndRecall) {
  EXPECT_DOUBLE_EQ(f1_score(3, 4, 6), 2 / (4.0 / 3 + 6.0 / 3));
  EXPECT_DOUBLE_EQ(f1_score(0, 4, 0), 0);
}

TEST(CramerRaoBound, IsTheIntegralForWideSpots) {
  const double expected = std::sqrt(2 / std::numbers::pi * (9 + 1.0 / 12)) / 60;
  EXPECT_NEAR(cramer_rao_bound({10.3, 7.8, 3, 60}, 3), expected, 1e-8);
  EXPECT_NEAR(cramer_rao_bound({50, 40.5, 9, 60}, 3), expected, 1e-8);
}

TEST(CramerRaoBound, FollowsThePixelsForNarrowSpots) {
  // With sigma 1/2, on a pixel's centre: the two neighbours along x have a slope of 4 exp(-2) times
  // the peak, and the four diagonal ones of 4 exp(-4) times.
  const double information = 100 * 100 * 16 * (2 * std::exp(-4) + 4 * std::exp(-8));
  EXPECT_NEAR(cramer_rao_bound({5, 5, std::numbers::sqrt2 / 2, 100}, 2),
              std::sqrt((4 + 1.0 / 12) / information), 1e-5);
}

TEST(Agreement, OfPupilsCoversAbsenceCentreAndAxes) {
  const std::optional<Pupil> pupil = at(5, 5);
  EXPECT_TRUE(pupils_agree({}, {}, 0.05));
  EXPECT_FALSE(pupils_agree(pupil, {}, 0.05));
  EXPECT_TRUE(pupils_agree(pupil, at(5.04, 5), 0.05));
  EXPECT_FALSE(pupils_agree(pupil, at(5.04, 5.04), 0.05));
  EXPECT_FALSE(pupils_agree(pupil, Pupil{5, 5, 12, 10.1}, 0.05));
}

TEST(Agreement, OfSpotsNeedsEveryOnePaired) {
  const std::vector<Spot> spots{{1, 1, 3}, {9, 9, 3}};
  EXPECT_TRUE(spots_agree(spots, {{9, 9.04}, {1, 1}}, 0.05));
  EXPECT_FALSE(spots_agree(spots, {{1, 1}, {9, 9.1}}, 0.05));
  EXPECT_FALSE(spots_agree(spots, {{1, 1}, {9, 9}, {5, 5}}, 0.05));
}

// The centre of the pixels that differ from the corner, weighted by how much they do.
Point centre_of_mark(const ConstImageView& image) {
  const auto level = [&](int x, int y) -> int {
    return image.spec.format == PixelFormat::gray16 ? image.row<std::uint16_t>(y)[x]
                                                    : image.row(y)[x];
  };
  constexpr int kAboveNoise = 30;
  Point moment;
  double mass = 0;
  for (int y = 0; y < image.spec.height; ++y) {
    for (int x = 0; x < image.spec.width; ++x) {
      const int weight = std::abs(level(x, y) - level(0, 0));
      if (weight < kAboveNoise) continue;
      moment = {moment.x + weight * x, moment.y + weight * y};
      mass += weight;
    }
  }
  return {moment.x / mass, moment.y / mass};
}

TEST(Distortions, KeepTheLabelOnThePupilAndScaleTheLimits) {
  Image image({PixelFormat::gray8, 60, 40});
  for (int y = 5; y < 15; ++y) std::fill_n(image.view().row(y) + 35, 10, 240);
  LabelledEyes eyes{.labels = {at(39.5, 9.5)}};
  eyes.clip.push_back({{}, std::move(image)});

  for (const Distortion& distortion : distortions()) {
    SCOPED_TRACE(distortion.name);
    const LabelledEyes changed = distortion.apply(eyes);
    const ConstImageView pixels = changed.clip.at(0).image.view();
    EXPECT_LT(centre_distance(centre_of_mark(pixels), changed.labels.at(0)), 0.15);
    const double factor = (pixels.spec.width + pixels.spec.height) / 100.0;
    EXPECT_DOUBLE_EQ(changed.max_distance_px, 5 * factor);
    EXPECT_DOUBLE_EQ(changed.labels.at(0).a, 12 * factor);
  }
}

}  // namespace
}  // namespace fovea::eval
