#include "kernels/in_range/in_range.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "kernels/color/spans.hpp"

namespace fovea {
namespace {

class InRange : public Operation {
 public:
  // `tested` is the format of the pixels that the rule sees.
  InRange(const ImageSpec& input, PixelFormat tested, const Params& params)
      : input_(input), decoding_(decoding_of(input)), rule_(make_color_rule(tested, params)) {}

  std::optional<ImageSpec> output() const override {
    return ImageSpec{PixelFormat::gray8, input_.width, input_.height};
  }
  void run_cpu(const CpuRun& run) override { in_range_on_cpu(run, rule_); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    const int spans = input_.format == PixelFormat::gray8 ? 2 : 1;
    GpuProgram program{{"color/color.cl", "color/decode.cl", "in_range/in_range.cl"},
                       decoding_defines(input_.format)};
    program.defines["THREAD_SPANS"] = std::to_string(spans);
    const GpuLaunch launch{program,
                           "in_range",
                           span_groups(divide_up(input_.width, spans), input_.height),
                           kSpanThreads,
                           {kInputImage, GpuPlanes(target.input), kOutputImage,
                            static_cast<int>(target.output.stride[0]), decoding_, rule_}};
    return {.passes = {{launch}}};
  }

 protected:
  const ImageSpec& input() const { return input_; }
  const Decoding& decoding() const { return decoding_; }
  const ColorRule& rule() const { return rule_; }

 private:
  ImageSpec input_;
  Decoding decoding_;
  ColorRule rule_;
};

// For work within another's task.
class OneWorker final : public Workers {
 public:
  int count() const override { return 1; }

 private:
  void run(int tasks, const void* context, Task task) override {
    for (int index = 0; index < tasks; ++index) task(context, index, 0);
  }
};

// `first` is even.
template <typename Byte>
BasicImageView<Byte> rows_of(BasicImageView<Byte> image, int first, int end) {
  for (int plane = 0; plane < info(image.spec.format).planes; ++plane) {
    image.data[plane] += (plane == 0 ? first : first / 2) * image.stride[plane];
  }
  image.spec.height = end - first;
  return image;
}

// The GPU decodes in registers. The CPU decodes a strip at a time, which stays in its cache.
class DecodingInRange final : public InRange {
 public:
  DecodingInRange(const ImageSpec& input, const Params& params)
      : InRange(input, PixelFormat::rgb8, params),
        margin_rows_(info(input.format).model == ColorModel::bayer ? 2 : 0),
        strip_(
            ImageLayout::padded({PixelFormat::rgb8, input.width, kStripRows + 2 * margin_rows_})),
        strip_offset_(std::size_t{kConversionScratchRows} * conversion_row_bytes(input.width)) {}

  CpuScratch cpu_scratch() const override { return {.worker_bytes = strip_offset_ + strip_.bytes}; }

  void run_cpu(const CpuRun& run) override {
    run.workers.for_each_strip(input().height, kStripRows, [&](int first, int end, int worker) {
      const int top = std::max(first - margin_rows_, 0);
      const int bottom = std::min(end + margin_rows_, input().height);
      const ImageView rgb = strip_.view(run.scratch<std::byte>(worker) + strip_offset_);
      OneWorker alone;
      convert_on_cpu({.input = rows_of(run.input, top, bottom),
                      .output = rows_of(rgb, 0, bottom - top),
                      .workers = alone,
                      .worker_scratch = run.worker_scratch + worker},
                     decoding());
      in_range_on_cpu({.input = rows_of(rgb, first - top, end - top),
                       .output = rows_of(run.output, first, end),
                       .workers = alone},
                      rule());
    });
  }

 private:
  static constexpr int kStripRows = 32;

  int margin_rows_;  // Demosaicing needs a row on each side, and must begin on an even one.
  ImageLayout strip_;
  std::size_t strip_offset_;
};

void check_range_order(const Params& params) {
  for (const std::string name : {"saturation", "value", "red", "green", "blue", "gray"}) {
    const double low = params.number(name + "_min");
    const double high = params.number(name + "_max");
    if (low <= high) continue;
    throw SettingError(name + "_min",
                       fmt::format("in_range: '{0}_min' is {1}, which is above '{0}_max' at {2}; "
                                   "only hue wraps round",
                                   name, low, high));
  }
}

std::vector<ParamSpec> in_range_params() {
  const std::string opencv_units =
      "From OpenCV's 8-bit HSV, divide saturation by 255, and double hue to get degrees.";
  std::vector<ParamSpec> params{
      ParamSpec::number("hue_min", 0, 0, kFullTurnDeg,
                        "The first hue, in degrees: red is 0, green 120 and blue 240. Double "
                        "OpenCV's hues of 0 to 179."),
      ParamSpec::number("hue_max", kFullTurnDeg, 0, kFullTurnDeg,
                        "The last hue, in degrees. Below hue_min, the range wraps round through "
                        "red."),
      ParamSpec::number("saturation_min", 0, 0, 1,
                        "The lowest saturation: grey is 0, and a pure colour 1. " + opencv_units),
      ParamSpec::number("saturation_max", 1, 0, 1, "The highest saturation. " + opencv_units)};
  const auto add_levels = [&](const std::string& name, const char* what, double lowest) {
    params.push_back(ParamSpec::number(
        name + "_min", lowest, lowest, kLargestLevel,
        fmt::format("The lowest {}, in the units of the input's samples.", what)));
    params.push_back(ParamSpec::number(name + "_max", kLargestLevel, lowest, kLargestLevel,
                                       fmt::format("The highest {}.", what)));
  };
  add_levels("value", "value (the largest of red, green and blue)", 0);
  add_levels("red", "level of red", 0);
  add_levels("green", "level of green", 0);
  add_levels("blue", "level of blue", 0);
  add_levels("gray", "grey level", -kLargestLevel);
  return params;
}

std::unique_ptr<Operation> make_in_range(const StageInput& input, const Params& params) {
  return std::make_unique<InRange>(input.spec, input.spec.format, params);
}

}  // namespace

FusedOperation make_decoding_in_range(const ImageSpec& input, std::span<const Params> stages) {
  const ColorModel model = info(input.format).model;
  const bool is_coded = model == ColorModel::yuv || model == ColorModel::bayer;
  if (!is_coded || is_deep_color(input.format)) return {};
  return {std::make_shared<DecodingInRange>(input, stages.back()), true};
}

StageType in_range_stage() {
  return {
      .name = "in_range",
      .help =
          "Makes a mask of the pixels that lie within all the ranges given, in HSV, RGB or grey. "
          "Limits are included, and one that is left at its default is no limit.",
      .params = in_range_params(),
      .reads = [](const Params&) { return Reads::gray_or_rgb; },
      .check = check_range_order,
      .make = make_in_range,
      .reference = in_range_reference,
  };
}

}  // namespace fovea
