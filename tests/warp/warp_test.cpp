// The images of `warp` on every back end and SIMD target: against OpenCV, the reference and the
// CPU.

#include <opencv2/imgproc.hpp>

#include "kernels/warp/tile_map.hpp"
#include "pipeline/host_stages.hpp"
#include "tests/filters/filter_test.hpp"

namespace fovea::test {
namespace {

using Numbers = std::vector<double>;

constexpr std::array kTypes{CV_8UC1, CV_16UC1, CV_32FC1, CV_8UC3, CV_8UC4};
const Numbers kCamera{150, 0, 101.3, 0, 152, 60.2, 0, 0, 1};

// Between them they have tiles of every kind: outside, on the edge, too wide to copy, and listed.
std::vector<ParamMap> hard_warps() {
  return {{{"rotate", 45.0}, {"fill", 77.0}},
          {{"matrix", Numbers{0.9, 0.2, 5.3, -0.1, 1.1, -7.7, 4e-4, -6e-4, 1}}},
          {{"matrix", Numbers{0.4, 0.05, 3, -0.05, 0.45, 8}}},
          {{"matrix", Numbers{0.11, 0, 0, 0, 0.13, 0}}, {"fill", 200.0}},
          {{"matrix", Numbers{2, 0, 0, 0, 2, 0}}},
          {{"matrix", Numbers{1, 0.9, 0, 0, 1.9, -3, 0, 0.021, 1}}, {"fill", 9.0}},
          {{"matrix", Numbers{-1, 0, 150, 0, 1, 20}}},
          {{"camera_matrix", kCamera}, {"distortion", Numbers{-0.3, 0.1, 0.002, -0.001, -0.01}}},
          {{"camera_matrix", kCamera}, {"fisheye", true}, {"width", std::int64_t{301}}}};
}

Image noise(const ImageSpec& spec, cv::RNG& dice) {
  Image image(spec);
  with_sample_type(spec.format, [&]<typename Sample>(Sample) {
    // The padding too, on which nothing may depend.
    const ImageView view = image.view();
    cv::Mat samples(spec.height, static_cast<int>(view.stride[0] / sizeof(Sample)),
                    cv::DataType<Sample>::type, view.data[0]);
    dice.fill(samples, cv::RNG::UNIFORM, 0, spec.white());
  });
  return image;
}

double largest_error(const ConstImageView& image, const Expected& expected) {
  const int samples = image.spec.row_samples();
  cv::Mat found;
  with_sample_type(image.spec.format, [&]<typename Sample>(Sample) {
    const cv::Mat rows(image.spec.height, samples, cv::DataType<Sample>::type,
                       const_cast<std::byte*>(image.data[0]), image.stride[0]);
    rows.convertTo(found, CV_64F);
  });
  return largest_difference(found, cv::Mat(expected.planes[0]).reshape(1, image.spec.height));
}

class WarpTest : public FilterTest {
 protected:
  cv::Mat random_matrix(cv::Size size, int type) {
    cv::Mat image(size, type);
    dice.fill(image, cv::RNG::UNIFORM, 0, CV_MAT_DEPTH(type) == CV_16U ? 65536 : 256);
    return image;
  }

  cv::Mat warped(const cv::Mat& image, const ParamMap& params) {
    return run(image, {{"warp", params}}).image;
  }

  Image warped(const Image& image, const ParamMap& params) {
    Collector collector;
    Stream stream({.name = "warp", .stages = {{"warp", params}}}, device(), collector);
    submit_image(stream, image.view());
    stream.drain();
    return std::move(collector.results.at(0).images.at("warp"));
  }

