// What `overlay` draws, and how a plan brings it the tables. The conformance suite checks the
// picture under the marks.
#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <limits>
#include <numbers>

#include "kernels/core/random.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/overlay/glyphs.hpp"
#include "kernels/pupil/tables.hpp"
#include "kernels/radial_symmetry/tables.hpp"
#include "pipeline/plan.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Gt;

constexpr ImageSpec kGray{PixelFormat::gray8, 150, 110};
constexpr double kPupilGreen = 0xf0;
constexpr double kLineWidth = 2;

StageSpec overlay_of(std::string input = {}) {
  return {.type = "overlay", .params = {{"line_width", kLineWidth}}, .input = std::move(input)};
}

// What one frame has to draw.
struct Shapes {
  std::optional<Extrema> extrema;
  std::optional<Pupil> pupil;
  std::vector<Spot> reflections;
  std::vector<Spot> spots;
  std::optional<std::array<double, 4>> box;
  std::string label;  // The box's.
};

// Finds what it is told to, when a real stage would: on a GPU, not before it is collected.
class Finder final : public Operation {
 public:
  static TableSpecs declare() {
    const TableSpec boxes{
        .shape = Shape::boxes,
        .color = 0xffffff,
        .columns = {{"x"},
                    {"y"},
                    {"width"},
                    {"height"},
                    {.name = "label", .type = ColumnType::text, .role = ColumnRole::label}}};
    return share({pupil_table(), reflections_table(), spots_table(), boxes, extrema_tables()[0],
                  extrema_tables()[1]});
  }

  std::optional<ImageSpec> output() const override { return std::nullopt; }
  void run_cpu(const CpuRun& run) override { report(run.tables); }
  GpuRecipe gpu_recipe(const GpuTarget& /*target*/) override { return {}; }
  void run_gpu(GpuRun& /*run*/) override {}
  void collect_gpu(const GpuRun& run) override { report(run.tables()); }

  std::deque<Shapes> coming;

 private:
  void report(std::span<Table> tables) {
    ASSERT_FALSE(coming.empty()) << "asked once too often";
    EXPECT_EQ(tables[0].rows(), 0) << "left over from another frame";
    const Shapes& shapes = coming.front();
    add_eye(tables, {shapes.pupil, shapes.reflections});
    for (const Spot& spot : shapes.spots) add_spot(tables[2], spot);
    if (const auto& box = shapes.box) {
      tables[3].add_row((*box)[0], (*box)[1], (*box)[2], (*box)[3], shapes.label);
    }
    if (shapes.extrema) add_extrema(tables.subspan(4), *shapes.extrema);
    coming.pop_front();
  }
};

// A plan of two lanes, in which a Finder goes before the stages.
class Rig {
 public:
  Rig(Device& device, const Image& source, std::vector<StageSpec> stages)
      : plan_(graph_of(source.spec(), std::move(stages)), device, {.lanes = 2}, nullptr),
        slot_(device.allocate(ImageLayout::padded(source.spec()).bytes, Place::pinned_host)) {
    copy_pixels(source.view(), ImageLayout::padded(source.spec()).view(slot_.host));
    for (int lane = 0; lane < 2; ++lane) lanes_[lane] = {lane, device.make_queue(), &slot_};
  }

  void start(int lane, Shapes shapes, bool wants_image = true) {
    finder_->coming.push_back(std::move(shapes));
    lanes_[lane].demand = {.tables = !wants_image};
    lanes_[lane].demand.images[last_output()] = wants_image;
    plan_.start(lanes_[lane]);
  }

  const LaneWork& finish(int lane) {
    plan_.finish(lanes_[lane]);
    return lanes_[lane];
  }

  Image draw(Shapes shapes) {
    start(0, std::move(shapes));
    return Image::copy_of(finish(0).images[last_output()]);
  }

 private:
  Graph graph_of(const ImageSpec& source, std::vector<StageSpec> stages) const {
    Graph graph = build_graph(source, resolve_stages(std::move(stages)));
    graph.tables = Finder::declare();
    for (GraphStep& step : graph.steps) step.first_table = graph.tables.size();
    graph.steps.insert(graph.steps.begin(), {{"finder"}, finder_, kSourceImage});
    graph.steps[0].table_count = graph.tables.size();
    return graph;
  }
  std::size_t last_output() const { return plan_.graph().outputs.size() - 1; }

  std::shared_ptr<Finder> finder_ = std::make_shared<Finder>();
  Plan plan_;
  Buffer slot_;
  std::array<LaneWork, 2> lanes_;
};

