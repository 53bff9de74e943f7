// The decoders `image`, `classes` and `keypoints`, against plain references.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/random.hpp"
#include "tests/onnx/map_rig.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using onnx::Fit;
using onnx::Layout;
using enum TensorType;
using namespace std::string_literals;

constexpr std::array kLayouts{Layout::nchw, Layout::nhwc};

// A whole number below 200, which every type holds, and which often ties.
double level_at(int channel, int x, int y) {
  return static_cast<double>(Random(seed() + 1000003ULL * channel + 1009ULL * y + x).below(200));
}
double logit_at(int channel, int x, int y) { return (level_at(channel, x, y) - 100) / 16; }

MapCase image_case(const MapShape& shape, const std::function<double(int, int, int)>& value,
                   ParamMap params = {}) {
  return {onnx::image_decoder(),
          {maps_of(shape, value)},
          {.width = shape.width, .height = shape.height, .scale = 1.F / 255},
          std::move(params)};
}

void expect_image(const Image& image, PixelFormat format,
                  const std::function<double(int, int, int)>& expected, double tolerance = 0) {
  const ImageSpec& spec = image.spec();
  ASSERT_EQ(spec.format, format);
  const int planes = info(format).channels;
  for (int y = 0; y < spec.height; ++y) {
    for (int i = 0; i < spec.row_samples(); ++i) {
      const double sample =
          has_float_samples(format) ? image.view().row<float>(y)[i] : 1.0 * image.view().row(y)[i];
      ASSERT_NEAR(sample, expected(i % planes, i / planes, y), tolerance) << i << ", " << y;
    }
  }
}

int best_class(int channels, int x, int y) {
  int best = 0;
  for (int channel = 1; channel < channels; ++channel) {
    if (level_at(channel, x, y) > level_at(best, x, y)) best = channel;
  }
  return best;
}

void expect_refusal(const MapCase& given, const std::string& part) {
  EXPECT_THAT([&] { GivenTensors{given}; },
              testing::ThrowsMessage<Error>(testing::HasSubstr(part)));
}

class Maps : public TargetTest {
 protected:
  Decoded run(const MapCase& given) { return decode(*device(), given); }
};

TEST_P(Maps, ImagesOfEveryTypeAndLayout) {
  for (const Layout layout : kLayouts) {
    for (const TensorType type : {float32, float16, uint8}) {
      expect_image(run(image_case({1, 67, 9, layout, type}, level_at)).image, PixelFormat::float32,
                   level_at);
      expect_image(run(image_case({3, 21, 35, layout, type}, level_at)).image,
                   PixelFormat::rgb_float32, level_at);
      expect_image(run(image_case({21, 33, 7, layout, type}, level_at)).image, PixelFormat::gray8,
                   [](int, int x, int y) { return best_class(21, x, y); });
    }
  }
}

TEST_P(Maps, ThreeChannelsWithLabelsAreClasses) {
  MapCase given = image_case({3, 19, 5}, level_at);
  given.labels = {"floor", "mouse", "food"};
  expect_image(run(given).image, PixelFormat::gray8,
               [](int, int x, int y) { return best_class(3, x, y); });
}

TEST_P(Maps, ColorUndoesTheNormalisation) {
  const std::array<float, 3> mean{0.4F, 0.5F, 0.6F};
  MapCase given =
      image_case({3, 19, 5},
                 [&](int channel, int x, int y) {
                   return ((2 * level_at(2 - channel, x, y) - 50) / 255 - mean.at(channel)) / 0.25;
                 },
                 {{"image", "color"s}});
  given.format.channels = onnx::Channels::bgr;
  given.format.mean = mean;
  given.format.deviation = {0.25F, 0.25F, 0.25F};
  expect_image(run(given).image, PixelFormat::rgb8, [](int channel, int x, int y) {
    return std::clamp(2 * level_at(channel, x, y) - 50, 0.0, 255.0);
  });
}

