// The spots stage on drawn frames, whose truth is known.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "base/error.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/spots/ranking.hpp"
#include "kernels/spots/tables.hpp"
#include "tests/spots/drawing.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

class Spots : public SpotsTest {};

TEST_P(Spots, NoSizeFallsBetweenTwoLevels) {
  constexpr int kSizes = 12;
  std::vector<Spot> truth = lattice(0, 100, 80);
  ASSERT_EQ(truth.size(), kSizes);
  for (int i = 0; i < kSizes; ++i) truth[i].radius = 1.5 * std::pow(1.21, i);
  const auto found = find(Drawing(20).add(truth).add_noise(1).image()).spots;
  expect_found(found, truth, 0.1);
  for (const Spot& spot : found) EXPECT_NEAR(spot.score, 100, 5);

  const auto some =
      find(Drawing(20).add(truth).image(), {{"radius_min", 3.7}, {"radius_max", 6.0}});
  expect_found(some.spots, {truth.begin() + 4, truth.begin() + 9}, 0.1);
}

TEST_P(Spots, ACrowdIsNotTakenForNoise) {
  for (const auto& [radius, spacing] : {std::pair{3, 8}, {5, 13}, {8, 22}}) {
    SCOPED_TRACE(radius);
    const auto truth = lattice(radius, 150, spacing);
    const auto found = find(Drawing(30).add_discs(truth).add_noise(3).image()).spots;
    ASSERT_EQ(found.size(), truth.size());
    for (const Spot& disc : truth) EXPECT_LT(distance(nearest(found, disc), disc), 1);
  }
}

TEST_P(Spots, TheRimOfALargerDiscIsNotSpots) {
  for (const double radius : {25, 30, 40, 60}) {
    const Image frame = Drawing(30).add_discs({{160.3, 120.6, radius, 150}}).add_noise(2).image();
    EXPECT_EQ(find(frame).spots.size(), 0U) << radius;
  }
}

TEST_P(Spots, DiscsOfEverySizeReadAlike) {
  std::vector<Spot> truth = lattice(0, 150, 48);
  for (int i = 0; i < std::ssize(truth); ++i) truth[i].radius = 3 + 0.25 * i;
  const auto found = find(Drawing(30).add_discs(truth).add_noise(2).image()).spots;
  ASSERT_EQ(found.size(), truth.size());
  for (const Spot& disc : truth) {
    EXPECT_NEAR(nearest(found, disc).radius / disc.radius, 1, 0.06) << disc.radius;
  }
}

TEST_P(Spots, OneSettingSuitsEveryFormatGainAndSlope) {
  const auto truth = lattice(3, 40, 40);
  Drawing drawing(50);
  drawing.add(truth).add_noise(2).add([](int x, int y) { return 0.3 * x + 0.2 * y; });
  expect_found(find(drawing.image(PixelFormat::gray8)).spots, truth, 0.25);
  expect_found(find(drawing.image(PixelFormat::gray16, 250)).spots, truth, 0.25);
  expect_found(find(drawing.image(PixelFormat::float32, 1e-6)).spots, truth, 0.25);
  drawing.add([](int, int) { return 60000; });
  expect_found(find(drawing.image()).spots, truth, 0.25);
}

TEST_P(Spots, PolarityChoosesWhichAreFound) {
  const std::vector<Spot> bright{{80.3, 100, 4, 50}};
  const std::vector<Spot> dark{{200, 60.6, 4, 50}};
  const Image frame = Drawing(128).add(bright).add(dark, -1).add_noise(2).image();
  expect_found(find(frame).spots, bright, 0.2);
  expect_found(find(frame, {{"polarity", "bright"}}).spots, bright, 0.2);
  expect_found(find(frame, {{"polarity", "dark"}}).spots, dark, 0.2);
}

TEST_P(Spots, FindsNothingWhereThereIsNothingRound) {
  Random dice(3);
  const std::map<std::string, Drawing> drawings{
      {"black", Drawing(0)},
      {"white", Drawing(255)},
      {"noise", Drawing(128).add_noise(20)},
      {"steps", Drawing(20).add([](int x, int y) { return 0.05 * x + 0.03 * y; })},
      {"half saturated",
       Drawing(100).add_noise(5).add([](int x, int) { return x < 200 ? 999 : 0; })},
      {"uneven noise",
       Drawing(128).add([&](int x, int) { return (2 + 0.03 * x) * dice.normal(); })},
      {"line", Drawing(50).add_noise(2).add([](int x, int) { return x / 3 == 50 ? 100 : 0; })},
      {"hot pixel",
       Drawing(50).add_noise(2).add([](int x, int y) { return x == 99 && y == 70 ? 150 : 0; })}};
  for (const auto& [name, drawing] : drawings) {
    EXPECT_EQ(find(drawing.image(PixelFormat::gray8)).spots.size(), 0U) << name;
  }
}

TEST_P(Spots, SmoothedNoiseIsStillNoise) {
  const Image frame = Drawing(30000).add_noise(3000).image();
  const auto results = run({{"gaussian", {{"sigma", 1.5}}}, {"spots"}}, std::span(&frame, 1));
  EXPECT_EQ(spots_in(results.at(0)).size(), 0U);
}

