// Looks and reflections, from starts as rough as the refiner's.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numbers>
#include <optional>
#include <vector>

#include "daemon/sources/synthetic/scene.hpp"
#include "kernels/core/random.hpp"
#include "kernels/pupil/frame_view.hpp"
#include "kernels/pupil/reflections.hpp"
#include "pipeline/device.hpp"
#include "tests/support/targets.hpp"

namespace fovea::pupil {
namespace {

constexpr ImageSpec kDrawnSpec{PixelFormat::gray8, 192, 160};
constexpr int kSectorCount = RAYS / SECTOR_RAYS;

// An upright pupil in its iris, under a lid and with reflections.
struct DrawnEye {
  double x = 95.3;
  double y = 80.6;
  double radius = 35;
  double stretch = 1;  // The width over the height.
  double iris_share = 0.5;
  std::array<double, 3> levels{20, 90, 180};  // Of the pupil, the iris and the rest.
  double noise = 3;
  std::optional<double> lid_curve;  // With it, a lid covers two fifths of the pupil.
  std::vector<Point> reflections;

  double half_width() const { return radius * std::sqrt(stretch); }
  double half_height() const { return radius / std::sqrt(stretch); }
  Point on_rim(double angle) const {
    return {x + half_width() * std::cos(angle), y + half_height() * std::sin(angle)};
  }
  double depth_under_lid(Point p) const {
    if (!lid_curve) return -radius;
    const double across = (p.x - x) / half_width();
    return y + half_height() * (*lid_curve * (across * across - 1.0 / 3) - 0.158) - p.y;
  }
  int hidden() const {
    int sectors = 0;
    for (int k = 0; k < kSectorCount; ++k) {
      if (depth_under_lid(on_rim(2 * std::numbers::pi * k / kSectorCount)) > 0) sectors |= 1 << k;
    }
    return sectors;
  }

  Image paint() const {
    const auto cover = [](double depth) { return std::clamp(0.5 + depth / 2, 0.0, 1.0); };
    Random random(1);
    Image image(kDrawnSpec);
    for (int row = 0; row < kDrawnSpec.height; ++row) {
      for (int column = 0; column < kDrawnSpec.width; ++column) {
        const Point p{1.0 * column, 1.0 * row};
        const double out = radius * std::hypot((p.x - x) / half_width(), (p.y - y) / half_height());
        double level = std::lerp(levels[2], levels[1], cover(radius / iris_share - out));
        level = std::lerp(level, levels[0], cover(radius - out));
        for (const Point& spot : reflections) {
          level = std::lerp(level, 255, cover(3.5 - std::hypot(p.x - spot.x, p.y - spot.y)));
        }
        level = std::lerp(level, 160, cover(depth_under_lid(p))) + noise * random.normal();
        image.view().row(row)[column] = std::lround(std::clamp(level, 0.0, 255.0));
      }
    }
    return image;
  }

