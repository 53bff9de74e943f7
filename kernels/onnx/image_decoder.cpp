// decode = "image": the network's maps as a picture, a mask or a map of classes.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "kernels/onnx/maps.hpp"
#include "kernels/onnx/parameters.hpp"

namespace fovea::onnx::maps {
namespace {

// In the order of the parameter's choices.
enum class ImageKind : std::uint8_t { automatic, values, color, mask, classes };

constexpr int kAllChannels = -1;
constexpr float kWhiteLevel = 255;

// The parameters, and the output that they apply to.
struct ImageRequest {
  const MapTensor& source;
  const InputFormat& format;
  int channel;
  Activation activation;
  double mask_threshold;
  bool has_labels;

  int channels() const { return source.maps.channels; }
  bool is_class_map() const {
    const TensorType type = source.spec.type;
    return channels() == 1 && (type == TensorType::int32 || type == TensorType::int64);
  }
  bool activates() const {
    return activation == Activation::sigmoid || activation == Activation::softmax;
  }
  bool ends_with(Activation last) const {
    if (activates()) return activation == last;
    return source.spec.scores == (last == Activation::sigmoid ? Scores::sigmoid : Scores::softmax);
  }
};

ImageKind usual_kind(const ImageRequest& request) {
  if (request.is_class_map()) {
    return request.channel == kAllChannels ? ImageKind::classes : ImageKind::mask;
  }
  if (request.channels() == 1 || request.channel != kAllChannels) {
    return request.source.spec.type == TensorType::boolean ? ImageKind::mask : ImageKind::values;
  }
  const bool is_picture =
      request.channels() == 3 && !request.has_labels && !request.ends_with(Activation::softmax);
  if (is_picture) return ImageKind::values;
  if (request.ends_with(Activation::sigmoid) || !holds_scores(request.source.spec.type)) {
    throw Error("the output has {} independent maps; choose one with 'output_channel'",
                request.channels());
  }
  return ImageKind::classes;
}

// One channel, or red, green and blue. A colour's levels undo the input's normalisation.
PixelRule channel_rule(int pixel, const ImageRequest& request) {
  PixelRule rule{.pixel = pixel, .activation = ACTIVATE_NONE, .planes = 1};
  if (request.activation == Activation::sigmoid) rule.activation = ACTIVATE_SIGMOID;
  if (request.activation == Activation::softmax) rule.activation = ACTIVATE_SOFTMAX;
  if (request.channel == kAllChannels && request.channels() > 1) {
    if (request.channels() != 3) {
      throw Error(
          "the output has {} channels, and an image has 1 or 3; choose one with "
          "'output_channel'",
          request.channels());
    }
    rule.planes = 3;
  }
  const InputFormat& format = request.format;
  for (int index = 0; index < rule.planes; ++index) {
    const int color = format.channels == Channels::bgr ? 2 - index : index;
    PixelPlane& plane = rule.plane[index];
    plane = {rule.planes == 3 ? color : std::max(request.channel, 0), 1, 0};
    if (request.ends_with(Activation::sigmoid) || request.ends_with(Activation::softmax)) {
      plane.gain = kWhiteLevel;
    } else if (request.source.spec.type != TensorType::uint8 && format.scale > 0) {
      const int normalised = plane.channel < format.tensor_channels ? plane.channel : 0;
      plane.gain = format.deviation[normalised] / format.scale;
      plane.offset = format.mean[normalised] / format.scale;
    }
  }
  return rule;
}

PixelRule mask_rule(const ImageRequest& request) {
  const bool is_exclusive = request.channels() > 1 && request.activation == Activation::automatic &&
                            !request.ends_with(Activation::sigmoid) &&
                            request.source.spec.type != TensorType::boolean;
  const bool takes_all = request.channel == kAllChannels;
  if (request.is_class_map() || is_exclusive ||
      (takes_all && request.ends_with(Activation::softmax) && request.channels() > 1)) {
    const auto wanted = static_cast<float>(request.channel);
    return {.pixel = PIXEL_IS_CLASS,
            .first_class = takes_all ? 1 : wanted,
            .last_class = takes_all ? INFINITY : wanted};
  }
  if (takes_all && request.channels() > 1) {
    throw Error("the output has {} maps; choose the mask's with 'output_channel'",
                request.channels());
  }
  const TensorSpec& spec = request.source.spec;
  const bool is_float = spec.type == TensorType::float32 || spec.type == TensorType::float16;
  if (is_float && request.activation == Activation::automatic && !spec.holds_probabilities()) {
    throw Error(
        "a mask needs 'activation': sigmoid if the output holds logits, or none to "
        "compare its own values with 'mask_threshold'");
  }
  PixelRule rule = channel_rule(PIXEL_THRESHOLD, request);
  double limit = request.mask_threshold;
  if (rule.activation == ACTIVATE_SIGMOID) {
    // Comparing logits needs no exponential, so every back end gives the same mask.
    const double probability = std::clamp(limit, 0.0, 1.0);
    limit = std::log(probability / (1 - probability));
    rule.activation = ACTIVATE_NONE;
  }
  rule.limit = static_cast<float>(limit);
  return rule;
}

PixelRule rule_for(ImageKind kind, const ImageRequest& request) {
  constexpr int kMaxClasses = 256;
  if (request.channel >= request.channels() && !request.is_class_map()) {
    throw Error("'output_channel' is {}, but the output's channels are 0 to {}", request.channel,
                request.channels() - 1);
  }
  if (request.activation == Activation::softmax && request.channels() == 1) {
    throw Error("the softmax of one channel is always 1; use activation = \"sigmoid\"");
  }
  if (kind == ImageKind::automatic) kind = usual_kind(request);
  if (kind == ImageKind::mask) return mask_rule(request);
  if (request.is_class_map() && request.channel != kAllChannels) {
    throw Error("in a map of classes, 'output_channel' picks the class for image = \"mask\"");
  }
  if (kind == ImageKind::values) return channel_rule(PIXEL_VALUES, request);
  if (kind == ImageKind::color) return channel_rule(PIXEL_COLOR, request);
  if (request.channels() > kMaxClasses) {
    throw Error("an image has room for {} classes, and the output has {}; use image = \"mask\"",
                kMaxClasses, request.channels());
  }
  if (request.channel != kAllChannels) {
    throw Error("for one class, use 'output_channel' with image = \"mask\"");
  }
  return {.pixel = PIXEL_CLASS};
}

ImageSpec image_for(const PixelRule& rule, const CellWindow& window) {
  ImageSpec spec{rule.planes == 3 ? PixelFormat::rgb8 : PixelFormat::gray8,
                 window.right - window.left, window.bottom - window.top};
  if (rule.pixel == PIXEL_VALUES) {
    spec.format = rule.planes == 3 ? PixelFormat::rgb_float32 : PixelFormat::float32;
    // The values have the input's range, unless a mean has moved that.
    if (rule.plane[0].offset == 0) spec.float_white = kWhiteLevel / rule.plane[0].gain;
    constexpr float kRounding = 1e-6F;
    if (std::abs(spec.float_white - 1) < kRounding) spec.float_white = 1;
  }
  check_size(spec);
  return spec;
}

class ImageDecoder final : public Decoder {
 public:
  ImageDecoder(MapTensor source, const DecoderInput& input) : source_(std::move(source)) {
    const Transform to_tensor = Transform::from_resized(source_.maps.width, source_.maps.height,
                                                        input.format.width, input.format.height);
    window_ = cells_in_frame(source_.maps, to_tensor, input.placement);
    to_frame_ = input.tensor_to_frame() * to_tensor *
                Transform::scale_and_shift(1, 1, window_.left, window_.top);
    const Params& params = input.params;
    rule_ = rule_for(params.choice<ImageKind>("image"),
                     {source_, input.format, static_cast<int>(params.integer("output_channel")),
                      params.choice<Activation>("activation"), params.number("mask_threshold"),
                      !input.labels.empty()});
    output_ = image_for(rule_, window_);
  }

