// The pupil stage against the synthetic eye's truth. fovea-eval covers real frames.

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <iterator>

#include "base/error.hpp"
#include "daemon/sources/synthetic/scene.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct Clip {
  std::vector<Image> frames;
  std::vector<Truth> truth;
};

// Half the usual size, to be quick. Its first blink is at frames 18 to 26 or so.
Clip eye_clip(int first, int end, EyeSettings settings = {.blink_interval_s = 1}) {
  settings.scene.width = 320;
  settings.scene.height = 240;
  const auto scene = make_eye_scene(settings);
  Clip clip;
  for (int id = first; id < end; ++id) {
    clip.frames.emplace_back(scene->spec());
    clip.truth.push_back(scene->paint(id, clip.frames.back().view()));
  }
  return clip;
}

template <typename Sample>
Image mapped(const Image& image, PixelFormat format, const std::function<double(int)>& level) {
  Image result({format, image.spec().width, image.spec().height});
  for (int y = 0; y < image.spec().height; ++y) {
    for (int x = 0; x < image.spec().width; ++x) {
      result.view().row<Sample>(y)[x] = static_cast<Sample>(level(image.view().row(y)[x]));
    }
  }
  return result;
}

struct Disc {
  double x, y, radius, level;
  Pupil truth() const { return {x, y, radius, radius}; }
};

// Each disc over those before it, with a soft edge and a little noise.
Image discs(double background, const std::vector<Disc>& shapes) {
  Random random(1);
  Image image({PixelFormat::gray8, 320, 240});
  for (int y = 0; y < image.spec().height; ++y) {
    for (int x = 0; x < image.spec().width; ++x) {
      double level = background;
      for (const Disc& disc : shapes) {
        const double cover =
            std::clamp(disc.radius + 0.5 - std::hypot(x - disc.x, y - disc.y), 0.0, 1.0);
        level = std::lerp(level, disc.level, cover);
      }
      image.view().row(y)[x] = std::lround(std::min(level + random.uniform(-3, 3), 255.0));
    }
  }
  return image;
}

void expect_near(const std::optional<Pupil>& found, const Pupil& truth, double pixels) {
  ASSERT_TRUE(found);
  EXPECT_LT(std::hypot(found->x - truth.x, found->y - truth.y), pixels);
  EXPECT_NEAR(found->a, truth.a, 2 * pixels);
  EXPECT_NEAR(found->b, truth.b, 2 * pixels);
  EXPECT_GE(found->confidence, 0.8);
}

std::vector<double> figures_of(const std::vector<Eye>& all) {
  std::vector<double> values;
  for (const Eye& one : all) {
    const Pupil pupil = one.pupil.value_or(Pupil{});
    values.insert(values.end(), {pupil.x, pupil.y, pupil.a, pupil.b, pupil.angle_deg,
                                 pupil.confidence, pupil.visible});
    for (const Spot& spot : one.reflections)
      values.insert(values.end(), {spot.x, spot.y, spot.radius});
  }
  return values;
}

class Pupils : public TargetTest {
 protected:
  std::vector<Eye> run(const std::vector<Image>& frames, std::vector<StageSpec> stages) {
    Collector collector;
    collector.choose_demand = [](const FrameInfo&) { return Demand{.tables = true}; };
    Stream stream({.stages = std::move(stages)}, device(), collector);
    for (const Image& frame : frames) submit_image(stream, frame.view());
    stream.drain();
    EXPECT_EQ(collector.results.size(), frames.size());
    std::vector<Eye> eyes;
    for (const KeptResult& result : collector.results) eyes.push_back(read_eye(result.tables));
    return eyes;
  }

  Eye run_one(Image frame, const ParamMap& params = {}) {
    std::vector<Image> frames;
    frames.push_back(std::move(frame));
    return run(frames, {{"pupil", params}}).at(0);
  }

  std::vector<Eye> expect_same_bits_as_cpu(const std::vector<Image>& frames,
                                           const std::vector<StageSpec>& stages) {
    std::vector<Eye> found = run(frames, stages);
    TearDown();
    use({"cpu", "cpu"});
    EXPECT_EQ(figures_of(found), figures_of(run(frames, stages)));
    return found;
  }
};

