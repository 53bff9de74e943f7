// `in_range` against OpenCV over all 8-bit colours, and in every format.

#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/stage.hpp"
#include "pipeline/graph.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using enum PixelFormat;
using ::testing::HasSubstr;

struct HsvRange {
  cv::Scalar low;
  cv::Scalar high;

  ParamMap params() const {
    return {{"hue_min", low[0]},         {"hue_max", high[0]},  {"saturation_min", low[1]},
            {"saturation_max", high[1]}, {"value_min", low[2]}, {"value_max", high[2]}};
  }
};

// Under and over half a turn, each with and without wrapping; exactly half; and a single hue.
const std::array<HsvRange, 6> kHsvRanges{{{{80, 0.4, 50}, {150, 1, 240}},
                                          {{340, 0, 0}, {20, 0.75, 255}},
                                          {{30, 0, 0}, {301, 1, 255}},
                                          {{200, 0.1, 0}, {100, 0.9, 200}},
                                          {{0, 0, 0}, {180, 1, 255}},
                                          {{120, 0, 0}, {120, 1, 255}}}};

cv::Mat opencv_mask(const cv::Mat& hsv, cv::Scalar low, const cv::Scalar& high) {
  cv::Mat mask;
  if (low[0] <= high[0]) {
    cv::inRange(hsv, low, high, mask);
    return mask;
  }
  cv::Mat upper;
  cv::inRange(hsv, low, cv::Scalar(360, high[1], high[2]), upper);
  low[0] = -1;
  cv::inRange(hsv, low, high, mask);
  return mask | upper;
}

struct AllColors {
  AllColors() {
    cv::Mat numbers(1, 1 << 24, CV_32S);
    int* number = numbers.ptr<int>();
    for (int i = 0; i < numbers.cols; ++i) number[i] = i;
    cv::cvtColor(cv::Mat(4096, 4096, CV_8UC4, numbers.data), rgb, cv::COLOR_RGBA2RGB);
    // OpenCV's floats have rounding errors, so its ranges reach halfway to the nearest colour.
    const cv::Scalar margin(0.002, 1e-5, 0);
    cv::Mat hsv;
    rgb.convertTo(hsv, CV_32F);
    cv::cvtColor(hsv, hsv, cv::COLOR_RGB2HSV);
    for (const HsvRange& range : kHsvRanges) {
      hsv_masks.push_back(opencv_mask(hsv, range.low - margin, range.high + margin));
    }
  }

  cv::Mat rgb;
  std::vector<cv::Mat> hsv_masks;
};

const AllColors& all_colors() {
  static const AllColors colors;
  return colors;
}

ConstImageView view_of(const cv::Mat& image, PixelFormat format) {
  return {{format, image.cols, image.rows},
          {reinterpret_cast<const std::byte*>(image.data)},
          {image.step}};
}

Image noise(const ImageSpec& spec, cv::RNG& dice) {
  Image image(spec);
  const int bytes = info(spec.format).sample_bytes;
  const int depth = bytes == 4 ? CV_32F : bytes == 2 ? CV_16U : CV_8U;
  for (int plane = 0; plane < info(spec.format).planes; ++plane) {
    cv::Mat samples(spec.rows(plane), spec.row_samples(plane), depth, image.view().data[plane],
                    image.view().stride[plane]);
    dice.fill(samples, cv::RNG::UNIFORM, depth == CV_32F ? -0.1 : 0, spec.white());
  }
  return image;
}

class InRangeTest : public TargetTest {
 protected:
  // Unless all images are wanted, `rgb` and `in_range` are fused.
  cv::Mat mask_of(const ConstImageView& input, const std::vector<StageSpec>& stages,
                  bool wants_all = false) {
    Collector collector;
    collector.choose_demand = [&](const FrameInfo&) {
      Demand demand;
      for (std::size_t i = wants_all ? 1 : stages.size(); i <= stages.size(); ++i) {
        demand.images.set(i);
      }
      return demand;
    };
    Stream stream({.name = "in_range", .stages = stages}, device(), collector);
    submit_image(stream, input);
    stream.drain();
    const ImageView mask = collector.results.at(0).images.at("in_range").view();
    return cv::Mat(mask.spec.height, mask.spec.width, CV_8U, mask.data[0], mask.stride[0]).clone();
  }

  void expect_mask(const ConstImageView& input, const ParamMap& params, const cv::Mat& expected) {
    const int inside = cv::countNonZero(expected);
    EXPECT_GT(inside, 0);
    EXPECT_LT(inside, expected.total());
    EXPECT_EQ(cv::countNonZero(mask_of(input, {{"in_range", params}}) != expected), 0)
        << to_string(input.spec);
  }

