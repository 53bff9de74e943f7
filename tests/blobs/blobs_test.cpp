// `blobs` gives OpenCV's components, in its order, on every back end and SIMD target.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/table_comparison.hpp"
#include "tests/filters/filter_test.hpp"

namespace fovea::test {
namespace {

enum Column : std::uint8_t { kId, kX, kY, kArea, kLeft, kTop, kWidth, kHeight, kA, kB, kAngle };

cv::Mat blank(cv::Size size) { return cv::Mat::zeros(size, CV_8U); }

cv::Mat noise(cv::Size size, double share) {
  cv::Mat levels(size, CV_32F);
  cv::RNG(seed() + size.area()).fill(levels, cv::RNG::UNIFORM, 0, 1);
  return levels < share;
}

cv::Mat tiled(const cv::Matx22d& pattern, cv::Size size) {
  return cv::repeat(cv::Mat(pattern) != 0, size.height / 2 + 1, size.width / 2 + 1)({{}, size});
}

// One line, a pixel wide and a pixel from its last turn.
cv::Mat spiral(cv::Size size) {
  cv::Mat mask = blank(size);
  for (int in = 0; 2 * in + 2 < std::min(size.width, size.height); in += 2) {
    const int right = size.width - 1 - in;
    const int bottom = size.height - 1 - in;
    const std::vector<cv::Point> turn{
        {in - 2, in}, {right, in}, {right, bottom}, {in, bottom}, {in, in + 2}};
    cv::polylines(mask, turn, false, 255);
  }
  return mask;
}

class BlobsTest : public FilterTest {
 protected:
  Table measure(const cv::Mat& image, ParamMap params = {}) {
    params["track"] = false;
    return run(image, {{"blobs", params}}).tables.at(0);
  }

