// The input tensor is held to what a script would make: the `rgb` or `gray` stage's image, OpenCV's
// resize and border, and then the normalisation.
#include "kernels/onnx/preprocessor.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/operation.hpp"
#include "kernels/core/random.hpp"
#include "pipeline/device.hpp"
#include "pipeline/host_stages.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using onnx::Channels;
using onnx::Fit;
using onnx::InputFormat;
using onnx::Layout;
using Bytes = std::vector<std::byte>;

constexpr std::byte kPoison{0xff};  // Also a NaN.

std::size_t tensor_bytes(const InputFormat& format) {
  return TensorSpec{.type = format.type,
                    .shape = {format.tensor_channels, format.height, format.width}}
      .bytes();
}

// Its image is the tensor's bytes, in rows without padding, and a row more.
class TensorAsImage final : public Operation {
 public:
  TensorAsImage(const ImageSpec& frame, const InputFormat& format)
      : preprocessor_(onnx::make_preprocessor(frame, format)),
        rows_(static_cast<int>(tensor_bytes(format) / kWidth) + 2) {}

  std::optional<ImageSpec> output() const override {
    return ImageSpec{PixelFormat::gray8, kWidth, rows_};
  }
  CpuScratch cpu_scratch() const override {
    return {.worker_bytes = preprocessor_->cpu_worker_bytes()};
  }
  void run_cpu(const CpuRun& run) override { preprocessor_->run_cpu(run, run.output.data[0]); }
  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    recipe.passes = {{preprocessor_->gpu_launch(target, recipe, kOutputImage)}};
    return recipe;
  }

 private:
  static constexpr int kWidth = 4 * kRowAlignmentPixels;
  std::unique_ptr<onnx::Preprocessor> preprocessor_;
  int rows_;
};

Bytes make_tensor(Device& device, const Image& frame, const InputFormat& format) {
  const auto operation = std::make_shared<TensorAsImage>(frame.spec(), format);
  const ImageLayout in = ImageLayout::padded(frame.spec(), kRowAlignmentPixels);
  const ImageLayout out = ImageLayout::padded(operation->output().value_or(ImageSpec{}));
  Bytes pixels(in.bytes, kPoison);
  copy_pixels(frame.view(), in.view(pixels.data()));
  Bytes tensor(out.bytes, kPoison);

  const Buffer input = device.allocate(in.bytes, Place::device);
  const Buffer output = device.allocate(out.bytes, Place::device);
  const auto routine = device.make_routine(operation, in, out);
  routine->prepare(1);
  const auto queue = device.make_queue();
  queue->upload(pixels.data(), input);
  queue->upload(tensor.data(), output);
  routine->start({.queue = *queue, .input = &input, .output = &output});
  queue->download(output, tensor.data());
  queue->finish();

  const auto beyond = std::span(tensor).subspan(tensor_bytes(format));
  EXPECT_EQ(std::ranges::count(beyond, kPoison), std::ssize(beyond));
  tensor.resize(tensor_bytes(format));
  return tensor;
}

// As doubles, with interleaved channels.
cv::Mat tensor_pixels(Bytes tensor, const InputFormat& format) {
  constexpr std::array kDepths{CV_32F, CV_16F, CV_8U};
  const int channels = format.tensor_channels;
  const int pixels = format.width * format.height;
  cv::Mat values;
  cv::Mat(1, channels * pixels, kDepths.at(static_cast<int>(format.type)), tensor.data())
      .convertTo(values, CV_64F);
  if (format.layout == Layout::nchw) values = cv::Mat(values.reshape(1, channels).t());
  return values.reshape(channels, format.height);
}

Image noise_frame(const ImageSpec& spec, Random& dice) {
  Image image(spec);
  for (int plane = 0; plane < info(spec.format).planes; ++plane) {
    for (int y = 0; y < spec.rows(plane); ++y) {
      if (has_float_samples(spec.format)) {
        std::generate_n(image.view().row<float>(y), spec.row_samples(), [&] {
          return spec.float_white * (static_cast<float>(dice.below(1200)) / 999 - 0.1F);
        });
      } else {
        std::generate_n(image.view().row(y, plane), spec.row_bytes(plane),
                        [&] { return dice.below(256); });
      }
    }
  }
  return image;
}