  std::vector<TensorSpec> tensors() const override { return {source_.spec}; }
  std::optional<ImageSpec> output() const override { return output_; }
  Transform transform() const override { return to_frame_; }

  CpuScratch cpu_scratch() const override { return {.worker_bytes = row_scratch_bytes(window_)}; }
  void run_cpu(const CpuRun& run, std::span<const std::byte* const> tensors) override {
    map_image_on_cpu(run, tensors[0], source_, window_, rule_);
  }

  void add_to_recipe(const GpuTarget& target, std::span<const BufferId> tensors,
                     GpuRecipe& recipe) override {
    constexpr std::array<int, 2> kThreads{32, 8};
    const GpuLaunch launch{
        map_program("onnx/map_image.cl", source_.spec.type),
        "map_image",
        {divide_up(output_.width, kThreads[0]), divide_up(output_.height, kThreads[1]), 1},
        kThreads,
        {tensors[0], source_.maps, window_, rule_, kOutputImage,
         static_cast<int>(target.output.stride[0])}};
    pass_ = static_cast<int>(recipe.passes.size());
    recipe.passes.push_back({launch});
  }
  void run_gpu(GpuRun& run) override { run.enqueue(pass_); }

 private:
  MapTensor source_;
  CellWindow window_{};
  Transform to_frame_;
  PixelRule rule_{};
  ImageSpec output_;
  int pass_ = 0;
};

std::unique_ptr<Decoder> make_image_decoder(const DecoderInput& input) {
  std::vector<MapTensor> found;
  for (const TensorSpec& output : input.outputs) {
    if (auto maps = as_maps(output, input)) found.push_back(std::move(*maps));
  }
  if (found.empty()) {
    throw Error(
        "no output holds an image, such as [1, channels, height, width]; for another kind of "
        "network, set 'decode' to classes, keypoints, yolo or yolox");
  }
  require_one_output(found.size(), "an image");
  return std::make_unique<ImageDecoder>(found.front(), input);
}

}  // namespace
}  // namespace fovea::onnx::maps

namespace fovea::onnx {

DecoderType image_decoder() { return {.name = "image", .make = maps::make_image_decoder}; }

}  // namespace fovea::onnx