TEST_P(Pupils, FollowsTheEyeLosesItInABlinkAndHasItBackAtOnce) {
  const Clip clip = eye_clip(10, 36);
  for (const bool track : {true, false}) {
    const std::vector<Eye> found = run(clip.frames, {{"pupil", {{"track", track}}}});
    int closed = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      SCOPED_TRACE(fmt::format("frame {}, track {}", i, track));
      const std::optional<Pupil>& truth = clip.truth[i].pupil;
      if (truth && truth->confidence > 0.999) expect_near(found[i].pupil, *truth, 0.3);
      if (truth) continue;
      // The truth ends where half of the pupil is hidden.
      if (const std::optional<Pupil>& pupil = found[i].pupil) {
        EXPECT_LT(pupil->visible, 0.6);
        EXPECT_LT(pupil->confidence, 0.6);
      } else {
        ++closed;
        EXPECT_TRUE(found[i].reflections.empty());
      }
    }
    EXPECT_GE(closed, 5);
    EXPECT_TRUE(found.back().pupil);
  }
}

TEST_P(Pupils, ReportsTheReflections) {
  Clip clip = eye_clip(0, 1);
  const std::vector<Spot> found = run_one(std::move(clip.frames[0])).reflections;
  ASSERT_EQ(found.size(), 2);
  for (const Spot& truth : clip.truth[0].reflections) {
    EXPECT_TRUE(std::ranges::any_of(found, [&](const Spot& spot) {
      return std::hypot(spot.x - truth.x, spot.y - truth.y) < 0.5;
    }));
  }
}

TEST_P(Pupils, SearchesAgainWhenThePupilIsSomewhereElse) {
  Clip clip = eye_clip(0, 1);
  Image moved(clip.frames[0].spec());
  constexpr int kShift = 90;
  for (int y = 0; y < moved.spec().height; ++y) {
    const std::uint8_t* row = clip.frames[0].view().row(y);
    std::rotate_copy(row, row + kShift, row + moved.spec().width, moved.view().row(y));
  }
  clip.frames.push_back(std::move(moved));
  Pupil truth = *clip.truth[0].pupil;
  truth.x -= kShift;
  expect_near(run(clip.frames, {{"pupil"}}).at(1).pupil, truth, 0.3);
}

TEST_P(Pupils, GainOffsetAndTypeDoNotMatter) {
  const Clip clip = eye_clip(0, 1);
  const Pupil& truth = *clip.truth[0].pupil;
  const Image& frame = clip.frames[0];
  expect_near(
      run_one(mapped<std::uint16_t>(frame, PixelFormat::gray16, [](int v) { return 30000 + v; }))
          .pupil,
      truth, 0.3);
  expect_near(
      run_one(mapped<float>(frame, PixelFormat::float32, [](int v) { return v * 1e-4 - 1; })).pupil,
      truth, 0.3);
  expect_near(
      run_one(mapped<std::uint8_t>(frame, PixelFormat::gray8, [](int v) { return v / 12.0; }))
          .pupil,
      truth, 0.3);
}

TEST_P(Pupils, FindsABrightPupilWithBrighterReflections) {
  const Clip clip = eye_clip(0, 1);
  constexpr int kReflectionLevel = 235;
  const Eye found = run_one(
      mapped<std::uint8_t>(clip.frames[0], PixelFormat::gray8,
                           [](int v) { return v > kReflectionLevel ? 255 : (255 - v) * 0.6; }),
      {{"polarity", "bright"}});
  expect_near(found.pupil, *clip.truth[0].pupil, 0.4);
  EXPECT_FALSE(found.reflections.empty());
}

TEST_P(Pupils, TakesThePupilAndNotTheIrisWhateverItsSize) {
  for (const double size : {0.1, 0.7}) {
    SCOPED_TRACE(size);
    Clip clip = eye_clip(0, 1, {.pupil_size = size, .reflections = 0});
    expect_near(run_one(std::move(clip.frames[0])).pupil, *clip.truth[0].pupil, 0.3);
  }
}

TEST_P(Pupils, TakesADilatedPupilAndNotItsIris) {
  const Disc pupil{150.3, 121.6, 50, 20};
  expect_near(run_one(discs(200, {{150, 121, 70, 60}, pupil})).pupil, pupil.truth(), 0.5);
}

TEST_P(Pupils, AReflectionIsNeitherABrightPupilNorLostOnALightSurround) {
  const Disc glint{155, 125, 5, 255};
  for (const bool bright : {true, false}) {
    const Disc pupil{150.3, 121.6, 25, bright ? 180.0 : 20.0};
    const Eye found = run_one(discs(bright ? 60 : 180, {pupil, glint}),
                              {{"polarity", bright ? "bright" : "dark"}});
    expect_near(found.pupil, pupil.truth(), 0.3);
    ASSERT_EQ(found.reflections.size(), 1);
    EXPECT_NEAR(found.reflections[0].x, glint.x, 0.3);
    EXPECT_NEAR(found.reflections[0].y, glint.y, 0.3);
  }
}

