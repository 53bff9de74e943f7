// The `regions` stage on shapes of every kind. The conformance suite has only the whole image.
#include "kernels/regions/regions.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "base/error.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/table_comparison.hpp"
#include "kernels/regions/object_counter.hpp"
#include "kernels/regions/region_text.hpp"
#include "tests/conformance/cases.hpp"
#include "tests/conformance/comparison.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum PixelFormat;

std::vector<KeptResult> measure(const std::shared_ptr<Device>& device,
                                const std::vector<StageSpec>& stages,
                                const std::vector<const Image*>& frames,
                                std::size_t extra_stride = 0) {
  Collector collector;
  Stream stream({.name = "regions", .stages = stages, .extra_stride = extra_stride}, device,
                collector);
  for (const Image* frame : frames) submit_image(stream, frame->view());
  stream.drain();
  EXPECT_THAT(collector.failures, IsEmpty());
  return std::move(collector.results);
}

// They overlap, cross themselves and leave the image. Quarters put many pixels on an edge.
ParamMap random_regions(const ImageSpec& spec, Random& dice) {
  const auto up_to = [&](int size) { return 0.25 * static_cast<double>(1 + dice.below(4 * size)); };
  const auto point = [&] {
    return fmt::format("{} {} ", up_to(spec.width + 8) - 4, up_to(spec.height + 8) - 4);
  };
  const auto size = [&] { return fmt::format("{} {} ", up_to(spec.width), up_to(spec.height)); };
  std::string polygon = "polygon -3 -2 ";
  for (int vertex = 0; vertex < 6; ++vertex) polygon += point();
  return {{"box", "rect " + point() + size()},
          {"oval", "ellipse " + point() + size() + std::to_string(dice.below(360))},
          {"disc", fmt::format("circle {} {} 5 grid 2 2 7 3", spec.width / 2, spec.height / 2)},
          {"knot", polygon},
          {"outside", std::string("rect -50 -50 20 20")},
          {"whole", std::string("all")}};
}

class RegionSumsTest : public TargetTest {};

TEST_P(RegionSumsTest, MatchTheReference) {
  Random dice(seed());
  for (const PixelFormat format : {gray8, gray16, float32}) {
    for (const auto& [width, height] : {std::pair{1, 1}, {67, 1}, {3, 2100}, {45, 37}, {515, 67}}) {
      const ImageSpec spec{format, width, height};
      const Params params = find_stage_type("regions").bind(random_regions(spec, dice));
      const Image noise = make_image(spec, Pattern::noise, dice.bits());
      const Image extremes = make_image(spec, Pattern::extremes, dice.bits());
      Image holes = make_image(spec, Pattern::noise, dice.bits());
      for (int y = 0; format == float32 && y < height; ++y) {
        holes.view().row<float>(y)[dice.below(width)] = y % 2 == 0 ? NAN : INFINITY;
      }
      const std::vector<const Image*> frames{&noise, &holes, &extremes};
      const auto results = measure(device(), {{"regions", params.values()}}, frames, 64);
      SCOPED_TRACE((Case{.spec = spec, .params = params.values()}.describe()));
      ASSERT_EQ(results.size(), frames.size());
      for (const Table& table : results[0].tables) {
        EXPECT_TRUE(std::isnan(table.row(0)[RegionColumn::kMotion]));
      }
      for (std::size_t frame = 1; frame < frames.size(); ++frame) {
        const auto expected =
            regions_reference(frames[frame - 1]->view(), frames[frame]->view(), params).tables;
        EXPECT_EQ(compare_rows(results[frame].tables, expected), "");
        if (format == float32) continue;
        EXPECT_FALSE(compare_tables(expected, results[frame].tables, Match::exact));
      }
    }
  }
}

TEST_P(RegionSumsTest, DoNotOverflow) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  for (const ImageSpec& spec :
       {ImageSpec{gray16, 320, 120},
        ImageSpec{.format = float32, .width = 320, .height = 120, .float_white = kLargest}}) {
    const Image black(spec);
    const Image white = make_image(spec, Pattern::white, 0);
    const auto results = measure(device(), {{"regions"}}, {&black, &white});
    for (const std::size_t column : {RegionColumn::kMean, RegionColumn::kMotion}) {
      EXPECT_NEAR(results.at(1).tables.at(0).row(0)[column] / spec.white(), 1, 1e-6);
    }
  }
}

