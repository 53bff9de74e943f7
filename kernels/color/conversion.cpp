#include "kernels/color/conversion.hpp"

#include <map>
#include <string>

#include "kernels/color/spans.hpp"

namespace fovea {

Decoding decoding_of(const ImageSpec& input) {
  using enum PixelFormat;
  const PixelFormat format = input.format;
  const auto has_order = [&](PixelFormat bayer8) {
    return format == bayer8 || format == bayer16_format_for(bayer8);
  };
  return {.luma = rgb_to_yuv(format, ColorMatrix::bt601, ColorRange::full).y,
          .yuv = yuv_to_rgb(input.matrix, input.range),
          .gray_scale = 255 / input.white(),
          .swapped = is_blue_first(format) || format == uyvy ? 1 : 0,
          .red_x = has_order(bayer_bggr8) || has_order(bayer_grbg8) ? 1 : 0,
          .red_y = has_order(bayer_bggr8) || has_order(bayer_gbrg8) ? 1 : 0};
}

// Formats that differ only in the order of their samples share a program.
std::map<std::string, std::string> decoding_defines(PixelFormat format) {
  static const std::map<ColorModel, std::string> models{{ColorModel::gray, "FROM_GRAY"},
                                                        {ColorModel::rgb, "FROM_RGB"},
                                                        {ColorModel::yuv, "FROM_YUV"},
                                                        {ColorModel::bayer, "FROM_BAYER"}};
  const FormatInfo& facts = info(format);
  return {{models.at(facts.model), "1"},
          {"CHANNELS", std::to_string(facts.channels)},
          {"PLANES", std::to_string(facts.planes)},
          {"SAMPLE_BYTES", std::to_string(facts.sample_bytes)}};
}

namespace {

class Conversion final : public Operation {
 public:
  Conversion(const ImageSpec& input, PixelFormat output)
      : input_(input), output_{output, input.width, input.height}, decoding_(decoding_of(input)) {}

  std::optional<ImageSpec> output() const override { return output_; }
  CpuScratch cpu_scratch() const override {
    const std::size_t row_bytes = conversion_row_bytes(input_.width);
    return {.worker_bytes = kConversionScratchRows * row_bytes};
  }
  void run_cpu(const CpuRun& run) override { convert_on_cpu(run, decoding_); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    const bool to_gray = output_.format == PixelFormat::gray8;
    const GpuLaunch launch{
        {{"color/color.cl", "color/decode.cl", to_gray ? "gray/gray.cl" : "rgb/rgb.cl"},
         decoding_defines(input_.format)},
        to_gray ? "to_gray" : "to_rgb",
        span_groups(input_.width, input_.height),
        kSpanThreads,
        {kInputImage, GpuPlanes(target.input), kOutputImage,
         static_cast<int>(target.output.stride[0]), decoding_}};
    return {.passes = {{launch}}};
  }

 private:
  ImageSpec input_;
  ImageSpec output_;
  Decoding decoding_;
};

class DeepConversion final : public Operation {
 public:
  DeepConversion(const ImageSpec& input, PixelFormat output)
      : input_(input), output_(input.with_format(output)), decoding_(decoding_of(input)) {}

  std::optional<ImageSpec> output() const override { return output_; }
  void run_cpu(const CpuRun& run) override { convert_deep_on_cpu(run, decoding_); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    constexpr std::array<int, 2> kThreads{32, 8};
    GpuProgram program{
        {"gpu/border.cl", "expr/samples.cl", "color/deep_decode.cl", "color/deep_conversion.cl"},
        decoding_defines(input_.format)};
    program.defines["OUT_CHANNELS"] = std::to_string(info(output_.format).channels);
    const GpuLaunch launch{
        program,
        "convert_deep",
        {divide_up(input_.width, kThreads[0]), divide_up(input_.height, kThreads[1]), 1},
        kThreads,
        {kInputImage, static_cast<int>(target.input.stride[0]), kOutputImage,
         static_cast<int>(target.output.stride[0]), input_.width, input_.height, decoding_.red_x,
         decoding_.red_y}};
    return {.passes = {{launch}}};
  }

 private:
  ImageSpec input_;
  ImageSpec output_;
  Decoding decoding_;
};

}  // namespace

std::unique_ptr<Operation> make_conversion(const ImageSpec& input, PixelFormat output) {
  if (is_deep_color(input.format)) return std::make_unique<DeepConversion>(input, output);
  return std::make_unique<Conversion>(input, output);
}

}  // namespace fovea
