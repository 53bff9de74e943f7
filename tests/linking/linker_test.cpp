#include "kernels/linking/linker.hpp"

#include <gtest/gtest.h>

namespace fovea::test {
namespace {

using Ids = std::vector<std::uint64_t>;

Ids identify(linking::Linker& tracker, const std::vector<Point>& places) {
  std::vector<linking::Detection> spots;
  for (const Point& place : places) spots.push_back({{place}});
  tracker.link(spots);
  Ids ids;
  for (const linking::Detection& spot : spots) ids.push_back(spot.id);
  return ids;
}

TEST(Linker, TheNearestSpotTakesTheIdWhateverTheOrder) {
  linking::Linker tracker({100, 100, 10}, 10, 0);
  EXPECT_EQ(identify(tracker, {{20, 20}, {28, 20}}), (Ids{1, 2}));
  EXPECT_EQ(identify(tracker, {{33, 20}, {29, 21}, {21, 19}}), (Ids{3, 2, 1}));
}

TEST(Linker, AStepBeyondTheLargestStartsANewId) {
  linking::Linker tracker({100, 100, 10}, 5, 0);
  identify(tracker, {{0, 0}, {99, 99}});
  EXPECT_EQ(identify(tracker, {{3, 4}, {96, 94.9}}), (Ids{1, 3}));
}

TEST(Linker, RemembersForSoManyFramesAndNeverReusesAnId) {
  linking::Linker tracker({100, 100, 10}, 5, 2);
  identify(tracker, {{20, 20}, {60, 60}});
  identify(tracker, {});
  identify(tracker, {});
  EXPECT_EQ(identify(tracker, {{21, 20}}), Ids{1});
  EXPECT_EQ(identify(tracker, {{21, 20}, {60, 60}}), (Ids{1, 3}));
}

}  // namespace
}  // namespace fovea::test
