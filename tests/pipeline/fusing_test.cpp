#include "pipeline/fusing.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/core/random.hpp"
#include "pipeline/backends/gpu/gpu_device.hpp"
#include "pipeline/plan.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using enum PixelFormat;
using ::testing::ElementsAre;

// Indexes into the outputs of chain().
constexpr int kGray = 1;
constexpr int kBlurred = 2;
constexpr int kGradient = 3;

std::vector<StageSpec> chain(const ParamMap& gaussian = {}, const ParamMap& sobel = {}) {
  return {{"gray"}, {"gaussian", gaussian}, {"sobel", sobel}};
}

Demand images(std::initializer_list<int> outputs) {
  Demand demand;
  for (const int output : outputs) demand.images.set(output);
  return demand;
}

// The types of the steps that a frame runs.
std::vector<std::string> steps_run(PixelFormat format, std::vector<StageSpec> stages,
                                   const Demand& demand) {
  DeviceSet devices;
  const std::shared_ptr<Device> device = devices.open(BackendChoice::parse("cpu"));
  const ImageSpec source{format, 8, 8};
  const Plan plan(build_graph(source, resolve_stages(std::move(stages))), *device, {}, nullptr);
  const Buffer slot = device->allocate(ImageLayout::padded(source).bytes, Place::pinned_host);
  LaneWork work{.queue = device->make_queue(), .slot = &slot, .demand = demand};
  plan.start(work);
  plan.finish(work);

  std::vector<std::string> types;
  for (std::size_t index = 0; const GraphStep& step : plan.graph().steps) {
    if (work.wanted[index++].image) types.push_back(step.key.type);
  }
  return types;
}

TEST(Fusing, RunsAChainAsOneStep) {
  EXPECT_THAT(steps_run(rgb8, chain(), images({kGradient})), ElementsAre("gray+gaussian+sobel"));
  EXPECT_THAT(steps_run(bgra8, chain(), {.compute_all = true}), ElementsAre("gray+gaussian+sobel"));
  EXPECT_THAT(steps_run(gray8, chain(), images({kGradient})), ElementsAre("gaussian+sobel"));
  EXPECT_THAT(steps_run(nv12, chain(), images({kGradient})), ElementsAre("gray", "gaussian+sobel"));
}

TEST(Fusing, MakesTheInnerImagesThatAreWanted) {
  EXPECT_THAT(steps_run(rgb8, chain(), images({kGray, kGradient})),
              ElementsAre("gray", "gaussian+sobel"));
  EXPECT_THAT(steps_run(rgb8, chain(), images({kBlurred, kGradient})),
              ElementsAre("gray", "gaussian", "sobel"));
  EXPECT_THAT(steps_run(rgb8, chain(), images({kBlurred})), ElementsAre("gray", "gaussian"));
  EXPECT_THAT(steps_run(rgb8, chain(), {}), ElementsAre());
}

TEST(Fusing, MakesAnInnerImageWhileAnotherStageReadsIt) {
  std::vector<StageSpec> stages = chain();
  stages.push_back({.type = "threshold", .input = "gaussian"});
  EXPECT_THAT(steps_run(rgb8, stages, images({kGradient})), ElementsAre("gray+gaussian+sobel"));
  EXPECT_THAT(steps_run(rgb8, stages, images({kGradient, kGradient + 1})),
              ElementsAre("gray", "gaussian", "sobel", "threshold"));
}

TEST(Fusing, LeavesLongBlursAndDeepSamplesToTheStages) {
  EXPECT_THAT(steps_run(gray8, chain({{"taps", std::int64_t{15}}}), images({kGradient})),
              ElementsAre("gaussian+sobel"));
  EXPECT_THAT(steps_run(gray8, chain({{"taps", std::int64_t{17}}}), images({kGradient})),
              ElementsAre("gaussian", "sobel"));
  EXPECT_THAT(steps_run(gray16, chain(), images({kGradient})), ElementsAre("gaussian", "sobel"));
}

