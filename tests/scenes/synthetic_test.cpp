// The truth that a scene reports is checked against measurements of its pixels.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "daemon/sources/synthetic/scene.hpp"
#include "pipeline/host_stages.hpp"
#include "tests/support/collector.hpp"

namespace fovea {
namespace {

struct Painted {
  Image image;
  Truth truth;

  double at(int x, int y) const {
    const ConstImageView view = image.view();
    return view.spec.format == PixelFormat::gray16 ? view.row<std::uint16_t>(y)[x] : view.row(y)[x];
  }
  double near(double x, double y) const {
    return at(static_cast<int>(std::lround(x)), static_cast<int>(std::lround(y)));
  }
};

Painted paint(Scene& scene, std::uint64_t id) {
  Painted painted{Image(scene.spec())};
  painted.truth = scene.paint(id, painted.image.view());
  return painted;
}

// The mass, centre and covariance of weight(x, y) in a square.
struct Moments {
  template <typename Weight>
  Moments(double near_x, double near_y, double reach, const Weight& weight) {
    for (int row = static_cast<int>(std::ceil(near_y - reach)); row <= near_y + reach; ++row) {
      for (int column = static_cast<int>(std::ceil(near_x - reach)); column <= near_x + reach;
           ++column) {
        const double w = weight(column, row);
        mass += w;
        x += w * column;
        y += w * row;
        xx += w * column * column;
        xy += w * column * row;
        yy += w * row * row;
      }
    }
    x /= mass;
    y /= mass;
    xx = xx / mass - x * x;
    xy = xy / mass - x * y;
    yy = yy / mass - y * y;
  }

