// OpenCV as a second oracle: it shows that the references read the conventions as others do.
#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "pipeline/host_stages.hpp"

namespace fovea {
namespace {

using enum PixelFormat;

constexpr int kWidth = 202;
constexpr int kHeight = 118;

int depth_of(PixelFormat format) {
  if (format == float32) return CV_32F;
  return format == gray16 ? CV_16U : CV_8U;
}

// OpenCV keeps all planes in one matrix, which is the packed layout.
cv::Mat matrix_for(const ImageSpec& spec) {
  const int rows = static_cast<int>(spec.packed_bytes() / spec.row_bytes());
  return cv::Mat(rows, spec.width, CV_MAKETYPE(depth_of(spec.format), info(spec.format).channels));
}

ImageView view_of(cv::Mat& pixels, const ImageSpec& spec) {
  return ImageLayout::packed(spec).view(pixels.ptr<std::byte>());
}

struct Noise {
  explicit Noise(PixelFormat format, int lowest = 0)
      : spec{format, kWidth, kHeight}, pixels(matrix_for(spec)) {
    cv::RNG(1).fill(pixels, cv::RNG::UNIFORM, lowest, format == gray16 ? 65536 : 256);
  }

  cv::Mat through(const StageSpec& stage) {
    const Image image = apply_on_host(view_of(pixels, spec), {stage});
    cv::Mat result = matrix_for(image.spec());
    copy_pixels(image.view(), view_of(result, image.spec()));
    return result;
  }

  cv::Mat converted(cv::ColorConversionCodes code) const {
    cv::Mat result;
    cv::cvtColor(pixels, result, code);
    return result;
  }