TEST_P(Maps, ActivationsGiveTheSameBytesEverywhere) {
  const auto softmax = [](int, int x, int y) {
    double sum = 0;
    for (int channel = 0; channel < 4; ++channel) sum += std::exp(logit_at(channel, x, y));
    return std::exp(logit_at(2, x, y)) / sum;
  };
  const auto sigmoid = [](int, int x, int y) { return 1 / (1 + std::exp(-logit_at(2, x, y))); };
  const auto image_with = [&](const std::string& activation) {
    return run(image_case({4, 37, 6, Layout::nhwc}, logit_at,
                          {{"activation", activation}, {"output_channel", std::int64_t{2}}}))
        .image;
  };
  expect_image(image_with("softmax"), PixelFormat::float32, softmax, 1e-6);
  expect_image(image_with("sigmoid"), PixelFormat::float32, sigmoid, 1e-6);
  expect_image(image_with("sigmoid"), PixelFormat::float32, [](int, int x, int y) {
    return 1 / (1 + onnx::maps::portable_exp(static_cast<float>(-logit_at(2, x, y))));
  });
}

TEST_P(Maps, Masks) {
  const auto expect_mask = [&](const MapShape& shape, const auto& value, ParamMap params,
                               const auto& is_set) {
    params["image"] = "mask"s;
    expect_image(run(image_case(shape, value, params)).image, PixelFormat::gray8,
                 [&](int, int x, int y) { return is_set(x, y) ? 255 : 0; });
  };
  expect_mask({1, 37, 6}, logit_at, {{"activation", "sigmoid"s}, {"mask_threshold", 0.8}},
              [](int x, int y) { return 1 / (1 + std::exp(-logit_at(0, x, y))) > 0.8; });
  expect_mask({3, 37, 6}, level_at, {}, [](int x, int y) { return best_class(3, x, y) != 0; });
  expect_mask({3, 37, 6}, level_at, {{"output_channel", std::int64_t{2}}},
              [](int x, int y) { return best_class(3, x, y) == 2; });
  expect_mask({1, 37, 6, Layout::nchw, int64}, level_at, {{"output_channel", std::int64_t{7}}},
              [](int x, int y) { return level_at(0, x, y) == 7; });
  expect_mask(
      {1, 9, 2}, [](int, int x, int) { return x % 2 == 0 ? NAN : INFINITY; },
      {{"activation", "none"s}}, [](int x, int) { return x % 2 == 1; });
}

TEST_P(Maps, AMapOfClassesLosesItsPadding) {
  MapCase given = image_case({1, 32, 32, Layout::nchw, int64}, level_at);
  given.tensors[0].spec.shape = {1, 32, 32};
  given.format = {.width = 64, .height = 64, .fit = Fit::letterbox};
  given.frame = {PixelFormat::gray8, 640, 320};
  const Decoded decoded = run(given);
  EXPECT_EQ(to_string(decoded.image.spec()), "32x16 gray8");
  expect_image(decoded.image, PixelFormat::gray8,
               [](int, int x, int y) { return level_at(0, x, y + 8); });
  EXPECT_NEAR(decoded.transform({-0.5, -0.5}).y, -0.5, 1e-9);
  EXPECT_NEAR(decoded.transform({31.5, 15.5}).x, 639.5, 1e-9);
  EXPECT_NEAR(decoded.transform({31.5, 15.5}).y, 319.5, 1e-9);
}