  // Off by 6% in place, 4% in shape, and as told in size.
  Ellipse start(double scale = 1) const {
    return Outline{static_cast<float>(x + 0.04 * radius),
                   static_cast<float>(y - 0.04 * radius),
                   static_cast<float>(1.02 * scale * half_width()),
                   static_cast<float>(0.98 * scale * half_height()),
                   1,
                   0};
  }
};

Ellipse fit_closely_and_finely(const Image& image, const Ellipse& start, int hidden = 0) {
  CpuView view(image.view());
  return view.look(view.look(start, {REACH_CLOSE, 0, hidden}).outline, {REACH_FINE, 0, hidden})
      .outline;
}

Sighting look_closely(const Image& image, const Ellipse& start, int hidden = 0) {
  return CpuView(image.view()).look(start, {REACH_CLOSE, 0, hidden});
}

std::vector<Spot> reflections_in(FrameView& view, const Ellipse& ellipse,
                                 const Evidence& evidence) {
  std::vector<Spot> found;
  find_reflections(view, ellipse, evidence, false,
                   {kDrawnSpec, {0, 0, kDrawnSpec.width, kDrawnSpec.height}}, found);
  return found;
}

TEST(Looks, CentreTheSyntheticEyeToATwentiethOfAPixel) {
  constexpr int kFrames = 12;
  const auto scene = make_eye_scene({.blink_interval_s = 0});
  Image image(scene->spec());
  double squares = 0;
  for (std::uint64_t frame = 0; frame < kFrames; ++frame) {
    const Pupil truth = scene->paint(25 * frame, image.view()).pupil.value_or(Pupil{});
    const DrawnEye rough{.x = truth.x, .y = truth.y, .radius = truth.a};
    const Ellipse found = fit_closely_and_finely(image, rough.start(frame % 2 == 0 ? 0.92 : 1.08));
    squares += std::pow(std::hypot(found.x - truth.x, found.y - truth.y), 2);
  }
  EXPECT_LT(std::sqrt(squares / kFrames), 0.048);
}

TEST(Looks, MeasureAPupilUnderALidThoughTheMaskIsOffByASector) {
  for (const double stretch : {1.0, 1.4}) {
    for (const double curve : {0.0, 0.15}) {
      const DrawnEye eye{.stretch = stretch, .lid_curve = curve};
      const Image image = eye.paint();
      const auto exact = static_cast<std::uint16_t>(eye.hidden());
      const int later = std::rotl(exact, 1);
      const int earlier = std::rotr(exact, 1);
      for (const int hidden : {int{exact}, later, later & earlier, later | earlier}) {
        SCOPED_TRACE(testing::Message() << stretch << " " << curve << " " << hidden);
        EXPECT_NEAR(fit_closely_and_finely(image, eye.start(1.08), hidden).radius(), eye.radius,
                    0.03 * eye.radius);
      }
      const Evidence evidence = look_closely(image, eye.start(), exact).evidence;
      EXPECT_GT(evidence.support, 0.8);
      EXPECT_NEAR(evidence.level, eye.levels[0], 3);
    }
  }
}

TEST(Looks, KeepTheGivenShapeWhereLittleIsInSight) {
  const DrawnEye eye{.stretch = 1.4};
  const Image image = eye.paint();
  const Ellipse found = look_closely(image, eye.start(), 0xffc7).outline;
  EXPECT_NEAR(found.a / found.b, eye.stretch, 0.1);
  EXPECT_EQ(look_closely(image, eye.start(), 0xffff).found, 0);
}

TEST(Looks, StayOnAWidePupilAndOffItsIris) {
  for (const double share : {0.8, 0.9}) {
    DrawnEye eye{.radius = 48, .iris_share = share, .levels = {20, 60, 170}};
    for (int k = 0; k < 5 && share < 0.85; ++k) eye.reflections.push_back(eye.on_rim(1.2 * k));
    const Image image = eye.paint();
    for (const double scale : {0.92, 1.0, 1.08}) {
      EXPECT_NEAR(fit_closely_and_finely(image, eye.start(scale)).radius(), eye.radius, 0.5)
          << share << " " << scale;
    }
  }
}

TEST(Looks, TellAFaintEdgeFromNoise) {
  for (const double radius : {15.0, 50.0}) {
    DrawnEye eye{.radius = radius, .levels = {40, 45, 45}};
    const Sighting faint = look_closely(eye.paint(), eye.start(1.08));
    EXPECT_NEAR(Ellipse(faint.outline).radius(), radius, 0.04 * radius);
    EXPECT_GT(faint.evidence.support, 0.7);
    eye.levels = {45, 45, 45};
    const Image blank = eye.paint();
    const Sighting none = look_closely(blank, eye.start());
    EXPECT_LT(none.evidence.support, 0.2);
    CpuView view(blank.view());
    EXPECT_TRUE(reflections_in(view, eye.start(), none.evidence).empty());
  }
}

TEST(Looks, CatchUpWithASaccade) {
  const DrawnEye eye{.radius = 25, .iris_share = 0.35};
  Ellipse start = eye.start();
  start.x += 12;
  const Image image = eye.paint();
  const Sighting wide = CpuView(image.view()).look(start, {REACH_WIDE, 0, 0});
  EXPECT_NEAR(fit_closely_and_finely(image, wide.outline).x, eye.x, 0.1);
}

TEST(Looks, FindReflectionsOnTheRimAndFarFromANarrowPupilWithOrWithoutEvidence) {
  DrawnEye on_rim;
  on_rim.reflections = {on_rim.on_rim(0.7)};
  const DrawnEye narrow{.radius = 9, .iris_share = 0.15, .reflections = {{131.2, 84.7}}};
  for (const DrawnEye& eye : {on_rim, narrow}) {
    const Image image = eye.paint();
    CpuView view(image.view());
    const Sighting seen = look_closely(image, eye.start());
    for (const Evidence& evidence : {seen.evidence, Evidence{}}) {
      const std::vector<Spot> found = reflections_in(view, seen.outline, evidence);
      ASSERT_EQ(found.size(), 1);
      const Point truth = eye.reflections[0];
      EXPECT_LT(std::hypot(found[0].x - truth.x, found[0].y - truth.y), 0.1);
    }
  }
}

// Hands a test the view of a frame that only the device has.
struct ViewOperation final : Operation {
  std::optional<ImageSpec> output() const override { return std::nullopt; }
  void run_cpu(const CpuRun& run) override {
    CpuView view(run.input);
    use(view);
  }
  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    gpu.add_to(recipe, target);
    return recipe;
  }
  void run_gpu(GpuRun& run) override {
    gpu.begin_frame(run);
    use(gpu);
  }

