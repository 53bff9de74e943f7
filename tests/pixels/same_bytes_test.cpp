// Conformance allows rounding either way. The colour stages promise more: the same bytes on every
// back end. So does resize where its weights are multiples of 1/128, as in its special paths.
#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/core/random.hpp"
#include "pipeline/host_stages.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using enum PixelFormat;

class SameBytes : public TargetTest {
 protected:
  static Image noise(PixelFormat format) {
    Image image({format, 328, 44});
    Random dice(seed());
    for (int plane = 0; plane < info(format).planes; ++plane) {
      for (int y = 0; y < image.spec().rows(plane); ++y) {
        std::generate_n(image.view().row(y, plane), image.spec().row_bytes(plane),
                        [&] { return dice.below(256); });
      }
    }
    return image;
  }

  // The comparison is with the processor's best SIMD target, which is in use before SetUp().
  struct Case {
    Case(PixelFormat format, const StageSpec& spec)
        : stage(spec), input(noise(format)), expected(apply_on_host(input.view(), {stage})) {}

    StageSpec stage;
    Image input;
    Image expected;
  };

  const std::array<Case, 17> cases{{
      {rgb8, {"yuv420"}},
      {bgra8, {"yuv420", {{"layout", "nv12"}, {"matrix", "bt709"}, {"range", "full"}}}},
      {bgr8, {"gray"}},
      {i420, {"rgb"}},
      {bayer_gbrg8, {"rgb"}},
      {gray8, {"resize", {{"scale", 0.5}}}},
      {gray8, {"resize", {{"scale", 2.0}}}},
      {rgb8, {"resize", {{"scale", 0.5}}}},
      {rgb8, {"resize", {{"scale", 0.25}, {"method", "area"}}}},
      {bgra8, {"resize", {{"scale", 0.5}}}},
      {bgra8, {"resize", {{"scale", 0.25}}}},
      {rgb8, {"resize", {{"width", 41.0}, {"height", 11.0}}}},
      {gray16, {"resize", {{"scale", 0.5}}}},
      {gray16, {"resize", {{"scale", 2.0}}}},
      {rgb8, {"resize", {{"scale", 0.7}, {"method", "nearest"}}}},
      {bayer_rggb8, {"gray"}},
      {bgr8, {"yuv420", {{"range", "full"}}}},
  }};
};

TEST_P(SameBytes, AsOnTheHost) {
  for (const Case& one : cases) {
    SCOPED_TRACE(one.stage.type + " of " + to_string(one.input.spec()));
    Collector collector;
    Stream stream({.name = "pixels", .stages = {one.stage}}, device(), collector);
    submit_image(stream, one.input.view());
    stream.drain();
    ASSERT_EQ(collector.results.size(), 1U);
    const Image& result = collector.results[0].images.at(one.stage.type);
    EXPECT_TRUE(same_pixels(result.view(), one.expected.view()));
  }
}

FOVEA_ON_EVERY_TARGET(SameBytes);

}  // namespace
}  // namespace fovea::test
