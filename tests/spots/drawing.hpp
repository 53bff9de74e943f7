// Frames of spots whose truth is known, and a fixture that runs stages on them.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/spots/tables.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {

constexpr int kWidth = 321;
constexpr int kHeight = 243;

// A frame's levels before they are rounded.
struct Drawing {
  using Shade = std::function<double(int x, int y)>;

  explicit Drawing(double background) : levels(std::size_t{kWidth} * kHeight, background) {}

  Drawing& add(const Shade& shade) {
    for (int i = 0; i < kWidth * kHeight; ++i) levels[i] += shade(i % kWidth, i / kWidth);
    return *this;
  }

  Drawing& add_noise(double deviation, int seed = 1) {
    return add([&, dice = Random(seed)](int, int) mutable { return deviation * dice.normal(); });
  }

  Drawing& add(const std::vector<Spot>& spots, double sign = 1) {
    for (const Spot& spot : spots) {
      const int reach = static_cast<int>(4 * spot.radius) + 1;
      const auto x0 = static_cast<int>(spot.x);
      const auto y0 = static_cast<int>(spot.y);
      for (int y = std::max(0, y0 - reach); y < std::min(kHeight, y0 + reach); ++y) {
        for (int x = std::max(0, x0 - reach); x < std::min(kWidth, x0 + reach); ++x) {
          const double distance = std::hypot(x - spot.x, y - spot.y) / spot.radius;
          levels[y * kWidth + x] += sign * spot.score * std::exp(-distance * distance);
        }
      }
    }
    return *this;
  }

  Drawing& add_discs(const std::vector<Spot>& discs) {
    for (const Spot& disc : discs) {
      const int reach = static_cast<int>(disc.radius) + 2;
      const auto x0 = static_cast<int>(disc.x);
      const auto y0 = static_cast<int>(disc.y);
      for (int y = std::max(0, y0 - reach); y < std::min(kHeight, y0 + reach + 1); ++y) {
        for (int x = std::max(0, x0 - reach); x < std::min(kWidth, x0 + reach + 1); ++x) {
          const double depth = disc.radius - std::hypot(x - disc.x, y - disc.y);
          levels[y * kWidth + x] += disc.score * std::clamp(depth + 0.5, 0.0, 1.0);
        }
      }
    }
    return *this;
  }

  Image image(PixelFormat format = PixelFormat::gray16, double gain = 1) const {
    Image result({format, kWidth, kHeight});
    const ImageView view = result.view();
    const double white = view.spec.white();
    for (int i = 0; i < kWidth * kHeight; ++i) {
      const auto [y, x] = std::div(i, kWidth);
      const auto whole = std::lround(std::clamp(gain * levels[i], 0.0, white));
      if (format == PixelFormat::gray8) view.row(y)[x] = whole;
      if (format == PixelFormat::gray16) view.row<std::uint16_t>(y)[x] = whole;
      if (format == PixelFormat::float32)
        view.row<float>(y)[x] = static_cast<float>(gain * levels[i]);
    }
    return result;
  }

  std::vector<double> levels;
};

// One to each cell of a grid, somewhere within a pixel of its middle.
inline std::vector<Spot> lattice(double radius, double peak, int spacing) {
  Random dice(2);
  std::vector<Spot> spots;
  for (int y = spacing / 2; y + spacing / 2 < kHeight; y += spacing) {
    for (int x = spacing / 2; x + spacing / 2 < kWidth; x += spacing) {
      spots.push_back({x + dice.uniform(-0.5, 0.5), y + dice.uniform(-0.5, 0.5), radius, peak});
    }
  }
  return spots;
}

inline double distance(const Spot& a, const Spot& b) { return std::hypot(a.x - b.x, a.y - b.y); }

inline const Spot& nearest(const std::vector<Spot>& spots, const Spot& to) {
  return *std::ranges::min_element(spots, {}, [&](const Spot& spot) { return distance(spot, to); });
}

inline void expect_found(const std::vector<Spot>& found, const std::vector<Spot>& truth,
                         double pixels) {
  ASSERT_EQ(found.size(), truth.size());
  for (const Spot& spot : truth) {
    const Spot& match = nearest(found, spot);
    EXPECT_LT(distance(match, spot), pixels) << spot.x << ", " << spot.y;
    EXPECT_NEAR(match.radius / spot.radius, 1, 0.2) << spot.x << ", " << spot.y;
  }
}

struct Found {
  std::vector<Spot> spots;
  bool truncated = false;
};

inline std::vector<Spot> spots_in(const KeptResult& result) {
  return read_spots(result.tables.at(0));
}

class SpotsTest : public TargetTest {
 protected:
  std::vector<KeptResult> run(std::vector<StageSpec> stages, std::span<const Image> frames) {
    Collector collector;
    Stream stream({.name = "spots", .stages = std::move(stages)}, device(), collector);
    for (const Image& frame : frames) submit_image(stream, frame.view());
    stream.drain();
    EXPECT_EQ(collector.failures, std::vector<std::string>{});
    return std::move(collector.results);
  }

  Found find(const Image& frame, const ParamMap& params = {}) {
    const Table table = run({{"spots", params}}, std::span(&frame, 1)).at(0).tables.at(0);
    return {read_spots(table), table.truncated()};
  }
};

}  // namespace fovea::test