  GpuView gpu{kDrawnSpec};
  std::function<void(FrameView&)> use;
};

std::vector<double> figures_from(FrameView& view, const DrawnEye& eye) {
  std::vector<double> figures;
  const int bright = eye.levels[0] > eye.levels[1] ? 1 : 0;
  for (const int hidden : {eye.hidden(), 0xffff}) {
    Ellipse around = eye.start(1.05);
    for (const int reach : {REACH_WIDE, REACH_CLOSE, REACH_FINE}) {
      const Sighting seen = view.look(around, {reach, bright, hidden});
      const auto words = std::bit_cast<std::array<std::uint32_t, sizeof(Sighting) / 4>>(seen);
      figures.insert(figures.end(), words.begin(), words.end());
      around = seen.outline;
    }
  }
  for (const Spot& spot : reflections_in(view, eye.start(), {})) {
    figures.insert(figures.end(), {spot.x, spot.y, spot.radius, spot.score});
  }
  return figures;
}

class LooksOnTargets : public test::TargetTest {};

TEST_P(LooksOnTargets, GiveTheSameBitsAsTheHost) {
  const ImageLayout layout = ImageLayout::padded(kDrawnSpec);
  const auto operation = std::make_shared<ViewOperation>();
  const auto routine = device()->make_routine(operation, layout, {});
  routine->prepare(1);
  const auto queue = device()->make_queue();
  const Buffer input = device()->allocate(layout.bytes, Place::device);
  for (const DrawnEye& eye :
       {DrawnEye{.reflections = {{128, 90}, {80, 70}}}, DrawnEye{.stretch = 1.3, .lid_curve = 0.1},
        DrawnEye{.radius = 50, .levels = {40, 44, 44}},
        DrawnEye{.x = 175, .levels = {150, 60, 90}, .reflections = {{170, 75}}},
        DrawnEye{.radius = 9, .iris_share = 0.15, .reflections = {{131, 85}}}}) {
    const Image image = eye.paint();
    std::vector<double> figures;
    operation->use = [&](FrameView& view) { figures = figures_from(view, eye); };
    queue->upload(image.view().data[0], input);
    routine->start({.queue = *queue, .input = &input});
    queue->finish();
    CpuView host(image.view());
    EXPECT_EQ(figures, figures_from(host, eye));
  }
}

FOVEA_ON_EVERY_TARGET(LooksOnTargets);

TEST(Looks, CompileAsCuda) {
  test::expect_nvrtc_compiles(ViewOperation().gpu_recipe({ImageLayout::padded(kDrawnSpec)}));
}

}  // namespace
}  // namespace fovea::pupil
