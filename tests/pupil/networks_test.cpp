// Every target gives exactly the bits of the reference.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/pupil/cpu_networks.hpp"
#include "kernels/pupil/gpu_networks.hpp"
#include "kernels/pupil/weights.hpp"
#include "pipeline/device.hpp"
#include "tests/pupil/networks_reference.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using pupil::Crop;
using pupil::Polarity;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// From 0 to 1, which is white.
using Picture = std::function<float(int x, int y)>;

Image paint(const ImageSpec& spec, const Picture& picture) {
  Image image(spec);
  with_sample_type(spec.format, [&]<typename Sample>(Sample) {
    const float white = spec.white();
    for (int y = 0; y < spec.height; ++y) {
      Sample* row = image.view().row<Sample>(y);
      for (int x = 0; x < spec.width; ++x) row[x] = static_cast<Sample>(white * picture(x, y));
    }
  });
  return image;
}

Picture noise() {
  return
      [random = Random(seed())](int, int) mutable { return static_cast<float>(random.uniform()); };
}

Picture flat(float level) {
  return [level](int, int) { return level; };
}

Picture drawn_eye(float centre_x, float centre_y, float radius) {
  return [=, grain = noise()](int x, int y) {
    const float distance = std::hypot(x - centre_x, 1.2F * (y - centre_y)) / radius;
    return 0.05F * grain(x, y) + (distance < 1 ? 0.05F : distance < 2.5F ? 0.4F : 0.9F);
  };
}

// Negative too, with a sample in ten that is not an ordinary number.
Picture odd_floats() {
  return [random = Random(seed())](int, int) mutable {
    constexpr std::array kOdd{kNan, kInfinity, -kInfinity, 2e15F, -3e38F, 1e-42F, -0.0F};
    if (random.below(10) == 0) return kOdd.at(random.below(kOdd.size()));
    return static_cast<float>(random.uniform(-3, 2));
  };
}

template <typename T>
std::vector<std::uint32_t> bits_of(const T& value) {
  constexpr std::size_t kBytes = sizeof(T);
  std::vector<std::uint32_t> words(kBytes / sizeof(std::uint32_t));
  std::memcpy(words.data(), &value, kBytes);
  return words;
}

// A frame, with the reference's answers to what a search would ask about it.
class Example {
 public:
  Example(const pupil::Settings& settings, const Picture& picture, std::vector<Crop> crops)
      : frame_(paint(settings.input, picture)),
        detections_{reference_detect(settings, frame_.view(), false),
                    reference_detect(settings, frame_.view(), true)} {
    for (const int rank : {0, MAX_PROPOSALS - 1}) {
      const dialect::Proposal& proposal = detections_.at(rank == 0 ? 0 : 1).proposals[rank];
      if (proposal.score > NO_SCORE) crops.insert(crops.begin(), proposal.crop);
    }
    bool mirrored = false;
    for (const Crop& crop : crops) {
      mirrored = !mirrored;
      add_crop(crop);
      add_crop(pupil::next_crop(crop, refinements_.back().second, mirrored));
    }
  }

  const Image& frame() const { return frame_; }

  void check_detections(pupil::Networks& networks) const {
    for (const bool inverted : {false, true}) {
      const pupil::Detections found = networks.detect(inverted);
      const pupil::Detections& expected = detections_.at(inverted ? 1 : 0);
      EXPECT_EQ(bits_of(found.thumbnail), bits_of(expected.thumbnail));
      EXPECT_EQ(bits_of(found.proposals), bits_of(expected.proposals));
    }
  }

  void check_refinements(pupil::Networks& networks) const {
    for (const auto& [crop, expected] : refinements_) {
      EXPECT_EQ(bits_of(networks.refine(crop)), bits_of(expected))
          << "at " << crop.x << ", " << crop.y << ", radius " << crop.radius << ", flags "
          << crop.flags;
    }
  }

 private:
  void add_crop(const Crop& crop) {
    refinements_.emplace_back(crop, reference_refine(frame_.view(), crop));
  }

  Image frame_;
  std::array<pupil::Detections, 2> detections_;  // Plain and inverted.
  std::vector<std::pair<Crop, pupil::Refinement>> refinements_;
};

// Frames that one operation sees in turn.
struct Series {
  pupil::Settings settings;
  std::vector<Example> examples;
};

