// `median` gives OpenCV's bytes on every back end and SIMD target.

#include "kernels/median/median.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "tests/filters/filter_test.hpp"

namespace fovea::test {
namespace {

StageSpec median_of(std::int64_t size) { return {"median", {{"size", size}}}; }

class MedianTest : public FilterTest {
 protected:
  // Beyond a size of 5 OpenCV takes only bytes, so deeper images are bytes times a constant there.
  void expect_as_opencv(cv::Size extent, int type, int size) {
    const int depth = CV_MAT_DEPTH(type);
    const bool is_scaled = size > 5 && depth != CV_8U;
    cv::Mat image(extent, is_scaled ? CV_8U : type);
    dice.fill(image, cv::RNG::UNIFORM, image.depth() == CV_32F ? -65536 : 0,
              image.depth() == CV_8U ? 256 : 65536);
    cv::Mat expected;
    cv::medianBlur(image, expected, size);
    if (is_scaled) {
      for (cv::Mat* one : {&image, &expected}) {
        one->convertTo(*one, depth, 251, depth == CV_32F ? -30000 : 0);
      }
    }
    EXPECT_EQ(largest_difference(run(image, {median_of(size)}).image, expected), 0)
        << "size " << size << " on " << extent << " " << cv::typeToString(type);
  }

  cv::RNG dice{seed()};
};

TEST_P(MedianTest, EverySizeMatchesOpenCv) {
  for (const int type : {CV_8UC1, CV_16UC1, CV_32FC1, CV_8UC3, CV_8UC4}) {
    for (int size = 3; size <= kMaxMedianSize; size += 2) {
      for (const cv::Size extent : {cv::Size{1, 1}, {2, 3}, {1, 40}, {70, 1}, {531, 35}}) {
        expect_as_opencv(extent, type, size);
      }
    }
  }
}

// A GPU has another kernel for these.
TEST_P(MedianTest, LargeImagesMatchOpenCv) {
  for (const int type : {CV_8UC1, CV_16UC1, CV_32FC1, CV_8UC3, CV_8UC4}) {
    expect_as_opencv({1931, 701}, type, 3);
  }
}

// A row may end at any byte of a GPU thread's words.
TEST_P(MedianTest, TheRightEdgeMayLieAnywhere) {
  for (const int type : {CV_8UC1, CV_16UC1, CV_32FC1, CV_8UC3, CV_8UC4}) {
    for (int width = 49; width <= 65; ++width) expect_as_opencv({width, 6}, type, 3);
  }
}

TEST_P(MedianTest, NanIsLargerThanEveryNumber) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const cv::Mat image = (cv::Mat_<float>(1, 13) << -2, -kNan, 5, kNan, kNan, kInfinity, -kNan, 1,
                         -kInfinity, -0.F, 0.F, -0.F, 0.F);
  const auto text = [&](int size) {
    const cv::Mat_<float> result = run(image, {median_of(size)}).image;
    std::string all;
    for (const float value : result) all += fmt::format("{} ", value);
    return all;
  };
  EXPECT_EQ(text(3), "-2 5 nan nan nan nan inf 1 -0 -0 -0 0 0 ");
  EXPECT_EQ(text(5), "-2 5 nan nan nan nan inf 1 0 -0 -0 0 0 ");
}

FOVEA_ON_EVERY_TARGET(MedianTest);

TEST(MedianSize, MustBeOdd) {
  EXPECT_THAT([] { resolve_stages({median_of(4)}); },
              ::testing::ThrowsMessage<SettingError>(::testing::HasSubstr("such as 3 or 5")));
}

}  // namespace
}  // namespace fovea::test