TEST_P(RegionSumsTest, AreOpenCvsWithAMask) {
  const ImageSpec spec{gray8, 200, 90};
  Image last = make_image(spec, Pattern::noise, 1);
  Image now = make_image(spec, Pattern::noise, 2);
  const auto matrix = [&](Image& image) {
    return cv::Mat(spec.height, spec.width, CV_8U, image.view().data[0], image.view().stride[0]);
  };
  // No pixel lies on its edges, which OpenCV would include.
  const std::vector<cv::Point2f> arrow{{-9.5, 10.25}, {151.5, 40.25}, {30.5, 99.25}, {61.5, 45.25}};
  std::vector<cv::Mat> masks{cv::Mat::zeros(spec.height, spec.width, CV_8U),
                             cv::Mat::zeros(spec.height, spec.width, CV_8U)};
  masks[0].forEach<uchar>([&](uchar& pixel, const int* at) {
    pixel = cv::pointPolygonTest(arrow, cv::Point(at[1], at[0]), false) > 0 ? 1 : 0;
  });
  masks[1](cv::Rect(17, 5, 170, 31)) = 1;
  const ParamMap regions{
      {"arrow",
       std::string("polygon([-9.5, 10.25], [151.5, 40.25], [30.5, 99.25], [61.5, 45.25])")},
      {"box", std::string("rect(17, 5, 170, 31)")}};
  const auto results = measure(device(), {{"regions", regions}}, {&last, &now});
  cv::Mat difference;
  cv::absdiff(matrix(now), matrix(last), difference);
  for (std::size_t region = 0; region < masks.size(); ++region) {
    const auto row = results.at(1).tables.at(region).row(0);
    EXPECT_DOUBLE_EQ(row[RegionColumn::kMean], cv::mean(matrix(now), masks[region])[0]);
    EXPECT_DOUBLE_EQ(row[RegionColumn::kMotion], cv::mean(difference, masks[region])[0]);
  }
}

FOVEA_ON_EVERY_TARGET(RegionSumsTest);

class RegionCounts : public TargetTest {};

TEST_P(RegionCounts, AreOfTheirOwnFrameAndInTheInputsPixels) {
  std::vector<Image> images;
  for (int frame = 0; frame < 6; ++frame) {
    const ImageView view = images.emplace_back(ImageSpec{gray8, 120, 60}).view();
    for (int blob = 0; blob < frame; ++blob) view.row(15 + 4 * blob)[30] = 255;
    view.row(20)[100] = 255;
  }
  std::vector<const Image*> frames;
  for (const Image& image : images) frames.push_back(&image);
  const ParamMap halves{{"left", std::string("rect(0, 0, 11, 50)")},
                        {"right", std::string("rect(11, 0, 89, 50)")}};
  const auto results = measure(
      device(), {{"blobs"}, {"crop", {{"x", 20.0}, {"y", 10.0}}}, {"regions", halves}}, frames);
  ASSERT_EQ(results.size(), frames.size());
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const auto tables = tables_of(results[frame].tables, "regions");
    EXPECT_EQ(tables[0].row(0)[RegionColumn::kCount], frame);
    EXPECT_EQ(tables[1].row(0)[RegionColumn::kCount], 1);
    EXPECT_THAT(tables[0].list(RegionColumn::kVertices),
                ElementsAre(19.5, 9.5, 30.5, 9.5, 30.5, 59.5, 19.5, 59.5));
  }
}

FOVEA_ON_EVERY_BACKEND(RegionCounts);

class LargeRegions : public TargetTest {};

