// How FFT plans and their memory behave. The conformance suite and tests/e2e check the values.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <thread>

#include "kernels/core/stage.hpp"
#include "kernels/fourier/fourier.hpp"
#include "pipeline/backends/gpu/gpu_device.hpp"
#include "pipeline/libraries/fft/fft_plan.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

constexpr double kSigma = 1.5;
// The longest prime side. It does not fit in local memory, so it needs work areas.
constexpr int kLongWidth = 32749;

// A lowpass only scales it.
Image wave(int width, int height, int cycles) {
  Image image({PixelFormat::float32, width, height});
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double turns = static_cast<double>(cycles) * x / width;
      image.view().row<float>(y)[x] = static_cast<float>(std::sin(2 * std::numbers::pi * turns));
    }
  }
  return image;
}

void expect_filtered_wave(const KeptResult& result, int cycles, double sigma) {
  const ConstImageView output = result.images.at("fft_filter").view();
  const Image input = wave(output.spec.width, output.spec.height, cycles);
  const double gain =
      std::exp(-2 * std::pow(std::numbers::pi * sigma * cycles / output.spec.width, 2));
  for (int y = 0; y < output.spec.height; ++y) {
    for (int x = 0; x < output.spec.width; ++x) {
      ASSERT_NEAR(output.row<float>(y)[x], gain * input.view().row<float>(y)[x], 1e-5)
          << "at (" << x << ", " << y << ") with " << cycles << " cycles";
    }
  }
}

std::vector<StageSpec> lowpass(double sigma) { return {{"fft_filter", {{"sigma", sigma}}}}; }

class Fft : public TargetTest {};

TEST_P(Fft, StreamsAndLanesThatShareAPlanKeepTheirFramesApart) {
  constexpr int kFrames = 6;
  const auto run_stream = [&](int step) {
    std::vector<Image> frames;
    frames.reserve(kFrames);
    for (int frame = 0; frame < kFrames; ++frame)
      frames.push_back(wave(kLongWidth, 3, frame * step));
    Collector collector;
    Stream stream({.stages = lowpass(kSigma)}, device(), collector);
    for (const Image& frame : frames) submit_image(stream, frame.view());
    stream.drain();
    ASSERT_EQ(collector.results.size(), kFrames);
    for (int frame = 0; frame < kFrames; ++frame) {
      expect_filtered_wave(collector.results[frame], frame * step, kSigma);
    }
  };
  const std::uint64_t used_before = device()->budget(Place::device).used_bytes();
  std::thread other(run_stream, 700);
  run_stream(1100);
  other.join();
  EXPECT_EQ(device()->budget(Place::device).used_bytes(), used_before);
}

TEST_P(Fft, FollowsAChangeOfSizeAndOfSigma) {
  Collector collector;
  Stream stream({.stages = lowpass(kSigma)}, device(), collector);
  submit_image(stream, wave(64, 32, 5).view());
  submit_image(stream, wave(17, 9, 2).view());
  stream.reconfigure(lowpass(2 * kSigma));
  submit_image(stream, wave(17, 9, 2).view());
  stream.drain();
  ASSERT_EQ(collector.results.size(), 3);
  expect_filtered_wave(collector.results[0], 5, kSigma);
  expect_filtered_wave(collector.results[1], 2, kSigma);
  expect_filtered_wave(collector.results[2], 2, 2 * kSigma);
}

FOVEA_ON_EVERY_BACKEND(Fft);

class FftOnGpu : public TargetTest {};

TEST_P(FftOnGpu, ASliderCompilesAndPlansNothing) {
  auto& gpu = dynamic_cast<GpuDevice&>(*device());
  std::weak_ptr<FftPlan> plan;
  {
    Collector collector;
    Stream stream({.stages = lowpass(kSigma)}, device(), collector);
    submit_image(stream, wave(64, 32, 1).view());
    const std::size_t programs = gpu.module_count();
    plan = fft_plan(gpu, {64, row_pairs(32)});
    for (const char* kind : {"lowpass", "highpass", "bandpass"}) {
      stream.reconfigure({{"fft_filter", {{"kind", kind}, {"sigma", 40.0}}}});
      submit_image(stream, wave(64, 32, 1).view());
      stream.drain();
    }
    EXPECT_EQ(gpu.module_count(), programs);
    EXPECT_FALSE(plan.expired());
  }
  EXPECT_TRUE(plan.expired());
}

TEST_P(FftOnGpu, EachLanesWorkAreaCountsAgainstTheBudget) {
  constexpr int kLanes = 3;
  auto& gpu = dynamic_cast<GpuDevice&>(*device());
  const auto layout = ImageLayout::padded({PixelFormat::float32, kLongWidth, 3});
  const auto routine =
      gpu.make_routine(find_stage_type("spectrum").make({layout.spec}, {}), layout, layout);
  const std::uint64_t used_before = gpu.budget(Place::device).used_bytes();
  routine->prepare(kLanes);

  const std::size_t work_bytes = fft_plan(gpu, {kLongWidth, row_pairs(3)})->work_bytes() +
                                 fft_plan(gpu, {3, kept_columns(kLongWidth)})->work_bytes();
  if (work_bytes == 0) GTEST_SKIP() << "this library needs no work area here";
  EXPECT_EQ(gpu.budget(Place::device).used_bytes() - used_before,
            routine->need(kLanes).device_bytes + kLanes * work_bytes);
}

FOVEA_ON_TARGETS(FftOnGpu, (std::vector<Target>{{"cuda", "cuda"}, {"opencl", "opencl"}}));

}  // namespace
}  // namespace fovea::test
