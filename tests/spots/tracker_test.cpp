#include "kernels/spots/tracker.hpp"

#include <gtest/gtest.h>

namespace fovea::test {
namespace {

using Ids = std::vector<std::uint64_t>;

Ids identify(spots::Tracker& tracker, std::vector<Spot> spots) {
  tracker.identify(spots);
  Ids ids;
  for (const Spot& spot : spots) ids.push_back(spot.id);
  return ids;
}

TEST(SpotTracker, TheNearestSpotTakesTheIdWhateverTheOrder) {
  spots::Tracker tracker(100, 100, 10, 0);
  EXPECT_EQ(identify(tracker, {{20, 20}, {28, 20}}), (Ids{1, 2}));
  EXPECT_EQ(identify(tracker, {{33, 20}, {29, 21}, {21, 19}}), (Ids{3, 2, 1}));
}

TEST(SpotTracker, AStepBeyondTheLargestStartsANewId) {
  spots::Tracker tracker(100, 100, 5, 0);
  identify(tracker, {{0, 0}, {99, 99}});
  EXPECT_EQ(identify(tracker, {{3, 4}, {96, 94.9}}), (Ids{1, 3}));
}

TEST(SpotTracker, RemembersForSoManyFramesAndNeverReusesAnId) {
  spots::Tracker tracker(100, 100, 5, 2);
  identify(tracker, {{20, 20}, {60, 60}});
  identify(tracker, {});
  identify(tracker, {});
  EXPECT_EQ(identify(tracker, {{21, 20}}), Ids{1});
  EXPECT_EQ(identify(tracker, {{21, 20}, {60, 60}}), (Ids{1, 3}));
}

}  // namespace
}  // namespace fovea::test
