#include "kernels/fft_filter/fft_filter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "kernels/fourier/fourier.hpp"
#include "kernels/separable/border.hpp"

namespace fovea {
namespace {

constexpr double kSmallestSigma = 0.1;
constexpr double kLargestSigma = 1000;
constexpr double kDefaultOuterRatio = 2;
// Smaller gains change no float, and lead to subnormal numbers, which are slow on the CPU.
constexpr double kSmallestGain = 1e-10;

float gaussian_gain(double sigma, double frequency) {
  const double gain = std::exp(-2 * std::pow(std::numbers::pi * sigma * frequency, 2));
  return gain < kSmallestGain ? 0 : static_cast<float>(gain);
}

std::vector<AxisGain> axis_gains(int length, const Params& params) {
  const auto kind = params.choice<FftFilterKind>("kind");
  const double sigma = params.number("sigma");
  const double outer = outer_sigma(params);
  const auto gain_at = [&](double frequency) -> AxisGain {
    if (kind == FftFilterKind::lowpass) return {gaussian_gain(sigma, frequency), 0};
    if (kind == FftFilterKind::highpass) return {1, gaussian_gain(sigma, frequency)};
    return {gaussian_gain(sigma, frequency), gaussian_gain(outer, frequency)};
  };
  std::vector<AxisGain> gains(length);
  for (int i = 0; i < length; ++i) {
    gains[i] = gain_at(static_cast<double>(std::min(i, length - i)) / length);
  }
  return gains;
}

class FftFilter final : public Operation {
 public:
  FftFilter(const ImageSpec& input, const Params& params)
      : input_(input),
        response_{axis_gains(input.width, params), axis_gains(input.height, params)},
        on_cpu_(input) {}

  std::optional<ImageSpec> output() const override { return float_image_like(input_); }

  CpuScratch cpu_scratch() const override { return on_cpu_.scratch(); }
  void run_cpu(const CpuRun& run) override { on_cpu_.filter(run, response_); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    const int width = input_.width;
    const int height = input_.height;
    const GpuProgram program{{"fft_filter/fft_filter.cl"}};
    const GpuFourier fourier(target.input);
    GpuRecipe recipe = fourier.recipe;
    const BufferId across = recipe.add_filled(response_.across);
    const BufferId down = recipe.add_filled(response_.down);
    recipe.passes.push_back(
        {launch_over({height, kept_columns(width)}, kAlongRows, program, "apply_response",
                     {fourier.columns, width, height, across, down})});
    recipe.passes.push_back(
        {launch_over({kept_columns(width), row_pairs(height)}, kTransposing, program, "join_pairs",
                     {fourier.columns, fourier.pairs, width, height})});
    recipe.passes.push_back({launch_over(
        {width, row_pairs(height)}, kAlongRows, program, "unpack_pairs",
        {fourier.pairs, kOutputImage, static_cast<int>(target.output.stride[0]), width, height,
         1 / static_cast<float>(width * height), fourier.pedestal, response_.gain(0, 0)})});
    return recipe;
  }

  void run_gpu(GpuRun& run) override {
    GpuFourier::analyse(run);
    run.enqueue(GpuFourier::kPasses);
    run.call_library(GpuFourier::kColumnFft);
    run.enqueue(GpuFourier::kPasses + 1);
    run.call_library(GpuFourier::kRowFft);
    run.enqueue(GpuFourier::kPasses + 2);
  }

 private:
  ImageSpec input_;
  FrequencyResponse response_;
  CpuFourier on_cpu_;
};

void check_band(const Params& params) {
  const double sigma = params.number("sigma");
  if (params.choice<FftFilterKind>("kind") != FftFilterKind::bandpass) return;
  if (outer_sigma(params) > sigma) return;
  throw SettingError("outer_sigma",
                     fmt::format("fft_filter: outer_sigma ({}) must be greater than sigma ({}), "
                                 "or 0 for twice sigma",
                                 outer_sigma(params), sigma));
}

}  // namespace

double outer_sigma(const Params& params) {
  const double given = params.number("outer_sigma");
  return given > 0 ? given : kDefaultOuterRatio * params.number("sigma");
}

StageType fft_filter_stage() {
  return {
      .name = "fft_filter",
      .help =
          "Keeps the low, high or middle frequencies of the grey image, whose edges wrap around; "
          "unscaled, as float32.",
      .params =
          {
              ParamSpec::choice("kind", {"lowpass", "highpass", "bandpass"},
                                "A Gaussian blur; the image less that blur; or that blur less a "
                                "wider one."),
              ParamSpec::number("sigma", 2, kSmallestSigma, kLargestSigma,
                                "The blur's standard deviation, in pixels."),
              ParamSpec::number("outer_sigma", 0, 0, kDefaultOuterRatio * kLargestSigma,
                                "The sigma of a bandpass's wider blur; 0 is twice sigma."),
          },
      .tolerance = {.relative = 5e-6},
      .reads = [](const Params&) { return Reads::gray; },
      .check = check_band,
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<FftFilter>(input.spec, params);
      },
      .reference = fft_filter_reference,
  };
}

}  // namespace fovea