  double mass = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
};

// The ellipse with the same moments as the dark area, less the blur's share of them.
Pupil measure_pupil(const Painted& eye, double blur) {
  const Pupil& near = eye.truth.pupil.value();
  const double dark = eye.near(near.x, near.y);
  const double angle = near.angle_deg * std::numbers::pi / 180;
  const double iris = 98;
  const Moments m(near.x, near.y, near.a + 4, [&](int x, int y) {
    const double major = (x - near.x) * std::cos(angle) + (y - near.y) * std::sin(angle);
    const double minor = (y - near.y) * std::cos(angle) - (x - near.x) * std::sin(angle);
    const bool is_near = std::hypot(major / (near.a + 3), minor / (near.b + 3)) < 1;
    return is_near ? (iris - eye.at(x, y)) / (iris - dark) : 0;
  });
  const double mean = (m.xx + m.yy) / 2 - 1.5 * blur * blur;
  const double spread = std::hypot((m.xx - m.yy) / 2, m.xy);
  return {m.x, m.y, 2 * std::sqrt(mean + spread), 2 * std::sqrt(mean - spread),
          std::atan2(2 * m.xy, m.xx - m.yy) * 90 / std::numbers::pi};
}

TEST(SyntheticEye, ThePupilIsWhereTheTruthSays) {
  const EyeSettings settings{.blink_interval_s = 0, .reflections = 0, .noise = 0};
  const auto scene = make_eye_scene(settings);
  int elongated = 0;
  for (int id = 0; id < 600; id += 23) {
    SCOPED_TRACE(id);
    const Painted eye = paint(*scene, id);
    const Pupil& truth = eye.truth.pupil.value();
    const Pupil measured = measure_pupil(eye, settings.blur);
    EXPECT_LT(std::hypot(measured.x - truth.x, measured.y - truth.y), 0.02);
    EXPECT_NEAR(measured.a, truth.a, 0.03);
    EXPECT_NEAR(measured.b, truth.b, 0.03);
    EXPECT_TRUE(truth.angle_deg >= 0 && truth.angle_deg < 180);
    if (truth.a - truth.b < 1) continue;
    ++elongated;
    EXPECT_NEAR(std::remainder(measured.angle_deg - truth.angle_deg, 180), 0, 0.5);
  }
  EXPECT_GT(elongated, 3);
}

TEST(SyntheticEye, BlinksHideThePupilAndItsReflections) {
  const auto scene = make_eye_scene({.scene = {.fps = 50}, .blink_interval_s = 1, .noise = 0});
  int blinks = 0;
  Truth before = paint(*scene, 0).truth;
  Pupil last_seen = before.pupil.value();
  EXPECT_EQ(before.reflections.size(), 2);
  for (int id = 1; id < 100; ++id) {
    SCOPED_TRACE(id);
    const Painted eye = paint(*scene, id);
    for (const Spot& spot : eye.truth.reflections) EXPECT_GT(eye.near(spot.x, spot.y + 2), 140);
    if (eye.truth.pupil) {
      last_seen = *eye.truth.pupil;
      EXPECT_LT(eye.near(last_seen.x, last_seen.y + 4), 30);
    } else if (before.pupil) {
      ++blinks;
    } else if (eye.truth.reflections.empty()) {
      EXPECT_GT(eye.near(last_seen.x, last_seen.y - 20), 100);
    }
    before = eye.truth;
  }
  EXPECT_EQ(blinks, 2);
}

TEST(SyntheticEye, VisibleIsTheShareOfTheOutlineBetweenTheLids) {
  const auto scene = make_eye_scene({.scene = {160, 120, 500}, .blink_interval_s = 1});
  EXPECT_EQ(paint(*scene, 0).truth.pupil.value().visible, 1);
  int partly_hidden = 0;
  for (int id = 300; id < 480; ++id) {
    const std::optional<Pupil> pupil = paint(*scene, id).truth.pupil;
    if (!pupil || pupil->confidence > 0.9) continue;
    ++partly_hidden;
    // A straight lid that hides this arc of a circle hides this share of its area.
    const double arc = 2 * std::numbers::pi * (1 - pupil->visible);
    EXPECT_NEAR(1 - pupil->confidence, (arc - std::sin(arc)) / (2 * std::numbers::pi), 0.05) << id;
  }
  EXPECT_GE(partly_hidden, 5);
}

TEST(SyntheticSpots, EachSpotIsWhereTheTruthSays) {
  for (const bool dark : {false, true}) {
    const auto scene = make_spots_scene({.scene = {211, 157},
                                         .format = PixelFormat::gray16,
                                         .count = 17,
                                         .dark = dark,
                                         .sigma = 2,
                                         .peak = 20000,
                                         .background = 30000,
                                         .noise = 0});
    const Painted frame = paint(*scene, 41);
    ASSERT_EQ(frame.truth.spots.size(), 17);
    for (const Spot& spot : frame.truth.spots) {
      const Moments m(spot.x, spot.y, 8, [&](int x, int y) { return frame.at(x, y) - 30000; });
      EXPECT_LT(std::hypot(m.x - spot.x, m.y - spot.y), 0.005);
      EXPECT_NEAR(std::sqrt(m.xx + m.yy), spot.radius, 0.01);
      EXPECT_NEAR(m.mass / (2 * std::numbers::pi * 4), dark ? -spot.score : spot.score, 20);
    }
  }
}

TEST(SyntheticSpots, DriftInOrderAndStayApart) {
  const auto scene =
      make_spots_scene({.scene = {160, 120, 1}, .count = 30, .speed = 2, .sigma = 2});
  const std::vector<Spot> start = paint(*scene, 0).truth.spots;
  std::vector<Spot> before = start;
  for (int id = 1; id < 60; ++id) {
    const std::vector<Spot> spots = paint(*scene, id).truth.spots;
    for (std::size_t i = 0; i < spots.size(); ++i) {
      const auto gap = [&](const Spot& to) {
        return std::hypot(spots[i].x - to.x, spots[i].y - to.y);
      };
      ASSERT_LE(gap(before[i]), 2);
      ASSERT_GT(gap(start[i]), 0);
      for (std::size_t j = 0; j < i; ++j) ASSERT_GE(gap(spots[j]), 16);
    }
    before = spots;
  }
}

TEST(SyntheticSpots, NoiseHasItsDeviationAndIsFreshInEachFrame) {
  const auto scene =
      make_spots_scene({.scene = {300, 200}, .count = 0, .background = 100, .noise = 5});
  const Painted first = paint(*scene, 0);
  const Painted second = paint(*scene, 1);
  double mean = 0;
  double variance = 0;
  double covariance = 0;
  for (int y = 0; y < 200; ++y) {
    for (int x = 0; x < 300; ++x) {
      const double noise = first.at(x, y) - 100;
      mean += noise / 60000;
      variance += noise * noise / 60000;
      covariance += noise * (second.at(x, y) - 100) / 60000;
    }
  }
  EXPECT_NEAR(mean, 0, 0.1);
  EXPECT_NEAR(std::sqrt(variance), 5, 0.1);
  EXPECT_NEAR(covariance / variance, 0, 0.02);
}

TEST(SyntheticSpots, ImpossibleSettingsAreRefused) {
  EXPECT_THROW(make_spots_scene({.count = 1000, .sigma = 10}), SettingError);
  EXPECT_THROW(make_spots_scene({.sigma = 0}), SettingError);
  EXPECT_THROW(make_spots_scene({.peak = 1000}), SettingError);
}

TEST(SyntheticBars, HaveTheStandardValues) {
  const auto yellow = [](ColorMatrix matrix, ColorRange range) {
    const Painted frame = paint(*make_bars_scene({{64, 16}, PixelFormat::i420, matrix, range}), 0);
    const ConstImageView view = frame.image.view();
    return std::array<int, 3>{view.row(5)[12], view.row(2, 1)[6], view.row(2, 2)[6]};
  };
  EXPECT_EQ(yellow(ColorMatrix::bt601, ColorRange::limited), (std::array{210, 16, 146}));
  EXPECT_EQ(yellow(ColorMatrix::bt709, ColorRange::limited), (std::array{219, 16, 138}));
  EXPECT_EQ(yellow(ColorMatrix::bt601, ColorRange::full), (std::array{226, 1, 149}));
}

TEST(SyntheticBars, EveryFormatShowsTheSamePicture) {
  constexpr std::array kColors{0b111, 0b110, 0b011, 0b010, 0b101, 0b100, 0b001, 0b000};
  for (const FormatInfo& format : all_formats()) {
    SCOPED_TRACE(format.name);
    // By frame 8 the bars have moved one place.
    const Painted frame = paint(*make_bars_scene({{129, 31}, format.format}), 8);
    const Image rgb =
        apply_on_host(frame.image.view(), {{"overlay", {{"contrast", std::string("none")}}}});
    const int channels = info(rgb.spec().format).channels;
    const bool blue_first = info(rgb.spec().format).name.starts_with("bgr");
    for (int x = 8; x < 128; x += 16) {
      const int bits = kColors[(x / 16 + 1) % 8];
      const int luma = 76 * (bits >> 2) + 150 * (bits >> 1 & 1) + 29 * (bits & 1);
      for (int c = 0; c < 3; ++c) {
        const int level =
            format.model == ColorModel::gray ? luma : 255 * (bits >> (blue_first ? c : 2 - c) & 1);
        EXPECT_NEAR(rgb.view().row(19)[channels * x + c], level, 2) << x;
        EXPECT_NEAR(rgb.view().row(30)[channels * x + c], 255.0 * x / 128, 2) << x;
      }
    }
  }
}

TEST(SyntheticArena, TheTruthIsTheAnimalsEllipse) {
  const auto scene = make_arena_scene({.animals = 1, .noise = 0});
  const auto empty = make_arena_scene({.animals = 0, .noise = 0});
  for (const int id : {0, 100, 333, 2000}) {
    const Painted frame = paint(*scene, id);
    const Painted floor = paint(*empty, id);
    const OrientedEllipse& body = frame.truth.animals.at(0);
    const double fur = frame.near(body.centre.x, body.centre.y);
    const Moments m(body.centre.x, body.centre.y, body.a + 2, [&](int x, int y) {
      return (floor.at(x, y) - frame.at(x, y)) / (floor.at(x, y) - fur);
    });
    EXPECT_LT(std::hypot(m.x - body.centre.x, m.y - body.centre.y), 0.2);
    EXPECT_NEAR(m.mass / (std::numbers::pi * body.a * body.b), 1, 0.02);
    const double angle_deg = std::atan2(2 * m.xy, m.xx - m.yy) * 90 / std::numbers::pi;
    EXPECT_NEAR(std::remainder(angle_deg - body.angle_deg, 180), 0, 1);
  }
}

TEST(SyntheticArena, AnimalsCrossAndRest) {
  const auto scene = make_arena_scene({.scene = {160, 120}});
  const auto distance = [](const OrientedEllipse& one, const OrientedEllipse& other) {
    return std::hypot(one.centre.x - other.centre.x, one.centre.y - other.centre.y);
  };
  int overlapping = 0;
  int resting = 0;
  std::vector<OrientedEllipse> last = paint(*scene, 0).truth.animals;
  for (int id = 1; id < 3000; ++id) {
    const std::vector<OrientedEllipse> now = paint(*scene, id).truth.animals;
    overlapping += distance(now[0], now[1]) < 2 * now[0].b ? 1 : 0;
    resting += distance(now[0], last[0]) == 0 ? 1 : 0;
    ASSERT_LT(distance(now[0], last[0]), now[0].a);
    last = now;
  }
  EXPECT_GT(overlapping, 5);
  EXPECT_NEAR(resting, 450, 100);
}

TEST(SyntheticScenes, AFrameDependsOnlyOnSettingsAndIdAtAnySize) {
  using Make = std::unique_ptr<Scene> (*)(SceneSettings);
  const std::array<Make, 4> makers{[](SceneSettings scene) { return make_eye_scene({scene}); },
                                   [](SceneSettings scene) { return make_spots_scene({scene}); },
                                   [](SceneSettings scene) { return make_arena_scene({scene}); },
                                   [](SceneSettings scene) {
                                     return make_bars_scene({scene, PixelFormat::nv12});
                                   }};
  for (const Make make : makers) {
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 200}, {97, 61}}) {
      const auto used = make({width, height});
      const Painted earlier = paint(*used, 75);
      // Without any padding, so that a stray write lands in the next row.
      const ImageLayout packed = ImageLayout::packed(used->spec());
      std::vector<std::byte> bytes(packed.bytes, std::byte{0xff});
      used->paint(7, packed.view(bytes.data()));
      const Painted fresh = paint(*make({width, height}), 7);
      EXPECT_TRUE(test::same_pixels(packed.view(bytes.data()), fresh.image.view()));
      if (width < 10) continue;
      EXPECT_FALSE(test::same_pixels(earlier.image.view(), fresh.image.view()));
      EXPECT_FALSE(test::same_pixels(paint(*make({width, height, 30, 2}), 7).image.view(),
                                     fresh.image.view()));
    }
  }
}

}  // namespace
}  // namespace fovea