std::array<int, 3> color_at(const Image& image, int x, int y) {
  const std::uint8_t* pixel = image.view().row(y) + 3 * x;
  return {pixel[0], pixel[1], pixel[2]};
}

// The outline as many points, each taken through `to_image`.
std::vector<Point> trace(const Pupil& pupil, const Transform& to_image) {
  constexpr int kPoints = 500;
  const double tilt = pupil.angle_deg * std::numbers::pi / 180;
  std::vector<Point> points;
  for (int i = 0; i < kPoints; ++i) {
    const double along = pupil.a * std::cos(2 * std::numbers::pi * i / kPoints);
    const double across = pupil.b * std::sin(2 * std::numbers::pi * i / kPoints);
    points.push_back(to_image({pupil.x + along * std::cos(tilt) - across * std::sin(tilt),
                               pupil.y + along * std::sin(tilt) + across * std::cos(tilt)}));
  }
  return points;
}

// On black, the green of each pixel says how much of it the line covers.
void expect_pupil_drawn(const Image& image, const Pupil& pupil, const Transform& to_image) {
  constexpr double kCrossRadius = 7;
  const std::vector<Point> outline = trace(pupil, to_image);
  const Point centre = to_image({pupil.x, pupil.y});
  double worst = 0;
  for (int y = 0; y < image.spec().height; ++y) {
    for (int x = 0; x < image.spec().width; ++x) {
      if (std::hypot(x - centre.x, y - centre.y) < kCrossRadius) continue;
      double squared = std::numeric_limits<double>::max();
      for (const Point& p : outline) {
        const double to_point = (x - p.x) * (x - p.x) + (y - p.y) * (y - p.y);
        if (to_point < squared) squared = to_point;
      }
      const double covered = std::clamp(kLineWidth / 2 + 0.5 - std::sqrt(squared), 0.0, 1.0);
      worst = std::max(worst, std::abs(color_at(image, x, y)[1] / kPupilGreen - covered));
    }
  }
  EXPECT_LT(worst, 0.1);
  EXPECT_EQ(color_at(image, std::lround(centre.x), std::lround(centre.y))[1], kPupilGreen);
}

class Overlay : public TargetTest {};

TEST_P(Overlay, DrawsThePupilWhereItIsEvenOverTheEdge) {
  Rig rig(*device(), Image(kGray), {overlay_of()});
  for (const Pupil& pupil : {Pupil{70.3, 51.8, 40, 25, 30}, Pupil{140, 8, 30, 22, 115}}) {
    expect_pupil_drawn(rig.draw({.pupil = pupil}), pupil, {});
  }
}

TEST_P(Overlay, FollowsCropAndResize) {
  Rig rig(*device(), Image(kGray),
          {{"crop", {{"x", 30.0}, {"y", 10.0}}},
           {"resize", {{"width", 60.0}, {"height", 75.0}}},
           overlay_of()});
  const Pupil pupil{85, 60, 40, 30, 60};
  const Transform to_image =
      Transform::from_resized(120, 100, 60, 75) * Transform::scale_and_shift(1, 1, -30, -10);
  expect_pupil_drawn(rig.draw({.pupil = pupil}), pupil, to_image);
}

TEST_P(Overlay, EachKindAndIdHasItsColour) {
  const Image image =
      Rig(*device(), Image(kGray), {overlay_of()})
          .draw({.extrema = Extrema{{20, 80, -1}, {60, 80, 0}},
                 .reflections = {{100, 20, 5}},
                 .spots = {{20, 20, 5, 1, 1}, {40, 20, 5, 1, 2}, {60, 20, 5, 1, 1}}});
  EXPECT_THAT(color_at(image, 25, 20), ElementsAre(51, 255, 111));
  EXPECT_THAT(color_at(image, 45, 20), ElementsAre(170, 51, 255));
  EXPECT_EQ(color_at(image, 65, 20), color_at(image, 25, 20));
  EXPECT_THAT(color_at(image, 20, 20), ElementsAre(0, 0, 0));
  EXPECT_THAT(color_at(image, 100, 25), ElementsAre(0xff, 0x50, 0xc8));
  EXPECT_THAT(color_at(image, 20, 88), ElementsAre(0x5f, 0xd4, 0xee));
  EXPECT_THAT(color_at(image, 60, 80), ElementsAre(0, 0, 0));
}

