// How exactly the spots stage measures: alone, in contact, at edges and beside masks.

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "tests/spots/drawing.hpp"

namespace fovea::test {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;

// Along one axis, over all the frames.
struct Scatter {
  double real = 0;
  double stated = 0;
};

class SpotFits : public SpotsTest {
 protected:
  // Draws frames until they hold enough spots for a figure that is good to 1%.
  template <typename Draw>
  Scatter scatter_of(const std::vector<Spot>& truth, const Draw& draw) {
    constexpr std::size_t kSpots = 2500;
    std::vector<Image> frames;
    while (frames.size() * truth.size() < kSpots)
      frames.push_back(draw(static_cast<int>(frames.size())));
    Scatter sums;
    for (const KeptResult& result : run({{"spots", {{"track", false}}}}, frames)) {
      const std::vector<Spot> found = spots_in(result);
      EXPECT_EQ(found.size(), truth.size());
      for (const Spot& spot : found) {
        sums.real += std::pow(distance(nearest(truth, spot), spot), 2) / 2;
        sums.stated += spot.error * spot.error;
      }
    }
    const auto count = static_cast<double>(frames.size() * truth.size());
    return {std::sqrt(sums.real / count), std::sqrt(sums.stated / count)};
  }

  void expect_unbiased(const Drawing& drawing, const std::vector<Spot>& truth, double pixels,
                       double radius_share) {
    const std::vector<Spot> found = find(drawing.image()).spots;
    ASSERT_NO_FATAL_FAILURE(expect_found(found, truth, pixels));
    for (const Spot& spot : truth) {
      EXPECT_NEAR(nearest(found, spot).radius / spot.radius, 1, radius_share);
    }
  }
};

// Rows of `length` spots, each row at another angle.
std::vector<Spot> chains(double radius, double spacing, int length) {
  std::vector<Spot> spots;
  double angle = 0;
  for (const Spot& middle : lattice(radius, 150.0, static_cast<int>(spacing * (length + 3)))) {
    angle += 0.4;
    for (int i = 0; i < length; ++i) {
      const double offset = spacing * (i - (length - 1) / 2.0);
      spots.push_back(
          {middle.x + offset * std::cos(angle), middle.y + offset * std::sin(angle), radius, 150});
    }
  }
  return spots;
}

TEST_P(SpotFits, CentresReachTheCramerRaoBoundOnASlopeAndStateTheirError) {
  constexpr double kPeak = 60;
  constexpr double kNoise = 3;
  // Along one axis, whatever the spot's width. Rounding adds to the noise.
  const double bound = std::sqrt(kNoise * kNoise + 1.0 / 12) / kPeak * std::sqrt(2 / pi);
  for (const double sigma : {1.2, 2.0, 3.0, 4.0}) {
    SCOPED_TRACE(sigma);
    const auto truth = lattice(sigma * sqrt2, kPeak, static_cast<int>(9 * sigma) + 2);
    const Drawing clean =
        Drawing(500).add(truth).add([](int x, int y) { return 0.2 * x - 0.1 * y; });
    const Scatter scatter = scatter_of(
        truth, [&](int frame) { return Drawing(clean).add_noise(kNoise, frame).image(); });
    EXPECT_LT(scatter.real, 1.05 * bound);
    EXPECT_NEAR(scatter.stated / scatter.real, 1, 0.1);
  }
}

TEST_P(SpotFits, TheErrorMatchesTheScatterOfPhotonNoise) {
  const auto truth = lattice(2.2, 200, 18);
  const Drawing clean = Drawing(4).add(truth);
  const Scatter scatter = scatter_of(truth, [&](int frame) {
    std::mt19937 generator(frame);
    Drawing counted = clean;
    for (double& level : counted.levels) level = std::poisson_distribution(level)(generator);
    return counted.image();
  });
  EXPECT_NEAR(scatter.stated / scatter.real, 1, 0.1);
}

TEST_P(SpotFits, MassIsTheLightAboveTheBackgroundAndEccentricityThatOfTheEllipse) {
  for (const double ratio : {1.0, 1.3, 2.0}) {
    SCOPED_TRACE(ratio);
    Drawing drawing(300);
    drawing.add_noise(1).add([&](int x, int y) {
      const double along = 0.8 * (x - 100.3) + 0.6 * (y - 80.6);
      const double across = 0.8 * (y - 80.6) - 0.6 * (x - 100.3);
      return 400 * std::exp(-(along * along / ratio + across * across * ratio) / 16);
    });
    const std::vector<Spot> found = find(drawing.image()).spots;
    ASSERT_EQ(found.size(), 1U);
    EXPECT_NEAR(found[0].mass / (pi * 16 * 400), 1, 0.05);
    EXPECT_NEAR(found[0].eccentricity, std::sqrt(1 - 1 / (ratio * ratio)), ratio > 1 ? 0.02 : 0.1);
  }
  const Image disc = Drawing(30).add_discs({{90.4, 70.2, 7, 100}}).add_noise(2).image();
  EXPECT_NEAR(find(disc).spots.at(0).mass / (pi * 49 * 100), 1, 0.02);
}

TEST_P(SpotFits, SpotsThatTouchAreSeparatedWithoutBias) {
  for (const int length : {2, 4}) {
    for (const double radius : {3, 5, 8}) {
      SCOPED_TRACE(testing::Message() << length << " of radius " << radius);
      const auto discs = chains(radius, 2 * radius, length);
      expect_unbiased(Drawing(30).add_discs(discs).add_noise(1), discs, 0.1, 0.02);
      const auto gaussians = chains(radius, 3 * radius / sqrt2, length);
      expect_unbiased(Drawing(30).add(gaussians).add_noise(1), gaussians, 0.1, 0.02);
    }
  }
}

TEST_P(SpotFits, ADiscThatSixOthersTouchKeepsItsSize) {
  std::vector<Spot> cluster{{100.3, 80.6, 6, 150}};
  for (int i = 0; i < 6; ++i) {
    const double angle = 0.2 + i * pi / 3;
    cluster.push_back({100.3 + 12 * std::cos(angle), 80.6 + 12 * std::sin(angle), 6, 150});
  }
  expect_unbiased(Drawing(30).add_discs(cluster).add_noise(1), cluster, 0.2, 0.03);
}

TEST_P(SpotFits, EveryDiscOfAClosePackedRaftIsFound) {
  constexpr int kRings = 4;
  for (const double radius : {3.0, 4.0, 5.0, 7.0, 10.0}) {
    SCOPED_TRACE(radius);
    std::vector<Spot> raft;
    for (int i = -kRings; i <= kRings; ++i) {
      for (int j = -kRings; j <= kRings; ++j) {
        if (std::abs(i + j) > kRings) continue;
        raft.push_back({160.3 + 2 * radius * (i * std::cos(0.2) + j * std::cos(0.2 + pi / 3)),
                        120.6 + 2 * radius * (i * std::sin(0.2) + j * std::sin(0.2 + pi / 3)),
                        radius, 150});
      }
    }
    const Image image = Drawing(30).add_discs(raft).add_noise(2).image();
    expect_found(find(image).spots, raft, 0.3);
  }
}

TEST_P(SpotFits, ARingIsOneSpot) {
  const std::vector<Spot> rings = lattice(6, 100, 40);
  const Drawing drawing = Drawing(500).add_discs(rings).add_discs(lattice(3, -50, 40)).add_noise(2);
  expect_found(find(drawing.image()).spots, rings, 0.2);
}

TEST_P(SpotFits, ACurvedBackgroundMovesNoSpot) {
  const std::vector<Spot> truth = lattice(3, 60, 40);
  const auto waves = [](int x, int y) { return 100 * std::sin(x / 20.0) * std::cos(y / 25.0); };
  expect_found(find(Drawing(500).add(truth).add(waves).add_noise(1).image()).spots, truth, 0.15);
}

TEST_P(SpotFits, SpotsAtEdgesAndInCornersKeepTheirPlaces) {
  std::vector<Spot> truth{{1.2, 1.6, 2.8, 150}, {kWidth - 2.5, kHeight - 3.0, 2.8, 150}};
  for (int i = 0; i < 8; ++i) {
    const double inset = 0.5 + 0.5 * i;
    const double along = 30.3 + 25 * i;
    for (const auto& [x, y] : {std::pair{inset, along},
                               {along, inset},
                               {kWidth - 1 - inset, along},
                               {along, kHeight - 1 - inset}}) {
      truth.push_back({x, y, 2.8, 150});
    }
  }
  expect_unbiased(Drawing(20).add(truth).add_noise(1), truth, 0.06, 0.03);
}

TEST_P(SpotFits, TheOutlineOfAMaskIsNotSpots) {
  using Mask = bool (*)(double x, double y);
  const std::map<std::string, Mask> masks{
      {"circle", [](double x, double y) { return std::hypot(x, y) < 55; }},
      {"wide circle", [](double x, double y) { return std::hypot(x, y) < 140; }},
      {"rectangle", [](double x, double y) { return std::abs(x) < 70 && std::abs(y) < 32; }},
      {"diamond", [](double x, double y) { return std::abs(x) + std::abs(y) < 75; }},
      {"triangle", [](double x, double y) { return y < 50 && std::abs(x) < 0.58 * (y + 90); }}};
  std::vector<Spot> truth;
  for (int i = 0; i < 9; ++i) {
    const auto [row, column] = std::div(i, 3);
    truth.push_back({140.3 + 20 * column, 100.6 + 20 * row, 2.8, 300});
  }
  for (const auto& [name, is_inside] : masks) {
    for (const double outside : {0.0, std::numeric_limits<double>::quiet_NaN()}) {
      SCOPED_TRACE(name);
      Drawing drawing = Drawing(500).add(truth).add_noise(20);
      for (int i = 0; i < kWidth * kHeight; ++i) {
        const auto [y, x] = std::div(i, kWidth);
        if (!is_inside(x - 160, y - 120)) drawing.levels[i] = outside;
      }
      const PixelFormat format = outside == 0 ? PixelFormat::gray16 : PixelFormat::float32;
      expect_found(find(drawing.image(format)).spots, truth, 0.25);
    }
  }
}

FOVEA_ON_EVERY_BACKEND(SpotFits);

}  // namespace
}  // namespace fovea::test
