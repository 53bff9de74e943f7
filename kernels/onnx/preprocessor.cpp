#include "kernels/onnx/preprocessor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/color/spans.hpp"
#include "kernels/onnx/preprocessing.hpp"

namespace fovea::onnx {
namespace {

// The position is rounded to a float, as in OpenCV, since that decides how the weights round.
LinearTaps linear_taps(int index, int frame_size, int resized_size) {
  const double step = 1 / (static_cast<double>(resized_size) / frame_size);
  const auto position = static_cast<float>((index + 0.5) * step - 0.5);
  const int before = static_cast<int>(std::floor(position));
  const float fraction = position - static_cast<float>(before);
  const auto inside = [&](int tap) { return std::clamp(tap, 0, frame_size - 1); };
  return {inside(before), inside(fraction == 0 ? before : before + 1), 1 - fraction, fraction};
}

TensorCoding tensor_coding(const ImageSpec& frame, const InputFormat& format) {
  const bool planar = format.layout == Layout::nchw || format.tensor_channels == 1;
  const bool gray = format.channels == Channels::gray || format.tensor_channels == 1 ||
                    info(frame.format).model == ColorModel::gray;
  const bool reversed = is_blue_first(frame.format) != (format.channels == Channels::bgr);
  const double levels_per_unit = 255.0 / frame.white();
  TensorCoding coding{
      .width = format.width,
      .height = format.height,
      .placement = place_frame(frame, format),
      .channels = format.tensor_channels,
      .element_bytes = static_cast<int>(TensorSpec{.type = format.type}.element_bytes()),
      .pixel_step = planar ? 1 : format.tensor_channels,
      .channel_step = planar ? format.width * format.height : 1,
      .gray = gray ? 1 : 0,
      .reversed = reversed && !gray ? 1 : 0,
      .padding = static_cast<float>(format.padding / levels_per_unit)};
  for (int channel = 0; channel < format.tensor_channels; ++channel) {
    const double deviation = format.deviation[channel];
    coding.gain[channel] = static_cast<float>(levels_per_unit * format.scale / deviation);
    // It is never -0, so the sign of a sample of zero cannot show.
    coding.bias[channel] = static_cast<float>((0.0 - format.mean[channel]) / deviation);
  }
  return coding;
}

PreprocessingScratch preprocessing_scratch(const ImageSpec& frame, int tensor_width) {
  constexpr std::size_t kColors = 3;
  PreprocessingScratch scratch;
  const auto add = [&](std::size_t bytes) {
    return std::exchange(scratch.bytes, scratch.bytes + bytes);
  };
  // The frame may begin anywhere in a row, so its last vector may end beyond that.
  scratch.plane_lanes = round_up(tensor_width, kRowAlignmentPixels) + kRowAlignmentPixels;
  const std::size_t plane_bytes = scratch.plane_lanes * sizeof(float);
  const std::size_t row_bytes = conversion_row_bytes(frame.width);
  scratch.conversion = add(kConversionScratchRows * row_bytes);
  scratch.decoded = add(kColors * row_bytes * info(frame.format).sample_bytes);
  scratch.gathered = add(2 * plane_bytes);
  scratch.resampled = {add(kColors * plane_bytes), add(kColors * plane_bytes)};
  scratch.blended = add(kColors * plane_bytes);
  return scratch;
}

// The tensor's format is an argument, so there is one program for each family of pixel formats.
GpuProgram preprocessor_program(PixelFormat format) {
  GpuProgram program{{"color/color.cl", "color/decode.cl", "expr/samples.cl"},
                     decoding_defines(format)};
  if (is_deep_color(format)) {
    program.files.insert(program.files.end(), {"gpu/border.cl", "color/deep_decode.cl"});
  }
  program.files.insert(program.files.end(), {"onnx/frame_pixels.cl", "onnx/preprocessor.cl"});
  return program;
}

class FusedPreprocessor final : public Preprocessor {
 public:
  FusedPreprocessor(const ImageSpec& frame, const InputFormat& format) : plan_(frame, format) {}

  std::size_t cpu_worker_bytes() const override { return plan_.scratch.bytes; }
  void run_cpu(const CpuRun& run, std::byte* tensor) const override {
    preprocess_on_cpu(run, plan_, tensor);
  }

  GpuLaunch gpu_launch(const GpuTarget& target, GpuRecipe& recipe, BufferId tensor) const override {
    constexpr std::array<int, 2> kThreads{32, 8};
    const TensorCoding& coding = plan_.coding;
    return {preprocessor_program(plan_.frame.format),
            "make_tensor",
            {divide_up(coding.width, kThreads[0]), divide_up(coding.height, kThreads[1]), 1},
            kThreads,
            {kInputImage, GpuPlanes(target.input), plan_.decoding, recipe.add_filled(plan_.columns),
             recipe.add_filled(plan_.rows), coding, tensor}};
  }

 private:
  Preprocessing plan_;
};

}  // namespace

int fixed_point_weight(float weight) {
  return static_cast<int>(std::lrint(weight * (1 << kLinearWeightBits)));
}

Preprocessing::Preprocessing(const ImageSpec& frame_spec, const InputFormat& format)
    : frame(frame_spec),
      decoding(decoding_of(frame)),
      coding(tensor_coding(frame, format)),
      scratch(preprocessing_scratch(frame, format.width)) {
  const Placement& placement = coding.placement;
  for (int y = 0; y < placement.height; ++y) {
    rows.push_back(linear_taps(y, frame.height, placement.height));
  }
  for (int x = 0; x < placement.width; ++x) {
    LinearTaps taps = linear_taps(x, frame.width, placement.width);
    // OpenCV weighs an edge's column once, but an edge's row twice.
    if (taps.first == taps.second) taps = {taps.first, taps.first, 1, 0};
    columns.push_back(taps);
  }

  for (int x = 0; x < round_up(placement.width, kRowAlignmentPixels); ++x) {
    const LinearTaps& taps = columns[std::min(x, placement.width - 1)];
    column_starts.push_back(taps.first);
    first_weights.push_back(taps.first_weight);
    second_weights.push_back(taps.second_weight);
    fixed_weights.push_back(fixed_point_weight(taps.first_weight) |
                            fixed_point_weight(taps.second_weight) << 16);
  }
  padding_row.assign(scratch.plane_lanes, coding.padding);
}

double letterbox_ratio(const ImageSpec& frame, const InputFormat& format) {
  return std::min(static_cast<double>(format.width) / frame.width,
                  static_cast<double>(format.height) / frame.height);
}

// Ultralytics rounds the size, with ties to even as Python does, and YOLOX rounds it down.
Placement place_frame(const ImageSpec& frame, const InputFormat& format) {
  if (format.fit == Fit::stretch) return {0, 0, format.width, format.height};
  const bool centred = format.fit == Fit::letterbox;
  const double ratio = letterbox_ratio(frame, format);
  const auto resized = [&](int size) {
    return std::max(1, static_cast<int>(centred ? std::nearbyint(size * ratio) : size * ratio));
  };
  const int width = resized(frame.width);
  const int height = resized(frame.height);
  if (!centred) return {0, 0, width, height};
  return {(format.width - width) / 2, (format.height - height) / 2, width, height};
}

std::unique_ptr<Preprocessor> make_preprocessor(const ImageSpec& frame, const InputFormat& format) {
  return std::make_unique<FusedPreprocessor>(frame, format);
}

}  // namespace fovea::onnx