  ImageSpec spec;
  cv::Mat pixels;
};

double difference(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF); }

using Conversions = std::map<PixelFormat, cv::ColorConversionCodes>;

void expect_conversions(const std::string& stage, const Conversions& conversions, double levels,
                        int lowest_sample = 0) {
  for (const auto& [format, code] : conversions) {
    Noise noise(format, lowest_sample);
    EXPECT_LE(difference(noise.through({stage}), noise.converted(code)), levels)
        << info(format).name;
  }
}

TEST(AgainstOpenCv, GrayOfRgbOrdersIsIdentical) {
  expect_conversions("gray",
                     {{rgb8, cv::COLOR_RGB2GRAY},
                      {bgr8, cv::COLOR_BGR2GRAY},
                      {rgba8, cv::COLOR_RGBA2GRAY},
                      {bgra8, cv::COLOR_BGRA2GRAY}},
                     0);
}

TEST(AgainstOpenCv, RgbOfOtherOrdersIsIdentical) {
  expect_conversions("rgb",
                     {{gray8, cv::COLOR_GRAY2RGB},
                      {bgr8, cv::COLOR_BGR2RGB},
                      {rgba8, cv::COLOR_RGBA2RGB},
                      {bgra8, cv::COLOR_BGRA2RGB}},
                     0);
}

TEST(AgainstOpenCv, RgbOfYuvIsWithinOneLevel) {
  // OpenCV raises luma below black to black before it adds chroma.
  constexpr int kBlack = 16;
  expect_conversions("rgb",
                     {{yuyv, cv::COLOR_YUV2RGB_YUYV},
                      {uyvy, cv::COLOR_YUV2RGB_UYVY},
                      {nv12, cv::COLOR_YUV2RGB_NV12},
                      {i420, cv::COLOR_YUV2RGB_I420}},
                     1, kBlack);
}

TEST(AgainstOpenCv, DemosaicingIsIdenticalInsideTheBorder) {
  // OpenCV names a mosaic after the block at (1, 1), and copies its border from further in.
  const Conversions conversions{{bayer_rggb8, cv::COLOR_BayerBG2RGB},
                                {bayer_bggr8, cv::COLOR_BayerRG2RGB},
                                {bayer_grbg8, cv::COLOR_BayerGB2RGB},
                                {bayer_gbrg8, cv::COLOR_BayerGR2RGB}};
  const cv::Rect inside(1, 1, kWidth - 2, kHeight - 2);
  for (const auto& [format, code] : conversions) {
    Noise noise(format);
    EXPECT_EQ(difference(noise.through({"rgb"})(inside), noise.converted(code)(inside)), 0)
        << info(format).name;
  }
}

TEST(AgainstOpenCv, Yuv420IsWithinOneLevel) {
  // OpenCV takes chroma from one pixel of each block, so the blocks are made flat.
  Noise noise(bgr8);
  const cv::Mat quarter = noise.pixels(cv::Rect(0, 0, kWidth / 2, kHeight / 2)).clone();
  cv::resize(quarter, noise.pixels, {kWidth, kHeight}, 0, 0, cv::INTER_NEAREST);
  EXPECT_LE(difference(noise.through({"yuv420"}), noise.converted(cv::COLOR_BGR2YUV_I420)), 1);
}

TEST(AgainstOpenCv, CropIsIdentical) {
  for (const PixelFormat format : {gray8, gray16, float32, rgb8, bgra8}) {
    Noise noise(format);
    const cv::Mat ours =
        noise.through({"crop", {{"x", 7.0}, {"y", 3.0}, {"width", 131.0}, {"height", 50.0}}});
    EXPECT_EQ(difference(ours, noise.pixels(cv::Rect(7, 3, 131, 50))), 0) << info(format).name;
  }
}

void expect_resize(const std::string& method, cv::InterpolationFlags flag, cv::Size size,
                   double levels) {
  for (const PixelFormat format : {gray8, gray16, float32, rgb8, bgra8}) {
    Noise noise(format);
    cv::Mat theirs;
    cv::resize(noise.pixels, theirs, size, 0, 0, flag);
    const cv::Mat ours = noise.through(
        {"resize",
         {{"width", 1.0 * size.width}, {"height", 1.0 * size.height}, {"method", method}}});
    EXPECT_LE(difference(ours, theirs), format == float32 ? levels / 100 : levels)
        << info(format).name << " to " << size;
  }
}

TEST(AgainstOpenCv, LinearAndAreaResizeAreWithinOneLevel) {
  for (const cv::Size size : {cv::Size(101, 59), cv::Size(75, 31), cv::Size(317, 150)}) {
    expect_resize("linear", cv::INTER_LINEAR, size, 1);
    expect_resize("area", cv::INTER_AREA, size, 1);
  }
}

TEST(AgainstOpenCv, NearestResizeIsIdentical) {
  // At these sizes no centre falls between two pixels, where OpenCV's versions disagree.
  for (const cv::Size size : {cv::Size(64, 32), cv::Size(256, 128)}) {
    expect_resize("nearest", cv::INTER_NEAREST_EXACT, size, 0);
  }
}

TEST(AgainstOpenCv, ThresholdIsIdentical) {
  const std::map<std::string, int> modes{{"binary", cv::THRESH_BINARY},
                                         {"binary_inverse", cv::THRESH_BINARY_INV},
                                         {"to_zero", cv::THRESH_TOZERO},
                                         {"truncate", cv::THRESH_TRUNC}};
  for (const PixelFormat format : {gray8, gray16, float32}) {
    Noise noise(format);
    for (const auto& [mode, flag] : modes) {
      for (const double value : {-3.0, 0.0, 127.0, 200.7, 255.0, 40000.0, 70000.0}) {
        cv::Mat theirs;
        cv::threshold(noise.pixels, theirs, value, 255, flag);
        if (mode.starts_with("binary")) theirs.convertTo(theirs, CV_8U);
        const cv::Mat ours = noise.through({"threshold", {{"value", value}, {"mode", mode}}});
        EXPECT_EQ(difference(ours, theirs), 0) << info(format).name << " " << mode << " " << value;
      }
    }
  }
}

}  // namespace
}  // namespace fovea