TEST_P(Overlay, ABoxHasFourEvenSidesAndNothingElse) {
  const Image image =
      Rig(*device(), Image(kGray), {overlay_of()}).draw({.box = {{60, 50, 80, 20}}});
  for (int y = 0; y < kGray.height; ++y) {
    for (int x = 0; x < kGray.width; ++x) {
      const int beyond_x = std::abs(x - 60) - 40;
      const int beyond_y = std::abs(y - 50) - 10;
      if (std::abs(beyond_x) <= 1 && std::abs(beyond_y) <= 1) continue;  // A corner.
      const int apart = std::abs(std::max(beyond_x, beyond_y));
      ASSERT_EQ(color_at(image, x, y)[0], apart == 0   ? 255
                                          : apart == 1 ? 128
                                                       : 0)
          << x << ", " << y;
    }
  }
}

TEST_P(Overlay, ABoxHasItsLabelAboveItOrElseWithin) {
  Rig rig(*device(), Image(kGray), {overlay_of()});
  const auto white_pixels = [&](double centre_y, int top, int bottom) {
    const Image image = rig.draw({.box = {{60, centre_y, 80, 40}}, .label = "dog"});
    int count = 0;
    for (int y = top; y < bottom; ++y) {
      for (int x = 23; x < 60; ++x) count += color_at(image, x, y)[0] == 255 ? 1 : 0;
    }
    return count;
  };
  EXPECT_GT(white_pixels(50, 0, 28), 20);
  EXPECT_EQ(white_pixels(50, 33, 67), 0);
  EXPECT_GT(white_pixels(20, 3, 37), 20);
}

TEST(Glyphs, LabelsMayHoldSpacesHyphensAndDots) {
  EXPECT_EQ(glyph_of(' '), Glyph{});
  EXPECT_EQ(glyph_of('-'), (Glyph{0, 0x08, 0x08, 0x08, 0}));
  EXPECT_EQ(glyph_of('.'), (Glyph{0, 0, 0x40, 0, 0}));
}

TEST_P(Overlay, ABoxTurnsWithItsImage) {
  const StageSpec turn{.type = "warp", .params = {{"rotate", 45.0}}};
  const Image image =
      Rig(*device(), Image(kGray), {turn, overlay_of()}).draw({.box = {{74.5, 54.5, 40, 40}}});
  const int x = image.spec().width / 2;
  const int y = image.spec().height / 2;
  EXPECT_GT(color_at(image, x + 14, y - 14)[0], 128) << "the middle of a side";
  EXPECT_EQ(color_at(image, x + 28, y - 14)[0], 0) << "on the upright box round it";
}

TEST_P(Overlay, ThousandsOfOverlappingSpotsGiveTheBytesOfTheCpu) {
  Random dice(seed());
  Shapes shapes;
  for (std::uint64_t id = 1; id <= 7000; ++id) {
    shapes.spots.push_back(
        {170 * dice.uniform() - 10, 130 * dice.uniform() - 10, 4 * dice.uniform(), 1, id});
  }
  shapes.spots.push_back({70, 50, 6, 1, 1});
  const Image image = Rig(*device(), Image(kGray), {overlay_of()}).draw(shapes);
  EXPECT_THAT(color_at(image, 76, 50), ElementsAre(51, 255, 111)) << "the last lies on top";

  DeviceSet devices;
  const auto cpu = devices.open(BackendChoice::parse("cpu"));
  EXPECT_TRUE(
      same_pixels(image.view(), Rig(*cpu, Image(kGray), {overlay_of()}).draw(shapes).view()));
}

// The CPU skips pixels that are far from the line, and a GPU tries them all.
TEST_P(Overlay, LargeAndThinEllipsesGiveTheBytesOfTheCpu) {
  Random dice(seed());
  DeviceSet devices;
  const auto cpu = devices.open(BackendChoice::parse("cpu"));
  Rig expected(*cpu, Image(kGray), {overlay_of()});
  Rig rig(*device(), Image(kGray), {overlay_of()});
  for (int i = 0; i < 40; ++i) {
    const double a = 10 + 90 * dice.uniform();
    const Shapes shapes{.pupil = Pupil{150 * dice.uniform(), 110 * dice.uniform(), a,
                                       a * dice.uniform(), 180 * dice.uniform()}};
    EXPECT_TRUE(same_pixels(rig.draw(shapes).view(), expected.draw(shapes).view())) << i;
  }
}