  cv::RNG dice{seed()};
};

TEST_P(WarpTest, FlipsAndQuarterTurnsAreThoseOfOpenCv) {
  for (const int type : kTypes) {
    for (const cv::Size size : {cv::Size(1, 1), {131, 1}, {128, 64}, {203, 149}}) {
      SCOPED_TRACE(cv::typeToString(type) + " " + std::to_string(size.width));
      const cv::Mat image = random_matrix(size, type);
      cv::Mat expected;
      for (const auto& [name, code] : {std::pair{"horizontal", 1}, {"vertical", 0}, {"both", -1}}) {
        cv::flip(image, expected, code);
        EXPECT_EQ(largest_difference(warped(image, {{"flip", name}}), expected), 0) << name;
      }
      for (const auto& [degrees, code] : {std::pair{90.0, cv::ROTATE_90_CLOCKWISE},
                                          {180.0, cv::ROTATE_180},
                                          {-90.0, cv::ROTATE_90_COUNTERCLOCKWISE}}) {
        cv::rotate(image, expected, code);
        EXPECT_EQ(largest_difference(warped(image, {{"rotate", degrees}}), expected), 0) << degrees;
      }
    }
  }
}

TEST_P(WarpTest, ExactMovesKeepNanToItself) {
  cv::Mat image(40, 50, CV_32F, cv::Scalar(1));
  image.at<float>(7, 9) = NAN;
  for (const ParamMap& params :
       {ParamMap{{"rotate", 270.0}}, ParamMap{{"matrix", Numbers{1, 0, 3, 0, 1, -2}}}}) {
    const cv::Mat moved = warped(image, params);
    EXPECT_EQ(cv::countNonZero(moved > -1), moved.total() - 1);
  }
}

TEST_P(WarpTest, RotationAndPerspectiveAreThoseOfOpenCv) {
  // OpenCV rounds positions to 1/32 of a pixel, and the edge is a step from black to white.
  constexpr double kShareOfWhite = 1.0 / 32;
  const cv::Size size(203, 121);
  const cv::Matx33d perspective(0.9, 0.2, 5.3, -0.1, 1.1, -7.7, 4e-4, -6e-4, 1);
  const cv::Mat turn = cv::getRotationMatrix2D({101, 60}, -17, 1);
  for (const int type : kTypes) {
    SCOPED_TRACE(cv::typeToString(type));
    const cv::Mat image = random_matrix(size, type);
    const double allowed = kShareOfWhite * (type == CV_16UC1 ? 65535 : 255) + 1;
    cv::Mat expected;
    cv::warpPerspective(image, expected, perspective, size);
    const Numbers matrix(perspective.val, perspective.val + 9);
    EXPECT_LE(largest_difference(warped(image, {{"matrix", matrix}}), expected), allowed);
    cv::warpAffine(image, expected, turn, size);
    const ParamMap turned{{"rotate", 17.0}, {"width", 203.0}, {"height", 121.0}};
    EXPECT_LE(largest_difference(warped(image, turned), expected), allowed);
  }
}

TEST_P(WarpTest, EveryKindOfTileMatchesTheReferenceAndTheCpu) {
  using enum PixelFormat;
  const StageType& type = find_stage_type("warp");
  for (const PixelFormat format : {gray8, gray16, float32, rgb8, bgra8, rgb16, rgb_float32}) {
    const Image input = noise({format, 203, 71}, dice);
    // Along each axis the fit's error, and for bytes half a step of the weights.
    const double allowed =
        2 * warp::kLargestFitError * input.spec().white() + (info(format).sample_bytes == 1 ? 2.5
                                                             : has_float_samples(format)    ? 0
                                                                                            : 1);
    for (int index = 0; ParamMap params : hard_warps()) {
      SCOPED_TRACE(to_string(input.spec()) + ", warp " + std::to_string(index++));
      for (const bool is_nearest : {false, true}) {
        params["interpolation"] = is_nearest ? "nearest" : "linear";
        if (has_float_samples(format) && params.contains("fill")) params["fill"] = 0.25;
        const Image output = warped(input, params);
        EXPECT_LE(largest_error(output.view(), type.reference(input.view(), type.bind(params))),
                  is_nearest ? 0 : allowed);
        EXPECT_TRUE(
            same_pixels(output.view(), apply_on_host(input.view(), {{"warp", params}}).view()));
      }
    }
  }
}

TEST_P(WarpTest, NothingShowsBehindTheHorizon) {
  // The horizon is row 50. OpenCV would show the input on both sides of it.
  const cv::Matx33d inverse(1, 0, -100, 0, -1, 20, 0, -0.02, 1);
  for (const double sign : {1, -1}) {
    const cv::Matx33d matrix = inverse.inv() * sign;
    const cv::Mat out = warped(cv::Mat(200, 200, CV_8U, cv::Scalar(255)),
                               {{"matrix", Numbers(matrix.val, matrix.val + 9)}});
    EXPECT_EQ(cv::countNonZero(out.rowRange(0, 50)), 0);
    EXPECT_GT(cv::countNonZero(out.rowRange(50, 200)), 5000);
  }
}

FOVEA_ON_EVERY_TARGET(WarpTest);

}  // namespace
}  // namespace fovea::test
