// Stages that remember earlier frames, and readers that skip some.
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/nbody/nbody.hpp"
#include "kernels/nbody/tables.hpp"
#include "kernels/spots/tables.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

constexpr int kStateFrames = 9;

// A spot that moves within the tracker's range in one frame, and far beyond it in four.
Image moving_spot(int frame) {
  Image image({PixelFormat::gray8, 96, 32});
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 96; ++x) {
      const double squared = std::pow(x - 12 - 7 * frame, 2) + std::pow(y - 16, 2);
      image.view().row(y)[x] = static_cast<std::uint8_t>(20 + 200 * std::exp(-squared / 8));
    }
  }
  return image;
}

class SkippedFrames : public TargetTest {
 protected:
  // The reader takes `wanted` of every `period`th frame.
  std::vector<KeptResult> run(const std::vector<StageSpec>& stages, Demand::Subscribed wanted,
                              int period) {
    Collector collector;
    collector.choose_demand = [&](const FrameInfo& frame) {
      if (frame.id % period != 0) return Demand{.subscribed = wanted};
      return Demand{.tables = wanted.tables, .images = wanted.images, .subscribed = wanted};
    };
    Stream stream({.stages = stages}, device(), collector);
    for (int id = 0; id < kStateFrames; ++id) submit_image(stream, moving_spot(id).view(), id);
    stream.drain();
    EXPECT_THAT(collector.failures, testing::IsEmpty());
    return std::move(collector.results);
  }

  void expect_same_last_image(const std::vector<StageSpec>& stages) {
    const Demand::Subscribed last{.images = 1U << stages.size()};
    const std::string name = resolve_stages(stages).back().name;
    EXPECT_TRUE(same_pixels(run(stages, last, 4).back().images.at(name).view(),
                            run(stages, last, 1).back().images.at(name).view()));
  }
};

TEST_P(SkippedFrames, ATrackerSeesThemAndStatelessWorkDoesNot) {
  const auto results = run({{"gaussian"}, {"spots"}, {"stats"}}, {.tables = true}, 4);
  EXPECT_EQ(read_spots(results.back().tables[0]).at(0).id, 1);
  EXPECT_EQ(results.at(4).tables[2].rows(), 1);
  EXPECT_EQ(results.at(5).tables[2].rows(), 0);
}

TEST_P(SkippedFrames, ATrackerSeesThemWhenOnlyItsOverlayIsSubscribed) {
  expect_same_last_image({{"spots"}, {"overlay"}});
}

TEST_P(SkippedFrames, AFormulasMemorySeesThem) {
  expect_same_last_image(
      {{"gaussian"}, {"expr", {{"code", "x - previous + running_mean(x, 0.5)"}}}, {"sobel"}});
}

TEST_P(SkippedFrames, ATrackerThatLeadsToNoSubscriberRests) {
  for (const KeptResult& result : run({{"spots"}, {"gaussian"}}, {.images = 0b100}, 4)) {
    EXPECT_EQ(result.tables[0].rows(), 0);
  }
}

TEST_P(SkippedFrames, ASimulationMovesOn) {
  Collector collector;
  collector.choose_demand = [](const FrameInfo& frame) {
    return Demand{.tables = frame.id == 3, .subscribed = {.tables = true}};
  };
  Stream stream({.generator = make_nbody({}, {{.mass = 1}})}, device(), collector);
  for (int id = 0; id <= 3; ++id) {
    Frame frame = stream.acquire_tick();
    frame.info().id = id;
    stream.submit(std::move(frame));
  }
  stream.drain();
  EXPECT_EQ(read_bodies(collector.results.at(3).tables.at(0)).step, 3);
}

FOVEA_ON_EVERY_BACKEND(SkippedFrames);

}  // namespace
}  // namespace fovea::test