  // Returns the number of components.
  std::size_t expect_as_opencv(const cv::Mat& image) {
    cv::Mat labels;
    cv::Mat_<int> stats;
    cv::Mat_<double> centroids;
    const int count = cv::connectedComponentsWithStats(~(image == 0), labels, stats, centroids) - 1;
    const Table table = measure(image);
    EXPECT_FALSE(table.truncated());
    EXPECT_EQ(table.rows(), count) << image.size();
    for (int row = 0; row < count && !HasFailure(); ++row) {
      const int* box = stats[row + 1];
      const std::vector<double> expected{centroids(row + 1, 0),        centroids(row + 1, 1),
                                         1.0 * box[cv::CC_STAT_AREA],  1.0 * box[cv::CC_STAT_LEFT],
                                         1.0 * box[cv::CC_STAT_TOP],   1.0 * box[cv::CC_STAT_WIDTH],
                                         1.0 * box[cv::CC_STAT_HEIGHT]};
      EXPECT_EQ(std::vector(&table.row(row)[kX], &table.row(row)[kA]), expected)
          << "row " << row << " of " << image.size();
    }
    return table.rows();
  }
};

TEST_P(BlobsTest, MatchesOpenCvOnNoise) {
  for (const cv::Size size :
       {cv::Size(1, 1), {1, 300}, {700, 1}, {33, 65}, {257, 64}, {771, 199}}) {
    for (const double share : {0.02, 0.25, 0.41, 0.5, 0.9}) expect_as_opencv(noise(size, share));
  }
}

TEST_P(BlobsTest, MatchesOpenCvOnHardShapes) {
  const cv::Size size(801, 603);
  EXPECT_EQ(expect_as_opencv(blank(size)), 0);
  EXPECT_EQ(expect_as_opencv(~blank(size)), 1);
  EXPECT_EQ(expect_as_opencv(spiral(size)), 1);
  EXPECT_EQ(expect_as_opencv(tiled({1, 0, 0, 1}, size)), 1);
  EXPECT_EQ(expect_as_opencv(tiled({0, 1, 0, 1}, size)), 400);
  EXPECT_EQ(expect_as_opencv(tiled({0, 0, 1, 1}, size)), 301);
  EXPECT_EQ(expect_as_opencv(tiled({0, 0, 0, 1}, size)), 400 * 301);
  cv::Mat comb = tiled({1, 0, 1, 0}, size);
  comb.row(size.height - 1) = 255;
  EXPECT_EQ(expect_as_opencv(comb), 1);
}

TEST_P(BlobsTest, JoinsPixelsThatTouchAtTheCornersOfTiles) {
  cv::Mat mask = blank({600, 200});
  for (const cv::Point pixel : {cv::Point(255, 63), {256, 64}, {512, 127}, {511, 128}}) {
    mask.at<std::uint8_t>(pixel) = 1;
  }
  EXPECT_EQ(expect_as_opencv(mask), 2);
}

TEST_P(BlobsTest, TakesEverySampleThatIsNotZero) {
  const cv::Mat mask = noise({300, 70}, 0.2);
  const std::size_t count = expect_as_opencv(mask);
  using Floats = std::numeric_limits<float>;
  const auto expect_found = [&]<typename Sample>(Sample zero, Sample level) {
    cv::Mat_<Sample> image(mask.size());
    std::transform(mask.begin<std::uint8_t>(), mask.end<std::uint8_t>(), image.begin(),
                   [&](std::uint8_t set) { return set != 0 ? level : zero; });
    EXPECT_EQ(measure(image).rows(), count) << +level;
  };
  for (const std::uint8_t level : {1, 128}) expect_found(std::uint8_t{0}, level);
  for (const std::uint16_t level : {1, 256, 32768}) expect_found(std::uint16_t{0}, level);
  for (const float level : {-1.F, Floats::denorm_min(), Floats::infinity(), Floats::quiet_NaN()}) {
    expect_found(-0.F, level);
  }
}

TEST_P(BlobsTest, KeepsTheLargestAsTheReferenceDoes) {
  const cv::Mat mask = noise({640, 210}, 0.37);
  const ConstImageView view{{PixelFormat::gray8, mask.cols, mask.rows},
                            {reinterpret_cast<const std::byte*>(mask.data)},
                            {mask.step}};
  const StageType& type = find_stage_type("blobs");
  const auto all = static_cast<std::int64_t>(measure(mask).rows());
  for (const std::int64_t rows : {std::int64_t{1}, std::int64_t{7}, all / 2, all - 1, all}) {
    for (const std::int64_t area_min : {1, 3}) {
      const ParamMap params{{"max_blobs", rows},
                            {"area_min", area_min},
                            {"area_max", area_min == 1 ? kMaxImagePixels : 300}};
      const std::vector found{measure(mask, params)};
      const auto difference = compare_tables(type.reference(view, type.bind(params)).tables, found,
                                             Match::within_tolerance);
      EXPECT_FALSE(difference) << rows << " rows: " << difference->what;
      EXPECT_TRUE(area_min > 1 || found[0].truncated() == (rows < all));
    }
  }
}

TEST_P(BlobsTest, HasTheEllipsesOfOpenCvsMoments) {
  const cv::Mat mask = noise({200, 150}, 0.3);
  cv::Mat labels;
  const int count = cv::connectedComponents(mask, labels) - 1;
  const Table table = measure(mask);
  ASSERT_EQ(table.rows(), count);
  for (int label = 1; label <= count; ++label) {
    const cv::Moments expected = cv::moments(labels == label, true);
    const std::span<const double> row = table.row(label - 1);
    ASSERT_TRUE(row[kA] >= row[kB] && row[kAngle] >= 0 && row[kAngle] < 180);
    const cv::Point2d axis(std::cos(row[kAngle] * CV_PI / 180),
                           std::sin(row[kAngle] * CV_PI / 180));
    const double major = row[kArea] * row[kA] * row[kA] / 4;
    const double minor = row[kArea] * row[kB] * row[kB] / 4;
    ASSERT_NEAR(minor + (major - minor) * axis.x * axis.x, expected.mu20, 1e-6);
    ASSERT_NEAR(minor + (major - minor) * axis.y * axis.y, expected.mu02, 1e-6);
    ASSERT_NEAR((major - minor) * axis.x * axis.y, expected.mu11, 1e-6);
  }
}

FOVEA_ON_EVERY_TARGET(BlobsTest);

class BlobShapeTest : public BlobsTest {};

TEST_P(BlobShapeTest, DoesNotOverflowOnTheLongestSides) {
  for (const cv::Size size : {cv::Size(kMaxImageSide, 130), {130, kMaxImageSide}}) {
    const Table table = measure(~blank(size));
    ASSERT_EQ(table.rows(), 1);
    const auto semi_axis = [](double side) { return std::sqrt((side * side - 1) / 3); };
    EXPECT_EQ(table.row(0)[kArea], size.area());
    EXPECT_EQ(table.row(0)[kX], (size.width - 1) / 2.0);
    EXPECT_NEAR(table.row(0)[kA], semi_axis(kMaxImageSide), 1e-6);
    EXPECT_NEAR(table.row(0)[kB], semi_axis(130), 1e-6);
  }
}

TEST_P(BlobShapeTest, GivesTheEllipseInSourcePixels) {
  cv::Mat mask = blank({400, 300});
  cv::ellipse(mask, cv::RotatedRect({220, 140}, {160, 60}, 125), 255, cv::FILLED);
  const Table whole = measure(mask);
  ASSERT_EQ(whole.rows(), 1);
  EXPECT_NEAR(whole.row(0)[kA], 80, 1);
  EXPECT_NEAR(whole.row(0)[kB], 30, 1);
  EXPECT_NEAR(whole.row(0)[kAngle], 125, 0.5);

  const StageSpec crop{"crop", {{"x", 101.0}, {"y", 33.0}, {"width", 250.0}, {"height", 220.0}}};
  const StageSpec enlarge{"resize", {{"scale", 2.0}, {"method", "nearest"}}};
  const Table moved = run(mask, {crop, enlarge, {"blobs"}}).tables.at(0);
  ASSERT_EQ(moved.rows(), 1);
  for (const Column column : {kArea, kLeft, kTop, kWidth, kHeight}) {
    EXPECT_EQ(moved.row(0)[column], whole.row(0)[column]) << column;
  }
  for (const Column column : {kX, kY, kA, kB, kAngle}) {
    EXPECT_NEAR(moved.row(0)[column], whole.row(0)[column], 0.01) << column;
  }
}

TEST_P(BlobShapeTest, IdsFollowBlobsThatChangeTheirOrder) {
  constexpr int kFrames = 20;
  Collector collector;
  Stream stream({.name = "blobs", .stages = {{"blobs"}}}, device(), collector);
  for (int frame = 0; frame < kFrames; ++frame) {
    cv::Mat mask = blank({200, 120});
    cv::ellipse(mask, {50, 20 + 4 * frame}, {20, 8}, 30, 0, 360, 255, cv::FILLED);
    cv::ellipse(mask, {150, 100 - 4 * frame}, {20, 8}, 100, 0, 360, 255, cv::FILLED);
    submit_image(stream, {{PixelFormat::gray8, mask.cols, mask.rows},
                          {reinterpret_cast<const std::byte*>(mask.data)},
                          {mask.step}});
    stream.drain();
  }
  ASSERT_EQ(collector.results.size(), kFrames);
  for (const KeptResult& result : collector.results) {
    const Table& table = result.tables.at(0);
    ASSERT_EQ(table.rows(), 2);
    for (const int row : {0, 1}) EXPECT_EQ(table.row(row)[kId], table.row(row)[kX] < 100 ? 1 : 2);
  }
}

FOVEA_ON_EVERY_BACKEND(BlobShapeTest);

TEST(BlobsSettings, RefusesAnEmptyRangeOfAreas) {
  EXPECT_THROW(resolve_stages({{"blobs", {{"area_min", 9.0}, {"area_max", 8.0}}}}), SettingError);
}

}  // namespace
}  // namespace fovea::test