TEST_P(Maps, ClassesAreRankedAndTiesGoToTheFirst) {
  for (const int classes : {2, 10, 1001}) {
    for (const TensorType type : {float32, float16}) {
      std::vector<float> logits(classes);
      std::vector<int> order(classes);
      double sum = 0;
      for (int index = 0; index < classes; ++index) {
        logits[index] = static_cast<float>(100 + logit_at(index, 0, 0));
        order[index] = index;
        sum += std::exp(1.0 * logits[index]);
      }
      std::ranges::stable_sort(order, std::greater(), [&](int index) { return logits[index]; });
      const Decoded decoded = run({onnx::classes_decoder(),
                                   {tensor_of({1, classes}, logits, type)},
                                   {.width = 8, .height = 8},
                                   {{"max_classes", std::int64_t{5}}}});
      ASSERT_EQ(decoded.tables[0].rows(), std::min(classes, 5));
      for (std::size_t row = 0; row < decoded.tables[0].rows(); ++row) {
        EXPECT_EQ(decoded.cell(row, "class"), order[row]);
        EXPECT_NEAR(decoded.cell(row, "score"), std::exp(1.0 * logits[order[row]]) / sum, 1e-6);
      }
    }
  }
}

TEST_P(Maps, OnlyTheModelDecidesOnASoftmax) {
  MapCase given{onnx::classes_decoder(), {tensor_of({1, 2}, {0.25, 0.75})}, {8, 8}, {}, {"a", "b"}};
  EXPECT_NEAR(run(given).cell(0, "score"), 1 / (1 + std::exp(-0.5)), 1e-6);
  given.tensors[0].spec.scores = Scores::softmax;
  EXPECT_EQ(run(given).cell(0, "score"), 0.75);
  EXPECT_EQ(run(given).tables[0].text(0, 1), "b");
  given.tensors = {tensor_of({1, 2}, {NAN, NAN})};
  EXPECT_EQ(run(given).tables[0].rows(), 0);
}

MapCase gaussians(const MapShape& shape, const std::vector<Point>& peaks, double slant = 0) {
  const auto value = [&](int channel, int x, int y) {
    const Point to{x - peaks[channel].x, y - peaks[channel].y};
    const double height = shape.type == uint8 ? 230 : 0.9;
    return height * std::exp(-(to.x * to.x + slant * to.x * to.y + 0.7 * to.y * to.y) / 4);
  };
  return {onnx::keypoints_decoder(),
          {maps_of(shape, value)},
          {.width = 4 * shape.width, .height = 4 * shape.height}};
}

TEST_P(Maps, GaussianPeaksAreFoundUpToTheEdges) {
  Random dice(seed());
  for (const MapShape& shape : std::vector<MapShape>{{9, 3, 4},
                                                     {5, 131, 77},
                                                     {7, 131, 77, Layout::nhwc},
                                                     {300, 9, 7, Layout::nhwc},
                                                     {17, 24, 32, Layout::nhwc, float16},
                                                     {17, 24, 32, Layout::nchw, uint8}}) {
    std::vector<Point> peaks{{-0.4, -0.3}, {shape.width - 0.6, shape.height - 0.7}, {1.5, 0.2}};
    while (std::ssize(peaks) < shape.channels) {
      peaks.push_back({dice.below(100 * (shape.width - 1)) / 100.0,
                       dice.below(100 * (shape.height - 1)) / 100.0});
    }
    const Decoded decoded = run(gaussians(shape, peaks, shape.channels % 3 == 0 ? 0 : 0.6));
    const double tolerance = 4 * (shape.type == uint8 ? 0.1 : 0.01);
    ASSERT_EQ(decoded.tables[0].rows(), peaks.size());
    for (std::size_t row = 0; row < peaks.size(); ++row) {
      EXPECT_EQ(decoded.cell(row, "keypoint"), row);
      EXPECT_NEAR(decoded.cell(row, "x"), 4 * peaks[row].x + 1.5, tolerance) << row;
      EXPECT_NEAR(decoded.cell(row, "y"), 4 * peaks[row].y + 1.5, tolerance) << row;
      EXPECT_NEAR(decoded.cell(row, "score"), 0.82, 0.09);
    }
  }
}