pupil::Settings whole_frame(PixelFormat format, int width, int height) {
  return {{format, width, height}, {0, 0, width, height}, 40, 400};
}

Series series_of(const pupil::Settings& settings, const std::vector<Picture>& pictures,
                 const std::vector<Crop>& crops) {
  Series series{settings, {}};
  for (const Picture& picture : pictures) series.examples.emplace_back(settings, picture, crops);
  return series;
}

// Hands the back end's networks to `use` in each frame.
class NetworksUser final : public Operation {
 public:
  explicit NetworksUser(const pupil::Settings& settings) : settings_(settings), gpu_(settings) {}

  std::optional<ImageSpec> output() const override { return std::nullopt; }

  CpuScratch cpu_scratch() const override { return pupil::CpuNetworks::scratch(settings_); }
  void run_cpu(const CpuRun& run) override {
    for (const auto dot_product : {pupil::DotProduct::native, pupil::DotProduct::emulated}) {
      std::memset(run.shared_scratch, 0x7f, cpu_scratch().shared_bytes);
      pupil::CpuNetworks networks(settings_, run, dot_product);
      use(networks);
    }
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    gpu_.add_to(recipe, target);
    return recipe;
  }
  void run_gpu(GpuRun& run) override {
    gpu_.begin_frame(run);
    use(gpu_);
  }

  std::function<void(pupil::Networks&)> use;

 private:
  pupil::Settings settings_;
  pupil::GpuNetworks gpu_;
};

class PupilNetworks : public TargetTest {
 protected:
  void expect_reference_bits(const Series& series) {
    SCOPED_TRACE(to_string(series.settings.input));
    const ImageLayout layout = ImageLayout::padded(series.settings.input);
    const auto operation = std::make_shared<NetworksUser>(series.settings);
    const auto routine = device()->make_routine(operation, layout, {});
    routine->prepare(1);
    const Buffer input = device()->allocate(layout.bytes, Place::device);
    const auto queue = device()->make_queue();
    std::vector<std::byte> pixels(layout.bytes, std::byte{0xff});
    int frame = 0;
    int checks = 0;
    for (const Example& example : series.examples) {
      SCOPED_TRACE("frame " + std::to_string(frame));
      copy_pixels(example.frame().view(), layout.view(pixels.data()));
      queue->upload(pixels.data(), input);
      // Neither the order of the calls nor the hint may change an answer.
      operation->use = [&](pupil::Networks& networks) {
        if (frame % 3 == 1) networks.expect_search();
        if (frame % 2 == 0) example.check_detections(networks);
        example.check_refinements(networks);
        if (frame % 2 == 1) example.check_detections(networks);
        ++checks;
      };
      routine->start({.queue = *queue, .input = &input});
      queue->finish();
      ++frame;
    }
    EXPECT_GE(checks, frame);
  }
};

TEST_P(PupilNetworks, MatchOnEachSampleType) {
  static const std::vector<Series> all = [] {
    std::vector<Series> series;
    for (const auto format : {PixelFormat::gray8, PixelFormat::gray16, PixelFormat::float32}) {
      pupil::Settings settings = whole_frame(format, 331, 217);
      settings.radius_min = 3;
      series.push_back(
          series_of(settings, {drawn_eye(150, 99, 21), noise()}, {{148.3F, 101.6F, 19.2F, 0}}));
    }
    return series;
  }();
  for (const Series& series : all) expect_reference_bits(series);
}

TEST_P(PupilNetworks, MatchOnFlatFramesAndOddFloats) {
  static const Series series =
      series_of(whole_frame(PixelFormat::float32, 64, 49),
                {odd_floats(), flat(0), flat(0.3F), flat(kNan)}, {{30, 20, 9, 1}});
  expect_reference_bits(series);
}

TEST_P(PupilNetworks, MatchOnCropsOfAnySizeAndPlace) {
  static const Series series = series_of(whole_frame(PixelFormat::gray8, 1283, 701), {noise()},
                                         {{600.5F, 300.25F, 1, 0},
                                          {0, 0, 12, 1},
                                          {1282, 700, 57.7F, 0},
                                          {640, 350, 290, 1},
                                          {640, 350, 16384, 0},
                                          {-60, 350, 20, 1},  // Only its window is outside.
                                          {640, -5000, 30, 0}});
  expect_reference_bits(series);
}