TEST_P(Overlay, LeavesNoTraceOfEarlierFramesOrOfWhatIsOutOfView) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const Image black({PixelFormat::rgb8, kGray.width, kGray.height});
  Rig rig(*device(), Image(kGray), {overlay_of()});
  EXPECT_FALSE(same_pixels(rig.draw({.pupil = Pupil{70, 50, 20, 20}}).view(), black.view()));
  EXPECT_TRUE(same_pixels(rig.draw({}).view(), black.view()));
  const Shapes unseen{.spots = {{-50, 20, 5}, {1e30, 20, 5}, {kNan, 20, 5}, {20, 20, kNan}}};
  EXPECT_TRUE(same_pixels(rig.draw(unseen).view(), black.view()));
}

TEST_P(Overlay, ShowsASliverOfTheRangeDespiteAHotPixel) {
  Image source({PixelFormat::gray16, 101, 40});
  for (int y = 0; y < 40; ++y) {
    for (int x = 0; x <= 100; ++x) source.view().row<std::uint16_t>(y)[x] = 500 + x;
  }
  source.view().row<std::uint16_t>(3)[3] = 65535;
  const Image image = Rig(*device(), source, {overlay_of()}).draw({});
  EXPECT_THAT(color_at(image, 0, 9), ElementsAre(0, 0, 0));
  EXPECT_THAT(color_at(image, 40, 9), ElementsAre(102, 102, 102));
  EXPECT_THAT(color_at(image, 100, 9), ElementsAre(255, 255, 255));
}

TEST_P(Overlay, TablesAreCollectedInFrameOrderWhenOnlySomeFramesAreDrawn) {
  Rig rig(*device(), Image(kGray), {overlay_of()});
  rig.start(0, {.pupil = Pupil{.x = 1}}, false);
  rig.start(1, {.pupil = Pupil{.x = 2}}, true);
  EXPECT_EQ(read_eye(rig.finish(0).tables).pupil.value().x, 1);
  EXPECT_EQ(read_eye(rig.finish(1).tables).pupil.value().x, 2);
}

TEST_P(Overlay, EachDrawsOnlyWhatCameBeforeIt) {
  Image source(kGray);
  for (int y = 45; y <= 55; ++y) std::fill_n(source.view().row(y) + 65, 11, 100);
  Collector collector;
  Stream stream({.name = "overlays",
                 .stages = {overlay_of(),
                            {.type = "radial_symmetry",
                             .params = {{"radii", std::vector{5.0}}, {"polarity", "bright"}},
                             .input = "source"},
                            overlay_of("source"),
                            overlay_of("source")}},
                device(), collector);
  submit_image(stream, source.view());
  stream.drain();
  const KeptResult& result = collector.results.at(0);
  ASSERT_EQ(result.tables.size(), 2U);
  const Extremum peak = read_extrema(result.tables).maximum;
  EXPECT_THAT(peak.value, Gt(0));
  const auto at_peak = [&](const char* stage) {
    return color_at(result.images.at(stage), std::lround(peak.x), std::lround(peak.y));
  };
  EXPECT_THAT(at_peak("overlay"), ElementsAre(100, 100, 100));
  EXPECT_THAT(at_peak("overlay_2"), ElementsAre(0xff, 0xc2, 0x61));
  EXPECT_EQ(at_peak("overlay_3"), at_peak("overlay_2"));
}

TEST_P(Overlay, MarksStayInTheirCoordinateSpace) {
  Image source(kGray);
  for (int y = 45; y <= 55; ++y) std::fill_n(source.view().row(y) + 65, 11, 100);
  const auto search = [](std::string input) {
    return StageSpec{"radial_symmetry", {{"radii", std::vector{5.0}}}, {}, std::move(input)};
  };
  Collector collector;
  Stream stream({.stages = {{"spectrum"},
                            {"gaussian"},
                            overlay_of("gaussian"),
                            overlay_of("source"),
                            search("source"),
                            overlay_of("gaussian"),
                            overlay_of("source"),
                            search("spectrum"),
                            overlay_of("gaussian"),
                            overlay_of("source")}},
                device(), collector);
  submit_image(stream, source.view());
  stream.drain();
  const auto same = [&](const char* one, const char* other) {
    const auto& images = collector.results.at(0).images;
    return same_pixels(images.at(one).view(), images.at(other).view());
  };
  EXPECT_TRUE(same("overlay", "overlay_3")) << "the source's marks are on the spectrum";
  EXPECT_FALSE(same("overlay_2", "overlay_4"));
  EXPECT_FALSE(same("overlay_3", "overlay_5"));
  EXPECT_TRUE(same("overlay_4", "overlay_6")) << "the spectrum's marks are on the source";
}

FOVEA_ON_EVERY_BACKEND(Overlay);

}  // namespace
}  // namespace fovea::test