cv::Mat script_tensor(const Image& frame, const InputFormat& format) {
  const bool gray = format.channels == Channels::gray || format.tensor_channels == 1 ||
                    info(frame.spec().format).model == ColorModel::gray;
  Image decoded = apply_on_host(frame.view(), {{gray ? "gray" : "rgb"}});
  const ImageSpec& spec = decoded.spec();
  const int depth = with_sample_type(
      spec.format, []<typename Sample>(Sample) -> int { return cv::DataType<Sample>::depth; });
  cv::Mat levels(spec.height, spec.width, CV_MAKETYPE(depth, gray ? 1 : 3), decoded.view().data[0],
                 decoded.view().stride[0]);
  if (depth != CV_8U) levels.convertTo(levels, CV_64F, 255.0 / spec.white());

  const onnx::Placement place = onnx::place_frame(spec, format);
  cv::Mat resized;
  cv::resize(levels, resized, {place.width, place.height}, 0, 0, cv::INTER_LINEAR);
  cv::Mat padded(format.height, format.width, CV_64FC(resized.channels()),
                 cv::Scalar::all(format.padding));
  resized.convertTo(padded({place.left, place.top, place.width, place.height}), CV_64F);

  std::vector<cv::Mat> colors;
  cv::split(padded, colors);
  if (format.channels == Channels::bgr) std::ranges::reverse(colors);
  std::vector<cv::Mat> planes;
  planes.reserve(format.tensor_channels);
  for (int i = 0; i < format.tensor_channels; ++i) {
    cv::Mat plane = (colors[gray ? 0 : i] * format.scale - format.mean[i]) / format.deviation[i];
    if (format.type == TensorType::uint8) plane = cv::max(cv::Mat(cv::min(plane, 255)), 0);
    planes.push_back(plane);
  }
  cv::Mat tensor;
  cv::merge(planes, tensor);
  return tensor;
}

// cv::norm() would overlook a NaN.
double largest_difference(const cv::Mat& a, const cv::Mat& b) {
  return cv::checkRange(a) ? cv::norm(a, b, cv::NORM_INF) : std::numeric_limits<double>::infinity();
}

struct TensorCase {
  Image frame;
  InputFormat format;
  Bytes on_host;
};

// Each pixel format meets every size, and a random tensor format.
std::vector<TensorCase> make_tensor_cases() {
  // The frame's width and height, and then the tensor's.
  constexpr std::array<std::array<int, 4>, 11> kSizes{{{1, 1, 5, 3},
                                                       {2, 3, 1, 1},
                                                       {64, 20, 64, 20},
                                                       {37, 19, 37, 19},
                                                       {128, 70, 64, 35},
                                                       {96, 54, 32, 32},
                                                       {231, 77, 50, 41},
                                                       {45, 131, 67, 48},
                                                       {13, 9, 129, 70},
                                                       {700, 2, 33, 17},
                                                       {3, 400, 17, 33}}};
  DeviceSet devices;
  const auto host = devices.open(BackendChoice::parse("cpu"));
  Random dice(seed());
  std::vector<TensorCase> cases;
  for (const FormatInfo& pixels : all_formats()) {
    for (const auto& [width, height, tensor_width, tensor_height] : kSizes) {
      ImageSpec spec{pixels.format, width, height};
      if (has_float_samples(spec.format) && dice.below(2) == 0) spec.float_white = 4095;
      if (pixels.model == ColorModel::yuv) {
        spec.matrix = static_cast<ColorMatrix>(dice.below(2));
        spec.range = static_cast<ColorRange>(dice.below(2));
      }
      InputFormat format{.width = tensor_width,
                         .height = tensor_height,
                         .type = static_cast<TensorType>(dice.below(3)),
                         .layout = static_cast<Layout>(dice.below(2)),
                         .channels = static_cast<Channels>(dice.below(5) % 3),
                         .tensor_channels = dice.below(5) == 0 ? 1 : 3,
                         .fit = static_cast<Fit>(dice.below(3)),
                         .padding = 114};
      if (dice.below(2) == 0) {
        format.scale = 0.5;
        format.mean = {10, -20.25, 30.5};
        format.deviation = {0.4, 0.7, 0.9};
      }
      Image frame = noise_frame(spec, dice);
      Bytes on_host = make_tensor(*host, frame, format);
      cases.push_back({std::move(frame), format, std::move(on_host)});
    }
  }
  return cases;
}

// They are made with the processor's best SIMD target, which is in use before SetUp().
const std::vector<TensorCase>& tensor_cases() {
  static const std::vector<TensorCase> cases = make_tensor_cases();
  return cases;
}

class InputTensor : public TargetTest {
 protected:
  const std::vector<TensorCase>& cases = tensor_cases();
};

// The tolerances are the elements' own rounding, so in float32 no 8-bit level may differ.
TEST_P(InputTensor, IsThatOfAScriptAndTheSameOnEveryTarget) {
  constexpr std::array kTolerances{2e-4, 0.126, 0.501};
  for (const auto& [frame, format, on_host] : cases) {
    SCOPED_TRACE(testing::Message() << to_string(frame.spec()) << " to " << format.width << "x"
                                    << format.height << ", type " << static_cast<int>(format.type));
    const Bytes tensor = make_tensor(*device(), frame, format);
    EXPECT_LE(largest_difference(tensor_pixels(tensor, format), script_tensor(frame, format)),
              kTolerances.at(static_cast<int>(format.type)));
    EXPECT_TRUE(tensor == on_host);
  }
}

