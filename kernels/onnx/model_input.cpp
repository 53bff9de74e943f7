#include "kernels/onnx/model_input.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/error.hpp"
#include "kernels/onnx/model_metadata.hpp"
#include "kernels/onnx/parameters.hpp"

namespace fovea::onnx {
namespace {

// Networks that halve their maps five times, as most do, need sides that are multiples of this.
constexpr int kUsualStride = 32;
constexpr int kUsualDetectorSide = 640;
constexpr int kUsualClassifierSide = 224;
constexpr float kDetectorPadding = 114;
constexpr int kMaxBatch = 256;

// Positions in the input's shape.
struct InputAxes {
  std::size_t channels = 0;
  std::size_t height = 0;
  std::size_t width = 0;
};

bool is_open(std::int64_t size) { return size == TensorSpec::kDynamic; }
bool counts_colors(std::int64_t size) { return size == 1 || size == 3; }
bool finds_boxes(const Params& params) { return params.text("decode").starts_with("yolo"); }

const TensorSpec& image_input(const Network& network) {
  if (network.inputs.size() != 1) {
    throw Error("the model must have one input, an image, and it has {}", network.inputs.size());
  }
  const TensorSpec& input = network.inputs.front();
  if (input.type > TensorType::uint8) {
    throw Error("the model's input must be float32, float16 or uint8");
  }
  if (input.shape.size() != 3 && input.shape.size() != 4) {
    throw Error("the model's input must be an image, such as [1, 3, H, W] or [1, H, W, 3]");
  }
  return input;
}

Layout choose_layout(const std::vector<std::int64_t>& shape, const Params& params) {
  if (params.text("layout") != "auto") {
    return params.text("layout") == "nchw" ? Layout::nchw : Layout::nhwc;
  }
  constexpr int kMaxColors = 4;
  const std::int64_t first = shape[shape.size() - 3];
  const std::int64_t last = shape.back();
  if (counts_colors(first)) return Layout::nchw;
  const bool ends_in_colors = is_open(last) ? first > kMaxColors : last <= kMaxColors;
  return ends_in_colors ? Layout::nhwc : Layout::nchw;
}

InputAxes axes_of(Layout layout, std::size_t rank) {
  const std::size_t first = rank - 3;
  return layout == Layout::nchw ? InputAxes{first, first + 1, first + 2}
                                : InputAxes{first + 2, first, first + 1};
}

int choose_channel_count(const TensorSpec& input, Layout layout, const Params& params) {
  const std::int64_t stated = input.shape[axes_of(layout, input.shape.size()).channels];
  // An open first size among three is the batch of grey images.
  const bool is_batch = input.shape.size() == 3 && layout == Layout::nchw;
  if (is_open(stated)) return is_batch || params.text("channels") == "gray" ? 1 : 3;
  if (counts_colors(stated)) return static_cast<int>(stated);
  throw Error("the model's input must have 1 or 3 channels, and in the layout {} it has {}",
              layout == Layout::nchw ? "nchw" : "nhwc", stated);
}

// 0 if neither the model nor the parameter says.
int required_side(std::int64_t stated, std::string_view name, const Params& params) {
  const std::int64_t given = params.integer(name);
  if (is_open(stated)) return static_cast<int>(given);
  if (stated < 1 || stated > kMaxTensorSide) {
    throw Error("the {} of the model's input must be from 1 to {}", name, kMaxTensorSide);
  }
  if (given != 0 && given != stated) {
    throw Error("'{0}' is {1}, but the model's {0} is fixed at {2}", name, given, stated);
  }
  return static_cast<int>(stated);
}

InputSize usual_size(const Network& network, const ImageSpec& frame, const Params& params) {
  if (const auto stated = stated_size(network)) return *stated;
  if (finds_boxes(params)) return {kUsualDetectorSide, kUsualDetectorSide};
  if (params.text("decode") == "classes") return {kUsualClassifierSide, kUsualClassifierSide};
  return {frame.width, frame.height};
}

// Fills in each side that is 0. With one side given, the other keeps the frame's proportions.
InputSize completed_size(InputSize size, InputSize usual, const ImageSpec& frame) {
  const auto side = [](double exact) {
    return static_cast<int>(std::clamp<double>(std::round(exact), 1, kMaxTensorSide));
  };
  const double aspect = static_cast<double>(frame.width) / frame.height;
  if (size.width == 0 && size.height == 0) return {side(usual.width), side(usual.height)};
  return {size.width != 0 ? size.width : side(size.height * aspect),
          size.height != 0 ? size.height : side(size.width / aspect)};
}

std::array<float, 3> by_channel(std::string_view name, int channels, const Params& params) {
  const std::vector<double>& given = params.list(name);
  if (given.size() != 1 && std::ssize(given) != channels) {
    throw Error("'{}' has {} numbers, and the model's input has {} channel{}", name, given.size(),
                channels, channels == 1 ? "" : "s");
  }
  std::array<float, 3> values{};
  for (std::size_t channel = 0; channel < values.size(); ++channel) {
    values[channel] = static_cast<float>(given[channel % given.size()]);
  }
  return values;
}

Fit choose_fit(const Params& params) {
  if (params.text("fit") != "auto") return static_cast<Fit>(params.choice<int>("fit") - 1);
  if (params.text("decode") == "yolox") return Fit::letterbox_top_left;
  return finds_boxes(params) ? Fit::letterbox : Fit::stretch;
}

// Without its size.
InputFormat choose_format(const TensorSpec& input, const Params& params) {
  const Layout layout = choose_layout(input.shape, params);
  const int channels = choose_channel_count(input, layout, params);
  const double scale = params.number("scale");
  const bool takes_levels = input.type == TensorType::uint8 && scale == kDefaultScale;
  return {.type = input.type,
          .layout = layout,
          .channels = channels == 1 ? Channels::gray : params.choice<Channels>("channels"),
          .tensor_channels = channels,
          .fit = choose_fit(params),
          .padding = finds_boxes(params) ? kDetectorPadding : 0,
          .scale = takes_levels ? 1 : static_cast<float>(scale),
          .mean = by_channel("mean", channels, params),
          .deviation = by_channel("std", channels, params)};
}

ModelInput input_of_size(const Network& network, const InputFormat& format, InputSize size) {
  ModelInput input{format, network.inputs.front()};
  input.format.width = size.width;
  input.format.height = size.height;
  std::vector<std::int64_t>& shape = input.tensor.shape;
  const InputAxes axes = axes_of(format.layout, shape.size());
  shape[axes.channels] = format.tensor_channels;
  shape[axes.height] = size.height;
  shape[axes.width] = size.width;
  if (shape.size() == 4) {
    if (shape[0] > kMaxBatch) throw Error("the model's batch must be at most {}", kMaxBatch);
    shape[0] = std::max<std::int64_t>(shape[0], 1);
    input.batch = static_cast<int>(shape[0]);
  }
  input.outputs = network.outputs_for(input.tensor);
  return input;
}

}  // namespace

ModelInput choose_input(const Network& network, const ImageSpec& frame, const Params& params) {
  const TensorSpec& input = image_input(network);
  const InputFormat format = choose_format(input, params);
  const InputAxes axes = axes_of(format.layout, input.shape.size());
  const InputSize required{required_side(input.shape[axes.width], "width", params),
                           required_side(input.shape[axes.height], "height", params)};
  const InputSize size = completed_size(required, usual_size(network, frame, params), frame);
  const InputSize rounded{required.width != 0 ? size.width : round_up(size.width, kUsualStride),
                          required.height != 0 ? size.height : round_up(size.height, kUsualStride)};
  try {
    return input_of_size(network, format, size);
  } catch (const Error&) {
    // A model cannot state that its sides must be multiples of something; it can only fail.
    if (rounded.width == size.width && rounded.height == size.height) throw;
    return input_of_size(network, format, rounded);
  }
}

}  // namespace fovea::onnx