// Overlapping regions that remember 32 MiB, of which a GPU reads every other frame's backwards.
TEST_P(LargeRegions, HaveTheSumsOfOne) {
  const ImageSpec spec{float32, 512, 256};
  const Image first = make_image(spec, Pattern::noise, 1);
  const Image second = make_image(spec, Pattern::noise, 2);
  const ParamMap copies{{"copy", std::string("rect(0, 0, 512, 256) grid(8, 8, 0)")}};
  const auto results =
      measure(device(), {{"regions"}, {"regions", copies}}, {&first, &second, &first});
  ASSERT_EQ(results.size(), 3);
  for (const KeptResult& result : std::span(results).subspan(1)) {
    for (const Table& table : result.tables) {
      for (const std::size_t column : {RegionColumn::kMean, RegionColumn::kMotion}) {
        EXPECT_EQ(table.row(0)[column], result.tables[0].row(0)[column]);
      }
    }
  }
}

FOVEA_ON_EVERY_BACKEND(LargeRegions);

TEST(ObjectCounter, PutsAnObjectInExactlyOneOfAGridsRegionsThroughALens) {
  const Matrix3 camera{300, 0, 160, 0, 300, 120, 0, 0, 1};
  const Transform lens{
      .lens = Lens{.coefficients = {-0.3}, .before = adjugate(camera), .after = camera}};
  const Params params = find_stage_type("regions").bind(
      {{"tile", std::string("rect(0, 0, 20, 20) grid(16, 12, 20)")}});
  const ImageSpec spec{gray8, 320, 240};
  std::vector<PlacedRegion> regions;
  for (const Region& region : parse_regions(params.values())) regions.emplace_back(region, spec);
  for (const Transform& to_source : {Transform{}, lens}) {
    // Without a lens the first is on the corner that four tiles share.
    const double inset = to_source.lens ? 0.01 : 0;
    auto tables =
        make_tables(share({{.shape = Shape::points, .many = true, .columns = {{"x"}, {"y"}}}}));
    for (const PlacedRegion& region : regions) {
      for (const double offset : {inset, 19.99}) {
        const Point at = to_source({region.top_left().x + offset, region.top_left().y + offset});
        tables[0].add_row(at.x, at.y);
      }
    }
    tables[0].add_row(Table::kMissing, 5);
    tables[0].add_row(-900, -900);
    ObjectCounter counter({spec, "regions", to_source}, params, regions);
    const std::span<const int> counts = counter.count(tables);
    EXPECT_EQ(std::vector(counts.begin(), counts.end()), std::vector(regions.size(), 2));
  }
}

TEST(RegionText, NamesAGridLikeAPlate) {
  const auto regions = parse_regions({{"well", std::string("Circle 10,20,4 GRID 48 32 9 8")}});
  ASSERT_EQ(regions.size(), 1536);
  EXPECT_EQ(regions[49].name, "well_B2");
  EXPECT_EQ(regions.back().name, "well_AF48");
  EXPECT_EQ(regions.back().ellipse.value().centre.x, 10 + 47 * 9);
  EXPECT_EQ(regions.back().ellipse.value().centre.y, 20 + 31 * 8);
}

TEST(RegionText, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "give it a shape"},
      {"cirlce(1, 2, 3)", "did you mean 'circle'"},
      {"1, 2, 3, 4", "name the shape before its numbers"},
      {"rect(1, 2, 3)", "rect takes 4 numbers (left, top, width, height), but has 3"},
      {"rect(1, 2, 3O, 4)", "'3O' is not a number"},
      {"rect(1, 2, -3, 4)", "the width must be at least"},
      {"circle(1, nan, 3)", "nan is not a number from"},
      {"polygon(0,0, 5,0, 5,5, 1)", "but has 7 numbers"},
      {"polygon(0,0, 1,1, 5,5)", "lie on one line"},
      {"all circle(1, 2, 3)", "give 'circle' a name of its own"},
      {"grid(2, 2, 5)", "a grid follows the shape"},
      {"circle(1, 2, 3) grid(2.5, 2, 5)", "whole numbers"},
      {"circle(1, 2, 3) grid(60000, 60000, 5)", "at most 2048 regions"}};
  for (const auto& [text, message] : mistakes) {
    try {
      resolve_stages({{"regions", {{"arm", text}}}});
      ADD_FAILURE() << "it takes " << text;
    } catch (const SettingError& error) {
      EXPECT_EQ(error.key, "arm");
      EXPECT_THAT(error.what(), HasSubstr(message));
    }
  }
}

}  // namespace
}  // namespace fovea::test
