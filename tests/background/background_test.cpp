// Every back end against the reference, on a clip that is long enough for ghosts to go and for the
// light to change. tests/e2e/test_background.py knows the truth of its scenes.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "kernels/background/background_reference.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

constexpr int kClipFrames = 56;

// As a share of white. An animal walks off its first place and sits. The light drifts, is dimmed,
// is offset, and at last tilts. One corner is noisier than the rest.
double clip_level(int frame, int x, int y, Random& dice) {
  const double walked = 4 * std::min(frame, 14);
  const bool is_animal = std::hypot((x - 14 - walked) / 1.6, y - 6 - walked / 2) < 9;
  const double light =
      (1 + 0.002 * frame) * (frame < 30 ? 1 : 0.7) * (frame < 42 ? 1 : 0.5 + x / 90.0);
  const double floor = 0.5 + 0.1 * std::sin(0.3 * x) * std::cos(0.2 * y);
  const double noise = x < 30 && y > 35 ? 0.09 : 0.04;
  return (is_animal ? 0.15 : floor) * light + (frame < 36 ? 0 : 0.1) +
         noise * (dice.uniform() - 0.5);
}

std::vector<Image> make_clip(const ImageSpec& spec) {
  Random dice(seed());
  std::vector<Image> clip;
  for (int frame = 0; frame < kClipFrames; ++frame) {
    const ImageView view = clip.emplace_back(spec).view();
    with_sample_type(spec.format, [&]<typename Sample>(Sample) {
      for (int y = 0; y < spec.height; ++y) {
        for (int x = 0; x < spec.width; ++x) {
          const double level = std::clamp(clip_level(frame, x, y, dice), 0.0, 1.0);
          view.row<Sample>(y)[x] = static_cast<Sample>(level * spec.white());
        }
      }
      view.row<Sample>(0)[frame % spec.width] = std::numeric_limits<Sample>::quiet_NaN();
    });
  }
  return clip;
}

std::vector<double> mask_samples(const KeptResult& result) {
  const ConstImageView mask = result.images.at("background").view();
  std::vector<double> samples;
  for (int y = 0; y < mask.spec.height; ++y) {
    samples.insert(samples.end(), mask.row(y), mask.row(y) + mask.spec.width);
  }
  return samples;
}

class BackgroundMasks : public TargetTest {
 protected:
  // From `first` on, the masks must be those of a model that begins there. The parameters change to
  // `later` in the middle of the clip.
  void expect_reference(const ImageSpec& spec, const ParamMap& params, const ParamMap& later = {},
                        int first = 0) {
    SCOPED_TRACE(to_string(spec));
    const std::vector<Image> clip = make_clip(spec);
    Collector collector;
    Stream stream({.stages = {{"background", params}}}, device(), collector);
    std::vector<ConstImageView> frames;
    for (int id = 0; id < kClipFrames; ++id) {
      if (id == kChange && !later.empty()) stream.reconfigure({{"background", later}});
      submit_image(stream, clip[id].view(), id);
      if (id >= first) frames.push_back(clip[id].view());
    }
    stream.drain();
    ASSERT_THAT(collector.failures, testing::IsEmpty());
    const auto expected = background_reference(frames, find_stage_type("background").bind(params));
    for (int id = first; id < kClipFrames; ++id) {
      ASSERT_TRUE(mask_samples(collector.results.at(id)) == expected[id - first].planes[0]) << id;
    }
    EXPECT_THAT(expected[kChange + 12 - first].planes[0], testing::Contains(255));
  }

  static constexpr int kChange = 5;
};

TEST_P(BackgroundMasks, AreTheReferencesInEveryFormat) {
  for (const PixelFormat format : {PixelFormat::gray8, PixelFormat::gray16, PixelFormat::float32}) {
    expect_reference({format, 101, 54}, {});
  }
}

TEST_P(BackgroundMasks, AreTheReferencesWithOtherParameters) {
  const ImageSpec spec{PixelFormat::gray8, 96, 48};
  expect_reference(spec, {{"cleanup", "none"}, {"threshold", 2.0}, {"min_contrast", 0.0}});
  expect_reference(spec, {{"cleanup", "majority"}, {"frames", std::int64_t{5}}});
  expect_reference(spec, {{"freeze", true}});
}

TEST_P(BackgroundMasks, OutlastAChangeOfParameters) {
  // That is rounded down to the default.
  expect_reference({PixelFormat::gray8, 96, 48}, {}, {{"frames", std::int64_t{100}}});
}

TEST_P(BackgroundMasks, BeginAgainAtAReset) {
  expect_reference({PixelFormat::gray8, 96, 48}, {}, {{"reset", std::int64_t{1}}}, kChange);
}

FOVEA_ON_EVERY_TARGET(BackgroundMasks);

}  // namespace
}  // namespace fovea::test