TEST_P(Maps, WeakPeaksAndThoseInThePaddingHaveNoPosition) {
  const auto value = [](int channel, int x, int y) -> double {
    if (channel == 2) return NAN;
    if (x == 1 && y == 5) return 1;
    return x == 8 && y == 3 ? 0.6 - 0.4 * channel : 0;
  };
  for (const Layout layout : kLayouts) {
    const Decoded decoded = run({.decoder = onnx::keypoints_decoder(),
                                 .tensors = {maps_of({3, 16, 16, layout}, value)},
                                 .format = {.width = 32, .height = 32, .fit = Fit::letterbox},
                                 .labels = {"nose", "tail", "ear"},
                                 .frame = ImageSpec{PixelFormat::gray8, 160, 320}});
    EXPECT_NEAR(decoded.cell(0, "x"), 89.5, 1e-9);
    EXPECT_NEAR(decoded.cell(0, "y"), 69.5, 1e-9);
    EXPECT_TRUE(std::isnan(decoded.cell(1, "x")));
    EXPECT_NEAR(decoded.cell(1, "score"), 0.2, 1e-6);
    EXPECT_TRUE(std::isnan(decoded.cell(2, "y")) && std::isnan(decoded.cell(2, "score")));
    EXPECT_EQ(decoded.tables[0].text(1, 4), "tail");
  }
}

TEST_P(Maps, DeepLabCutAndSleapKeepTheirOwnCoordinates) {
  for (const Layout layout : kLayouts) {
    // DeepLabCut's maps have a cell more than the input has strides.
    MapCase given = gaussians({2, 13, 9, layout}, {{3.2, 6.1}, {11, 0}});
    given.format = {.width = 96, .height = 64, .layout = layout};
    given.tensors.insert(given.tensors.begin(), maps_of({4, 13, 9, layout}, logit_at));
    given.tensors[0].spec.name = "1234";
    EXPECT_NEAR(run(given).cell(0, "x"), 3 * 8 + 4 + 7.2801 * logit_at(0, 3, 6), 1e-9);
    EXPECT_NEAR(run(given).cell(1, "y"), 0 * 8 + 4 + 7.2801 * logit_at(3, 11, 0), 1e-9);

    given.tensors[1].spec.name = "SingleInstanceConfmapsHead_0";
    given.tensors[0].spec.name = "OffsetRefinementHead_0";
    EXPECT_NEAR(run(given).cell(0, "y"), 8 * (6 + logit_at(1, 3, 6)), 1e-9);
    given.tensors[0].spec.shape = {1, 2};
    EXPECT_NEAR(run(given).cell(0, "x"), 8 * 3.2, 1e-3);
  }
}

FOVEA_ON_EVERY_TARGET(Maps);

TEST(MapOutputs, WhatIsAmbiguousIsRefused) {
  MapCase given = image_case({2, 8, 8}, level_at);
  given.tensors[0].spec.scores = Scores::sigmoid;
  expect_refusal(given, "choose one with 'output_channel'");
  given.tensors.push_back(given.tensors[0]);
  expect_refusal(given, "name one with 'output'");
  given.tensors = {tensor_of({1, 10}, std::vector<float>(10))};
  expect_refusal(given, "no output holds an image");
  expect_refusal(given, "set 'decode' to classes");
  expect_refusal(image_case({1, 8, 8}, level_at, {{"image", "mask"s}}), "needs 'activation'");
  expect_refusal(image_case({2, 8, 8}, level_at, {{"output_channel", std::int64_t{2}}}), "0 to 1");
  given = gaussians({2, 8, 8}, {{}, {}});
  given.labels = {"nose"};
  expect_refusal(given, "the number of labels is 1, but the output has 2");
  given.decoder = onnx::classes_decoder();
  expect_refusal(given, "no output holds a score for each class");
}

TEST(MapOutputs, KernelsCompileAsCuda) {
  const MapCase classes{onnx::classes_decoder(), {tensor_of({2}, {0, 1})}, {8, 8}};
  for (const MapCase& given :
       {image_case({1, 8, 8}, level_at), classes, gaussians({1, 8, 8}, {{}})}) {
    expect_nvrtc_compiles(GivenTensors(given).gpu_recipe({}));
  }
}

}  // namespace
}  // namespace fovea::test