TEST_P(Pupils, AMoleIsNotTakenForThePupilInABlinkOrAfterIt) {
  const Disc mole{280, 200, 9, 40};
  const Disc iris{110, 100, 55, 100};
  const Disc pupil{110.4, 99.7, 20, 20};
  const std::vector<bool> open{true, true, true, true, true, false, false, false, false, true};
  std::vector<Image> frames;
  frames.reserve(open.size());
  for (const bool is_open : open)
    frames.push_back(is_open ? discs(180, {mole, iris, pupil}) : discs(180, {mole}));
  const std::vector<Eye> found = run(frames, {{"pupil"}});
  for (std::size_t i = 0; i < open.size(); ++i)
    EXPECT_EQ(found.at(i).pupil.has_value(), open[i]) << i;
  expect_near(found.back().pupil, pupil.truth(), 0.3);
}

// The light falls off towards the top, so that an eye that opens or moves is no cut.
std::vector<Image> shaded_clip(const std::vector<std::pair<int, std::vector<Disc>>>& parts) {
  std::vector<Image> frames;
  for (const auto& [count, shapes] : parts) {
    Image image = discs(180, shapes);
    for (int y = 0; y < image.spec().height; ++y) {
      for (int x = 0; x < image.spec().width; ++x)
        image.view().row(y)[x] = image.view().row(y)[x] * (y + 80) / 320;
    }
    for (int i = 0; i < count; ++i)
      copy_pixels(image.view(), frames.emplace_back(image.spec()).view());
  }
  return frames;
}

TEST_P(Pupils, LeavesAMoleThatWasTakenBeforeTheEyeOpened) {
  const Disc mole{280, 60, 9, 50};
  const Disc pupil{80, 120, 12, 25};
  const auto frames =
      shaded_clip({{6, {mole}}, {240, {mole, {80, 120, 29, 110}, pupil, {85, 124, 1.5, 250}}}});
  expect_near(run(frames, {{"pupil"}}).back().pupil, pupil.truth(), 0.3);
}

TEST_P(Pupils, FindsAnEyeAgainThatJumpedTowardsAMole) {
  const Disc mole{280, 60, 9, 50};
  const Disc pupil{200, 150, 12, 25};
  const auto frames = shaded_clip({{6, {mole, {60, 120, 29, 110}, {60, 120, 12, 25}}},
                                   {62, {mole, {200, 150, 29, 110}, pupil}}});
  expect_near(run(frames, {{"pupil"}}).back().pupil, pupil.truth(), 0.3);
}

TEST_P(Pupils, FindsThePolarityUnlessItIsGiven) {
  const Disc pupil{150.3, 121.6, 25, 200};
  const auto with = [&](const ParamMap& params) {
    return run_one(discs(120, {{150, 121, 70, 50}, pupil}), params).pupil;
  };
  expect_near(with({}), pupil.truth(), 0.3);
  const std::optional<Pupil> dark = with({{"polarity", "dark"}});
  EXPECT_TRUE(!dark || dark->b > 2 * pupil.radius);
}

// Past the periodic search, and while the eye that it follows is shut.
TEST_P(Pupils, StaysWithOneOfTwoEyes) {
  const auto eye = [](double x, double level) {
    return std::vector<Disc>{{x, 120, 45, 100}, {x, 120, 16, level}};
  };
  const auto face = [&](double left_level, double right_level) {
    std::vector<Disc> shapes = eye(80, left_level);
    std::ranges::copy(eye(240, right_level), std::back_inserter(shapes));
    return discs(180, shapes);
  };
  std::vector<Image> frames;
  frames.push_back(discs(180, eye(80, 60)));
  const Image both = face(60, 10);
  for (int i = 0; i < 245; ++i) copy_pixels(both.view(), frames.emplace_back(both.spec()).view());
  const std::size_t wink = frames.size();
  frames.push_back(discs(180, eye(240, 10)));
  frames.push_back(face(60, 10));
  const std::vector<Eye> found = run(frames, {{"pupil"}});
  EXPECT_FALSE(found.at(wink).pupil);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (i == wink) continue;
    EXPECT_NEAR(found[i].pupil.value_or(Pupil{}).x, 80, 0.5) << i;
  }
}

