#include "kernels/linking/linker.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "kernels/core/random.hpp"

namespace fovea::linking {
namespace {

using Ids = std::vector<std::uint64_t>;

constexpr Scene kSmall{100, 100, 10};
constexpr Scene kCrowd{1000, 1000, 400};

Ids link_detections(Linker& linker, std::vector<Detection> detections) {
  linker.link(detections);
  Ids ids;
  for (const Detection& detection : detections) ids.push_back(detection.id);
  return ids;
}

Ids link(Linker& linker, const std::vector<Point>& places) {
  std::vector<Detection> detections;
  for (const Point& place : places) detections.push_back({{place, 2, 2}});
  return link_detections(linker, detections);
}

// They are 30 px apart on average, and have room to move.
std::vector<Point> crowd(Random& random) {
  std::vector<Point> places(kCrowd.max_detections);
  for (Point& place : places) place = {random.uniform(200, 800), random.uniform(200, 800)};
  return places;
}

// The share of the ids that stay from frame to frame, from frame `first` on, in 10 frames.
double share_kept(int first, const std::function<Point(int frame, int index, Point)>& step) {
  constexpr int kFrames = 10;
  Random random(1);
  std::vector<Point> places = crowd(random);
  Linker linker(kCrowd, 0, 3);
  Ids before = link(linker, places);
  double kept = 0;
  for (int frame = 1; frame < kFrames; ++frame) {
    for (int i = 0; i < std::ssize(places); ++i) {
      const Point jitter{random.normal(), random.normal()};
      places[i] = places[i] + step(frame, i, places[i]) + 0.3 * jitter;
    }
    const Ids ids = link(linker, places);
    for (std::size_t i = 0; i < ids.size(); ++i) kept += frame >= first && ids[i] == before[i];
    before = ids;
  }
  return kept / (kFrames - first) / static_cast<double>(places.size());
}

TEST(Linker, TheNearestSpotTakesTheIdWhateverTheOrder) {
  Linker linker(kSmall, 10, 0);
  EXPECT_EQ(link(linker, {{20, 20}, {28, 20}}), (Ids{1, 2}));
  EXPECT_EQ(link(linker, {{33, 20}, {29, 21}, {21, 19}}), (Ids{3, 2, 1}));
}

TEST(Linker, DoesNotTakeTheShortestLinkAtTheCostOfAnother) {
  for (const double max_step : {0, 7}) {
    Linker linker(kSmall, max_step, 0);
    link(linker, {{20, 50}, {28, 50}});
    EXPECT_EQ(link(linker, {{25, 50}, {33, 50}}), (Ids{1, 2})) << max_step;
  }
}

TEST(Linker, AStepBeyondTheLargestStartsANewId) {
  Linker linker(kSmall, 5, 0);
  link(linker, {{0, 0}, {99, 99}});
  EXPECT_EQ(link(linker, {{3, 4}, {96, 94.9}}), (Ids{1, 3}));
}

TEST(Linker, AnyStepWithinAGivenLimitKeepsTheId) {
  Linker linker(kSmall, 20, 0);
  for (int frame = 0; frame < 20; ++frame) link(linker, {{20, 20}, {70, 70}});
  EXPECT_EQ(link(linker, {{39, 20}, {70, 91}}), (Ids{1, 3}));
}

TEST(Linker, RemembersForSoManyFramesAndNeverReusesAnId) {
  Linker linker(kSmall, 5, 2);
  link(linker, {{20, 20}, {60, 60}});
  link(linker, {});
  link(linker, {});
  EXPECT_EQ(link(linker, {{21, 20}}), Ids{1});
  EXPECT_EQ(link(linker, {{21, 20}, {60, 60}}), (Ids{1, 3}));
}

TEST(Linker, TheRangeWidensOverAGapUpToTheLimitForEachFrame) {
  for (const auto& [max_step, last_id] : {std::pair{0, 1}, {8, 1}, {6, 5}}) {
    Linker linker({128, 48, 1}, max_step, 3);
    Ids ids;
    for (double x = 10; x < 70; x += 14) {
      ids = link(linker, {{x, 20}});
      link(linker, {});
    }
    EXPECT_EQ(ids, Ids(1, last_id)) << max_step;
  }
}

TEST(Linker, DoesNotGuessWhichOfTwoHasComeBack) {
  Linker linker(kSmall, 0, 3);
  for (int frame = 0; frame < 20; ++frame) {
    const double y = 50 + 4 * (frame % 2);
    ASSERT_EQ(link(linker, {{44, y}, {56, y}, {20, y}}), (Ids{1, 2, 3}));
  }
  link(linker, {});
  EXPECT_EQ(link(linker, {{50, 54}, {20, 54}}), (Ids{4, 3}));
}

TEST(Linker, LinksOnlyWithinAClass) {
  Linker linker(kSmall, 0, 3);
  link_detections(linker, {{{{20, 20}, 5, 5}, 0, 1}, {{{24, 20}, 5, 5}, 0, 2}});
  EXPECT_EQ(link_detections(linker, {{{{20, 20}, 5, 5}, 0, 2}, {{{24, 20}, 5, 5}, 0, 3}}),
            (Ids{2, 3}));
}

TEST(Linker, TwoThatPassEachOtherKeepTheirCourses) {
  Linker linker({400, 100, 2}, 0, 3);
  for (double x = 105; x < 300; x += 10) {
    ASSERT_EQ(link(linker, {{x, 50}, {400 - x, 52}}), (Ids{1, 2})) << x;
  }
}

TEST(Linker, ALoneObjectThatDartsOffKeepsItsIdButAFarOneDoesNotTakeIt) {
  Linker linker({640, 480, 1}, 0, 3);
  for (int frame = 0; frame < 50; ++frame) link(linker, {{100, 100}});
  for (double x = 125; x < 300; x += 25) ASSERT_EQ(link(linker, {{x, 100}}), Ids{1}) << x;
  EXPECT_EQ(link(linker, {{500, 400}}), Ids{2});
}

TEST(Linker, ObjectsThatComeAndGoAmongSlowOnesMakeNoJumps) {
  Random random(2);
  std::vector<Point> places = crowd(random);
  Linker linker(kCrowd, 0, 3);
  std::vector<Point> last_seen(10000, {-1, -1});
  for (int frame = 0; frame < 20; ++frame) {
    const Ids ids = link(linker, places);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      Point& last = last_seen.at(ids[i]);
      ASSERT_TRUE(last.x < 0 || squared(places[i] - last) < 5 * 5) << frame;
      last = places[i];
      places[i] = places[i] + 0.4 * Point{random.normal(), random.normal()};
      if (i % 10 == 0) places[i] = {random.uniform(200, 800), random.uniform(200, 800)};
    }
  }
}

TEST(Linker, AFewThatVanishNearNewOnesDoNotWidenTheRange) {
  Random random(6);
  std::vector<Point> places = crowd(random);
  Linker linker(kCrowd, 0, 3);
  link(linker, places);
  const Ids before = link(linker, places);
  for (int i = 0; i < 8; ++i) places[i].x += 6;
  places.resize(places.size() - 40);
  const Ids after = link(linker, places);
  for (int i = 0; i < 8; ++i) EXPECT_NE(after[i], before[i]);
}

TEST(Linker, FollowsADriftBeyondTheSpacingFromTheFirstPairOn) {
  EXPECT_GT(share_kept(1, [](int, int, Point) { return Point{20, -25}; }), 0.99);
}

TEST(Linker, FollowsAJerkOfTheWholeScene) {
  const auto jerk = [](int frame, int, Point) { return Point{frame == 5 ? 40.0 : 0, 0}; };
  EXPECT_GT(share_kept(1, jerk), 0.99);
}

TEST(Linker, LearnsAShearFlow) {
  const auto shear = [](int, int, Point place) { return Point{(place.y - 500) / 15, 0}; };
  EXPECT_GT(share_kept(6, shear), 0.97);
}

TEST(Linker, LearnsThatObjectsKeepTheirVelocities) {
  const auto straight = [](int, int i, Point) { return 10 * Point{std::cos(i), std::sin(i)}; };
  EXPECT_GT(share_kept(7, straight), 0.97);
}

TEST(Linker, FollowsAFewThatMoveAmongManyThatAreStuck) {
  const auto few = [](int frame, int i, Point) {
    Random random(frame, i);
    return i % 5 == 0 ? 4 * Point{random.normal(), random.normal()} : Point{};
  };
  EXPECT_GT(share_kept(1, few), 0.98);
}

TEST(Linker, BrightnessTellsApartTwoThatChangePlaces) {
  Linker linker(kSmall, 0, 3);
  Random random(3);
  for (int frame = 0; frame < 60; ++frame) {
    const double x = frame < 40 ? 0 : 1.5;
    const Detection dim{.shape = {{50 + x + random.normal(), 50}, 2, 2}, .brightness = 50};
    const Detection bright{.shape = {{frame < 20 ? 56 : 52 - x, 50}, 2, 2}, .brightness = 90};
    if (frame == 20) continue;
    ASSERT_EQ(link_detections(linker, {dim, bright}), (Ids{1, 2})) << frame;
  }
}

TEST(Linker, ALoadedStateGoesOnExactlyAsTheSavedOne) {
  for (const bool objects_merge : {false, true}) {
    Random random(4);
    std::vector<Point> places = crowd(random);
    const Scene scene{kCrowd.width, kCrowd.height, kCrowd.max_detections, objects_merge};
    Linker linker(scene, 0, 3);
    std::vector<double> state;
    for (int frame = 0; frame < 12; ++frame) {
      Linker replay(scene, 0, 3);
      if (frame > 0) replay.load_state(StateReader(state));
      for (Point& place : places) place = place + 6 * Point{1 + random.normal(), random.normal()};
      const std::vector<Point> seen(places.begin() + frame % 3 * 20, places.end());
      ASSERT_EQ(link(replay, seen), link(linker, seen));
      std::vector<double> replayed;
      replay.save_state(replayed);
      state.clear();
      linker.save_state(state);
      ASSERT_TRUE(state == replayed) << frame;
    }
  }
}

TEST(Linker, LoadsTheFirstLayoutAndRefusesALaterOne) {
  Linker linker(kSmall, 10, 3);
  linker.load_state(StateReader(std::vector<double>{1, 9, 20, 20, 4, 0, 60, 60, 7, 2}));
  EXPECT_EQ(link(linker, {{62, 61}, {90, 10}, {21, 20}}), (Ids{7, 10, 4}));
  EXPECT_THROW(linker.load_state(StateReader(std::vector<double>{3, 9})), Error);
  EXPECT_THROW(linker.load_state(StateReader(std::vector<double>{2, 9, 0})), Error);
}

TEST(Linker, GivesDistinctIdsInACrowdWithoutAnyOrder) {
  constexpr std::size_t kCount = 30000;
  Linker linker({500, 500, kCount, true}, 500, 100);
  Random random(5);
  std::vector<Point> places(kCount);
  for (int frame = 0; frame < 3; ++frame) {
    for (Point& place : places) place = {random.uniform(0, 499), random.uniform(0, 499)};
    Ids ids = link(linker, places);
    std::ranges::sort(ids);
    EXPECT_GT(ids[0], 0U);
    EXPECT_EQ(std::ranges::adjacent_find(ids), ids.end());
  }
}

}  // namespace
}  // namespace fovea::linking