TEST(Fusing, CompilesWithNvrtc) {
  for (const PixelFormat format : {rgb8, bgra8}) {
    const Graph graph = build_graph({format, 64, 48}, resolve_stages(chain()));
    for (const GraphStep& step : graph.steps) {
      if (!step.is_fused()) continue;
      expect_nvrtc_compiles(
          step.operation->gpu_recipe({ImageLayout::padded(graph.images[step.input].spec),
                                      ImageLayout::padded(graph.images[step.output].spec)}));
    }
  }
}

class FusedChain : public TargetTest {
 protected:
  void SetUp() override {
    TargetTest::SetUp();
    if (IsSkipped()) return;
    collector_.choose_demand = [](const FrameInfo& frame) {
      return frame.id % 2 == 0 ? images({kGradient}) : images({kBlurred, kGradient});
    };
    stream_.emplace(StreamOptions{.name = "chain", .stages = chain(), .extra_stride = 64}, device(),
                    collector_);
  }

  // Runs one frame fused and the next one stage by stage. Every call has new noise, so a pixel that
  // the fused step does not write cannot be right by chance.
  void expect_same_bytes(const ImageSpec& spec, const std::vector<StageSpec>& stages) {
    Image image(spec);
    for (int y = 0; y < spec.height; ++y) {
      std::generate_n(image.view().row(y), spec.row_bytes(),
                      [&] { return std::clamp(static_cast<int>(dice_.below(384)) - 64, 0, 255); });
    }
    collector_.results.clear();
    stream_->reconfigure(stages);
    for (const int id : {0, 1}) submit_image(*stream_, image.view(), id);
    stream_->drain();
    ASSERT_EQ(collector_.results.size(), 2U);
    EXPECT_TRUE(same_pixels(collector_.results[0].images.at("sobel").view(),
                            collector_.results[1].images.at("sobel").view()))
        << to_string(spec);
  }

 private:
  Random dice_{seed()};
  Collector collector_;
  std::optional<Stream> stream_;
};

TEST_P(FusedChain, GivesTheStagesBytesAtEverySizeAndBorder) {
  // They end on, before and after the edges of threads, tiles and strips.
  const std::vector<std::pair<int, int>> sizes{
      {1, 1},    {2, 2},    {1, 9},    {9, 1},    {3, 5},    {4, 14},   {5, 15},   {119, 29},
      {120, 30}, {121, 31}, {247, 61}, {248, 62}, {249, 63}, {252, 64}, {781, 127}};
  const std::array borders{"reflect101", "replicate", "zero"};
  for (const auto& [width, height] : sizes) {
    for (const char* blur_border : borders) {
      for (const char* sobel_border : borders) {
        SCOPED_TRACE(std::string(blur_border) + " then " + sobel_border);
        expect_same_bytes({rgb8, width, height},
                          chain({{"border", blur_border}}, {{"border", sobel_border}}));
      }
    }
  }
}

TEST_P(FusedChain, GivesTheStagesBytesForEveryFormatLengthAndOutput) {
  for (const PixelFormat format : {gray8, bgr8, rgba8}) {
    for (const auto& [width, height] : {std::pair{3, 2}, {601, 70}}) {
      for (std::int64_t taps = 1; taps <= 17; taps += 2) {
        for (const char* output : {"magnitude", "x", "y"}) {
          SCOPED_TRACE(std::to_string(taps) + " taps, " + output);
          expect_same_bytes({format, width, height},
                            chain({{"sigma", 2.5}, {"taps", taps}}, {{"output", output}}));
        }
      }
    }
  }
}

TEST_P(FusedChain, ASliderCompilesNothing) {
  const auto* gpu = dynamic_cast<const GpuDevice*>(device().get());
  const auto programs = [&] { return gpu != nullptr ? gpu->module_count() : 0; };
  expect_same_bytes({rgb8, 40, 30}, chain({{"sigma", 9.0}}));
  const std::size_t before = programs();
  for (const double sigma : {0.5, 2.0})
    expect_same_bytes({rgb8, 40, 30}, chain({{"sigma", sigma}}));
  EXPECT_EQ(programs(), before);
}

FOVEA_ON_EVERY_TARGET(FusedChain);

}  // namespace
}  // namespace fovea::test