TEST_P(PupilNetworks, MatchInRegionsAndForEachPolarity) {
  constexpr ImageSpec kInput{PixelFormat::gray8, 403, 301};
  static const std::array all{
      series_of({kInput, {271, 33, 132, 255}, 4, 9, Polarity::dark}, {drawn_eye(330, 140, 8)}, {}),
      series_of({kInput, {5, 270, 391, 31}, 2, 99, Polarity::bright}, {noise()}, {})};
  for (const Series& series : all) expect_reference_bits(series);
}

TEST_P(PupilNetworks, MatchOnTinyAndNarrowFrames) {
  static const std::array all{
      series_of(whole_frame(PixelFormat::gray8, 1, 1), {flat(1)}, {{0, 0, 2, 0}}),
      series_of(whole_frame(PixelFormat::gray8, 3, 9001), {noise()}, {{1, 4000, 3, 1}}),
      series_of(whole_frame(PixelFormat::gray8, kMaxImageSide, 1), {noise()}, {{9, 0, 4, 0}})};
  for (const Series& series : all) expect_reference_bits(series);
}

// The detector's input is then large enough to be shared among workers.
TEST_P(PupilNetworks, MatchWhenPupilsMayBeSmall) {
  static const Series series = series_of({{PixelFormat::gray8, 641, 483}, {0, 0, 641, 483}, 2, 30},
                                         {drawn_eye(500, 400, 5)}, {});
  expect_reference_bits(series);
}

FOVEA_ON_EVERY_TARGET(PupilNetworks);

class PupilNetworksOnGpu : public TargetTest {};

TEST_P(PupilNetworksOnGpu, StopStartingSearchesThatNeverCome) {
  const pupil::Settings settings = whole_frame(PixelFormat::gray8, 64, 48);
  const ImageLayout layout = ImageLayout::padded(settings.input);
  const auto operation = std::make_shared<NetworksUser>(settings);
  const auto routine = device()->make_routine(operation, layout, {});
  routine->prepare(1);
  const Buffer input = device()->allocate(layout.bytes, Place::device);
  const auto queue = device()->make_queue();
  const std::vector<std::byte> pixels(layout.bytes);
  const auto uploads = [&](bool expects, bool searches) {
    operation->use = [=](pupil::Networks& networks) {
      if (expects) networks.expect_search();
      if (searches) networks.detect(false);
    };
    bool awaits_upload = true;
    routine->start({.queue = *queue,
                    .input = &input,
                    .input_on_host = pixels.data(),
                    .awaits_upload = &awaits_upload});
    queue->finish();
    return !awaits_upload;
  };
  EXPECT_FALSE(uploads(false, false));
  for (int alarm = 0; alarm < 8; ++alarm) EXPECT_TRUE(uploads(true, false));
  EXPECT_FALSE(uploads(true, false));
  EXPECT_TRUE(uploads(true, true));
  EXPECT_TRUE(uploads(true, false));
}

FOVEA_ON_TARGETS(PupilNetworksOnGpu, (std::vector<Target>{{"cuda", "cuda"}, {"opencl", "opencl"}}));

TEST(PupilWeights, AreSmall) {
  EXPECT_LE(std::filesystem::file_size("kernels/pupil/weights.bin"), 300'000U);
}

void expect_valid_network(const std::vector<pupil::Layer>& layers, int outputs) {
  int channels = INPUT_CHANNELS;
  for (const pupil::Layer& layer : layers) {
    EXPECT_EQ(layer.inputs, channels);
    EXPECT_EQ(layer.outputs % 16, 0);
    EXPECT_GE(std::ranges::min(layer.weights), -127);
    EXPECT_GE(std::ranges::min(layer.multipliers), 1);
    EXPECT_TRUE(&layer == &layers.back() ||
                std::ranges::max(layer.multipliers) < 1 << ACTIVATION_SHIFT);
    channels = layer.outputs;
  }
  EXPECT_EQ(channels, outputs);
}

TEST(PupilWeights, AreWithinWhatTheKernelsAssume) {
  expect_valid_network(pupil::trained_weights().detector, dialect::CELL_OUTPUTS);
  expect_valid_network(pupil::trained_weights().refiner, dialect::REFINED_OUTPUTS);
  int side = CROP_SIDE;
  for (const pupil::Layer& layer : pupil::trained_weights().refiner) side = layer.output_size(side);
  EXPECT_EQ(side, 1);
}

}  // namespace
}  // namespace fovea::test