TEST_P(InputTensor, CopiesDeepSamplesExactly) {
  Random dice(seed());
  for (const PixelFormat pixels : {PixelFormat::gray16, PixelFormat::float32}) {
    Image frame = noise_frame({pixels, 70, 5}, dice);
    const bool is_float = pixels == PixelFormat::float32;
    const InputFormat format{
        .width = 70, .height = 5, .tensor_channels = 1, .scale = is_float ? 1.F / 255 : 257};
    cv::Mat expected;
    cv::Mat(5, 70, is_float ? CV_32F : CV_16U, frame.view().data[0], frame.view().stride[0])
        .convertTo(expected, CV_64F);
    const cv::Mat tensor = tensor_pixels(make_tensor(*device(), frame, format), format);
    EXPECT_EQ(largest_difference(tensor, expected), 0);
  }
}

TEST_P(InputTensor, TakesSamplesThatAreNotFiniteForZero) {
  using Limits = std::numeric_limits<float>;
  Image frame({PixelFormat::float32, 8, 1});
  std::ranges::copy(std::array{Limits::quiet_NaN(), 1.F, 1.F, Limits::infinity(),
                               -Limits::infinity(), 1.F, 1.F, 1.F},
                    frame.view().row<float>(0));
  const InputFormat format{.width = 4, .height = 1, .tensor_channels = 1};
  const cv::Mat tensor = tensor_pixels(make_tensor(*device(), frame, format), format);
  EXPECT_EQ(largest_difference(tensor, cv::Mat(cv::Matx14d(127.5, 127.5, 127.5, 255))), 0);
}

TEST_P(InputTensor, RoundsFloat16ToEven) {
  const std::vector<float> values{1 + 0x1p-11F, 1 + 0x3p-11F, -0x1.ffep0F, 0x1p-25F, 0x3p-25F,
                                  0x1.ffcp-15F, 65519.F,      65520.F,     -1e30F,   0.F};
  const std::vector<std::uint16_t> expected{0x3c00, 0x3c02, 0xc000, 0,      2,
                                            0x0400, 0x7bff, 0x7c00, 0xfc00, 0};
  const int width = static_cast<int>(values.size());
  Image frame({.format = PixelFormat::float32, .width = width, .height = 1, .float_white = 255});
  std::ranges::copy(values, frame.view().row<float>(0));
  const InputFormat format{
      .width = width, .height = 1, .type = TensorType::float16, .tensor_channels = 1};
  EXPECT_EQ(make_tensor(*device(), frame, format), bytes_of(std::span(expected)));
}

FOVEA_ON_EVERY_TARGET(InputTensor);

// The figures are from the arithmetic of Ultralytics' LetterBox and YOLOX's preproc, in Python.
TEST(Letterbox, RoundsAsTheNetworksOwnCodeDoes) {
  using Box = std::array<int, 4>;
  const auto place = [](int width, int height, int side, Fit fit) {
    const onnx::Placement found = onnx::place_frame({PixelFormat::rgb8, width, height},
                                                    {.width = side, .height = side, .fit = fit});
    return Box{found.left, found.top, found.width, found.height};
  };
  EXPECT_EQ(place(1920, 1080, 640, Fit::letterbox), (Box{0, 140, 640, 360}));
  EXPECT_EQ(place(1280, 853, 640, Fit::letterbox), (Box{0, 107, 640, 426}));
  EXPECT_EQ(place(1280, 855, 640, Fit::letterbox), (Box{0, 106, 640, 428}));
  EXPECT_EQ(place(333, 500, 416, Fit::letterbox), (Box{69, 0, 277, 416}));
  EXPECT_EQ(place(1280, 855, 640, Fit::letterbox_top_left), (Box{0, 0, 640, 427}));
  EXPECT_EQ(place(5000, 2, 416, Fit::letterbox_top_left), (Box{0, 0, 416, 1}));
  EXPECT_EQ(place(5000, 2, 416, Fit::stretch), (Box{0, 0, 416, 416}));
}

TEST(PreprocessorPrograms, DependOnlyOnThePixelFormatAndCompileAsCuda) {
  std::map<PixelFormat, GpuProgram> programs;
  std::set<GpuProgram> distinct;
  for (const TensorCase& one : tensor_cases()) {
    const ImageSpec& spec = one.frame.spec();
    const GpuRecipe recipe =
        TensorAsImage(spec, one.format).gpu_recipe({.input = ImageLayout::padded(spec)});
    const GpuProgram& program = recipe.passes[0][0].program;
    EXPECT_TRUE(programs.emplace(spec.format, program).first->second == program);
    if (distinct.insert(program).second) expect_nvrtc_compiles(recipe);
  }
}

}  // namespace
}  // namespace fovea::test