TEST_P(Spots, ALimitKeepsTheStrongestAndSaysSo) {
  std::vector<Spot> truth = lattice(2, 0, 14);
  for (std::size_t i = 0; i < truth.size(); ++i)
    truth[i].score = 9000 - 10.0 * static_cast<double>(i);
  const Image frame = Drawing(500).add(truth).add_noise(1).image();
  const Found all = find(frame, {{"max_spots", std::ssize(truth)}});
  EXPECT_FALSE(all.truncated);
  ASSERT_EQ(all.spots.size(), truth.size());
  EXPECT_TRUE(std::ranges::is_sorted(all.spots, std::greater(), &Spot::score));

  // With the smaller limit, the device has to choose too.
  for (const std::int64_t limit : {300, 10}) {
    const Found cut = find(frame, {{"max_spots", limit}});
    EXPECT_TRUE(cut.truncated);
    ASSERT_EQ(std::ssize(cut.spots), limit);
    for (int i = 0; i < limit; ++i) EXPECT_EQ(distance(cut.spots[i], all.spots[i]), 0);
  }
}

TEST_P(Spots, EqualSpotsComeInRowOrderEvenWhenCut) {
  std::vector<Spot> truth = lattice(2, 200, 12);
  for (Spot& spot : truth) spot = {std::round(spot.x), std::round(spot.y), spot.radius, spot.score};
  const Image frame = Drawing(10).add(truth).image();
  const Found cut = find(frame, {{"max_spots", std::int64_t{20}}});
  EXPECT_TRUE(cut.truncated);
  ASSERT_EQ(cut.spots.size(), 20U);
  EXPECT_TRUE(std::ranges::is_sorted(
      cut.spots, {}, [](const Spot& spot) { return std::tuple(-spot.score, spot.y, spot.x); }));
  EXPECT_LT(cut.spots.back().y, kHeight / 2);
}

TEST_P(Spots, IdsFollowSpotsThatMoveAndChangeRank) {
  std::vector<Image> frames;
  for (int i = 0; i < 6; ++i) {
    std::vector<Spot> spots{{50.0 + 6 * i, 60, 3, 100.0 - 10 * i}};
    if (i != 3) spots.push_back({200, 150.0 - 2 * i, 3, 75});
    frames.push_back(Drawing(20).add(spots).image());
  }
  const auto results = run({{"spots"}}, frames);
  ASSERT_EQ(results.size(), frames.size());
  for (const KeptResult& result : results) {
    for (const Spot& spot : spots_in(result)) EXPECT_EQ(spot.id, spot.x < 150 ? 1U : 2U);
  }
  EXPECT_EQ(spots_in(results.back()).at(0).id, 2U);
  EXPECT_EQ(find(frames[0], {{"track", false}}).spots.at(0).id, 0U);
}

TEST_P(Spots, ReportsSourcePixels) {
  const std::vector<Spot> truth{{140.4, 90.7, 9, 100}};
  const Image frame = Drawing(20).add(truth).add_noise(1).image();
  const ParamMap third{{"width", std::int64_t{kWidth / 3}}, {"height", std::int64_t{kHeight / 3}}};
  const auto results = run({{"resize", third}, {"spots"}}, std::span(&frame, 1));
  expect_found(spots_in(results.at(0)), truth, 0.15);
}

// A GPU works in tiles and patches, and these widths end around their edges.
TEST_P(Spots, EveryBackEndFindsTheSameSpotsUpToTheEdges) {
  const Image frame = Drawing(20).add(lattice(2.5, 90, 13)).add_noise(2).image();
  const auto cpu = DeviceSet({.cpu_threads = 1}).open(BackendChoice::parse("cpu"));
  for (const std::int64_t width : {117, 120, 121, 123, 124, 125, 239, 241, 246}) {
    const StageSpec crop{"crop", {{"width", width}, {"height", kHeight - width % 8}}};
    const auto rows_on = [&](const std::shared_ptr<Device>& on) {
      Collector collector;
      Stream stream({.name = "spots", .stages = {crop, {"spots"}}}, on, collector);
      submit_image(stream, frame.view());
      stream.drain();
      std::vector<std::array<double, 7>> rows;
      for (const Spot& spot : spots_in(collector.results.at(0))) {
        rows.push_back(
            {spot.x, spot.y, spot.radius, spot.score, spot.mass, spot.eccentricity, spot.error});
      }
      return rows;
    };
    const auto rows = rows_on(device());
    EXPECT_GT(rows.size(), 100);
    EXPECT_EQ(rows, rows_on(cpu)) << "at width " << width;
  }
}

FOVEA_ON_EVERY_BACKEND(Spots);

TEST(SpotRanking, GoesByHeightAndThenByPlace) {
  Random dice(seed());
  const auto draw = [&](int values) { return static_cast<float>(1 + dice.below(values)); };
  std::vector<spots::Blob> blobs(3000);
  for (spots::Blob& blob : blobs) {
    blob = {draw(3), draw(3), draw(3), std::pow(1.37F, draw(200) - 100)};
  }
  const auto key = [](const spots::Blob& blob) {
    return std::tuple(-blob.height, blob.y, blob.x, blob.radius);
  };
  std::vector<spots::Blob> expected = blobs;
  std::ranges::sort(expected, {}, key);
  std::vector<spots::Blob> spare;
  spots::sort_strongest_first(blobs, spare);
  EXPECT_TRUE(std::ranges::equal(blobs, expected, {}, key, key));
}

TEST(SpotsSettings, RadiiMustBeInOrder) {
  const StageType& type = find_stage_type("spots");
  EXPECT_THROW(type.check({type.name, type.params, {{"radius_min", 20.0}}}), SettingError);
}

}  // namespace
}  // namespace fovea::test