TEST_P(Pupils, ForgetsThePupilAtACutToAnotherScene) {
  Clip clip = eye_clip(0, 6);
  const Disc pupil{60.4, 190.2, 30, 20};
  clip.frames.push_back(discs(200, {{60, 190, 48, 90}, pupil}));
  expect_near(run(clip.frames, {{"pupil"}}).back().pupil, pupil.truth(), 0.3);
}

TEST_P(Pupils, LooksOnlyInTheRegionAndTheRangeOfRadii) {
  const Clip clip = eye_clip(0, 1);
  const Pupil& truth = *clip.truth[0].pupil;
  const auto with = [&](const ParamMap& params) {
    return run(clip.frames, {{"pupil", params}}).at(0).pupil;
  };
  expect_near(with({{"roi_x", std::round(truth.x) - 40},
                    {"roi_y", std::round(truth.y) - 30},
                    {"roi_width", 90.0},
                    {"roi_height", 70.0}}),
              truth, 0.3);
  EXPECT_FALSE(with({{"roi_width", std::round(truth.x) - 60}}));
  EXPECT_FALSE(with({{"radius_max", truth.b / 2}}));
}

TEST_P(Pupils, ReportsSourcePixelsAfterCropAndResize) {
  const Clip clip = eye_clip(0, 1);
  const std::vector<StageSpec> stages{{"crop", {{"x", 40.0}, {"y", 20.0}}},
                                      {"resize", {{"width", 350.0}, {"height", 220.0}}},
                                      {"pupil"}};
  expect_near(run(clip.frames, stages).at(0).pupil, *clip.truth[0].pupil, 0.3);
}

TEST_P(Pupils, BlankSaturatedAndNoiseFramesHaveNone) {
  Random random(seed());
  std::vector<Image> frames;
  for (const auto& [width, height] : {std::pair{1, 1}, {7, 300}, {200, 150}}) {
    const Image black({PixelFormat::gray8, width, height});
    for (const int spread : {0, 2, 10, 256}) {
      for (const int base : {0, 256 - std::max(spread, 1)}) {
        frames.push_back(mapped<std::uint8_t>(black, PixelFormat::gray8, [&](int) {
          return base + std::floor(spread * random.uniform());
        }));
      }
    }
    frames.push_back(mapped<float>(black, PixelFormat::float32, [](int) { return NAN; }));
  }
  for (const Eye& found : run(frames, {{"pupil"}})) EXPECT_FALSE(found.pupil);
}

TEST_P(Pupils, GivesTheSameBitsAsTheCpu) {
  const Clip clip = eye_clip(14, 30, {.blink_interval_s = 1, .noise = 8});
  expect_same_bits_as_cpu(clip.frames, {{"pupil"}});
}

// After a crop the host has no copy of the image. Its rows have no padding, and the rays run off
// its last corner.
TEST_P(Pupils, GivesTheSameBitsAsTheCpuFromAnImageOnTheDevice) {
  std::vector<Image> frames;
  for (const double x : {168.3, 169.9, 171.2}) {
    frames.push_back(discs(150, {{x, 101, 50, 90}, {x, 101.4, 20, 20}, {x + 8, 108, 3, 255}}));
  }
  for (std::size_t i = 0; i < 2; ++i) {
    frames.push_back(
        mapped<std::uint16_t>(frames[i], PixelFormat::gray16, [](int v) { return 200 * v; }));
  }
  for (std::size_t i = 0; i < 2; ++i) {
    frames.push_back(
        mapped<float>(frames[i], PixelFormat::float32, [](int v) { return v / 255.0; }));
  }
  const std::vector<Eye> found =
      expect_same_bits_as_cpu(frames, {{"crop", {{"width", 192.0}, {"height", 124.0}}}, {"pupil"}});
  for (const Eye& one : found) {
    EXPECT_TRUE(one.pupil);
    EXPECT_EQ(one.reflections.size(), 1);
  }
}

FOVEA_ON_EVERY_TARGET(Pupils);

TEST(PupilSettings, ErrorsNameTheFix) {
  EXPECT_THAT(
      [] {
        resolve_stages({{"pupil", {{"radius_min", 30.0}, {"radius_max", 20.0}}}});
      },
      ThrowsMessage<SettingError>(HasSubstr("radius_min (30) must not be above radius_max (20)")));
  EXPECT_THAT(
      [] {
        resolve_stages({{"pupil", {{"radius_min", 0.5}}}});
      },
      ThrowsMessage<SettingError>(HasSubstr("at least 2 pixels, or 0")));
}

}  // namespace
}  // namespace fovea::test