  void expect_as_reference(const ConstImageView& input, const ParamMap& params) {
    const StageType& type = find_stage_type("in_range");
    cv::Mat expected;
    cv::Mat(type.reference(input, type.bind(params)).planes[0], true)
        .reshape(1, input.spec.height)
        .convertTo(expected, CV_8U);
    expect_mask(input, params, expected);
  }

  cv::RNG dice{seed()};
};

class AllColorsTest : public InRangeTest {};

TEST_P(AllColorsTest, HsvMatchesOpenCv) {
  for (std::size_t i = 0; i < kHsvRanges.size(); ++i) {
    SCOPED_TRACE(i);
    expect_mask(view_of(all_colors().rgb, rgb8), kHsvRanges[i].params(), all_colors().hsv_masks[i]);
  }
}

TEST_P(AllColorsTest, RgbAndGrayMatchOpenCv) {
  cv::Mat gray;
  cv::Mat by_gray;
  cv::Mat by_channels;
  cv::cvtColor(all_colors().rgb, gray, cv::COLOR_BGR2GRAY);
  cv::inRange(gray, 70, 140, by_gray);
  cv::inRange(all_colors().rgb, cv::Scalar(130, 0, 20), cv::Scalar(255, 128, 200), by_channels);
  expect_mask(view_of(all_colors().rgb, bgr8),
              {{"blue_min", 130.0},
               {"green_max", 128.0},
               {"red_min", 19.5},
               {"red_max", 200.5},
               {"gray_min", 70.0},
               {"gray_max", 140.0}},
              by_gray & by_channels);
}

FOVEA_ON_EVERY_BACKEND(AllColorsTest);

TEST_P(InRangeTest, EveryFormatMatchesTheReference) {
  for (const FormatInfo& format : all_formats()) {
    if (!accepts(Reads::gray_or_rgb, format.format)) continue;
    const Image image = noise({format.format, 131, 19}, dice);
    const double white = image.spec().white();
    expect_as_reference(image.view(), {{"gray_min", 0.3 * white}, {"value_max", 0.8 * white}});
    if (format.model == ColorModel::gray) continue;
    expect_as_reference(image.view(), {{"red_min", 0.3 * white}, {"blue_max", 0.6 * white}});
    expect_as_reference(image.view(),
                        {{"hue_min", 300.0}, {"hue_max", 45.0}, {"saturation_min", 0.3}});
    expect_as_reference(image.view(),
                        {{"hue_min", 10.0}, {"hue_max", 250.0}, {"saturation_max", 0.8}});
  }
}

TEST_P(InRangeTest, DecodesYuvAndBayerAsRgbDoes) {
  const std::vector<StageSpec> stages{{"rgb"}, {"in_range", {{"hue_max", 170.0}}}};
  for (const FormatInfo& format : all_formats()) {
    if (accepts(Reads::gray_or_rgb, format.format)) continue;
    for (const cv::Size size : {cv::Size{1, 1}, {67, 33}, {130, 98}}) {
      const Image image = noise({format.format, size.width, size.height}, dice);
      const cv::Mat singly = mask_of(image.view(), stages, true);
      EXPECT_EQ(cv::countNonZero(mask_of(image.view(), {stages[1]}) != singly), 0)
          << to_string(image.spec());
    }
  }
}

TEST_P(InRangeTest, OnlyFiniteFloatsAreInRange) {
  using Limits = std::numeric_limits<float>;
  const cv::Mat row =
      (cv::Mat_<float>(1, 9) << 0, Limits::quiet_NaN(), 1, -1e9, 0, 1e9, Limits::infinity(), 0, 0);
  expect_mask(view_of(row, float32), {},
              (cv::Mat_<uchar>(1, 9) << 255, 0, 255, 255, 255, 255, 0, 255, 255));
  expect_mask(view_of(row.reshape(3), rgb_float32), {}, (cv::Mat_<uchar>(1, 3) << 0, 255, 0));
}

FOVEA_ON_EVERY_TARGET(InRangeTest);

std::string refusal(PixelFormat format, const ParamMap& params) {
  try {
    build_graph({format, 8, 8}, resolve_stages({{"in_range", params}}));
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(InRangeErrors, ExplainTheUnits) {
  EXPECT_THAT(refusal(rgb8, {{"saturation_min", 100.0}}), HasSubstr("double hue"));
  EXPECT_THAT(refusal(nv12, {{"value_min", 0.4}}), HasSubstr("write 102"));
  EXPECT_EQ(refusal(rgb_float32, {{"value_min", 0.4}}), "accepted");
}

TEST(InRangeErrors, NameARangeThatCannotApply) {
  EXPECT_THAT(refusal(gray8, {{"hue_max", 40.0}}), HasSubstr("need a colour image"));
  EXPECT_THAT(refusal(rgb8, {{"red_min", 9.0}, {"red_max", 8.0}}), HasSubstr("only hue wraps"));
}

}  // namespace
}  // namespace fovea::test
