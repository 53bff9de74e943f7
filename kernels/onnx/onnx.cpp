// The onnx stage: a user's neural network.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/name_list.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/onnx/decoder.hpp"
#include "kernels/onnx/maps.hpp"
#include "kernels/onnx/model_input.hpp"
#include "kernels/onnx/model_metadata.hpp"
#include "kernels/onnx/network_operation.hpp"
#include "kernels/onnx/parameters.hpp"

namespace fovea {
namespace onnx {

DecoderType yolo_decoder();
DecoderType yolox_decoder();

namespace {

// What a model is checked with when it is read, before the frames' size is known.
constexpr ImageSpec kTrialFrame{PixelFormat::rgb8, 256, 256};

const DecoderType& chosen_decoder(const Params& params) {
  static const std::array types{image_decoder(), classes_decoder(), keypoints_decoder(),
                                yolo_decoder(), yolox_decoder()};
  return *std::ranges::find(types, params.text("decode"), &DecoderType::name);
}

std::vector<std::string> chosen_labels(const Params& params) {
  std::vector<std::string> labels = split_names(params.text("labels"));
  if (!labels.empty()) return labels;
  for (std::string_view lines = params.text("model_labels"); !lines.empty();) {
    labels.emplace_back(take_field(lines, '\n'));
  }
  return labels;
}

// "'images' float32 [?, 3, 640, 640]"
std::string describe_tensors(const std::vector<TensorSpec>& tensors) {
  std::vector<std::string> texts;
  for (const TensorSpec& tensor : tensors) {
    std::vector<std::string> sizes;
    for (const std::int64_t size : tensor.shape) {
      sizes.push_back(size == TensorSpec::kDynamic ? "?" : std::to_string(size));
    }
    texts.push_back(
        fmt::format("'{}' {} [{}]", tensor.name, tensor.type_name, fmt::join(sizes, ", ")));
  }
  return texts.empty() ? "none" : fmt::format("{}", fmt::join(texts, ", "));
}

// Those that the decoder may read, as if the batch held only the frame.
std::vector<TensorSpec> offered_outputs(const ModelInput& input, const std::string& name) {
  std::vector<TensorSpec> offered;
  std::vector<std::string> names;
  for (TensorSpec output : input.outputs) {
    names.push_back(output.name);
    if (!output.shape.empty() && output.shape[0] == input.batch) output.shape[0] = 1;
    if (name.empty() || output.name == name) offered.push_back(std::move(output));
  }
  if (offered.empty()) throw Error("{}", unknown_name_message("output", name, names));
  return offered;
}

std::unique_ptr<Operation> join_parts(const StageInput& stage, const Params& params,
                                      const ModelInput& input) {
  const std::vector<std::string> labels = chosen_labels(params);
  std::unique_ptr<Decoder> decoder = chosen_decoder(params).make(
      {stage, params, input.format, place_frame(stage.spec, input.format),
       offered_outputs(input, params.text("output")), labels});
  NetworkRun run{stage.network, input.tensor};
  for (const TensorSpec& read : decoder->tensors()) {
    run.outputs.push_back(*std::ranges::find(input.outputs, read.name, &TensorSpec::name));
  }
  return make_network_operation(make_preprocessor(stage.spec, input.format), std::move(run),
                                std::move(decoder));
}

std::unique_ptr<Operation> make_onnx(const StageInput& stage, const Params& params) {
  if (!stage.network) throw SettingError("model", "onnx: its 'model' has not been loaded");
  const Network& network = *stage.network;
  std::vector<TensorSpec> outputs = network.outputs;
  try {
    const ModelInput input = choose_input(network, stage.spec, params);
    // A model need not declare its outputs' shapes, and those found are more use.
    outputs = input.outputs;
    return join_parts(stage, params, input);
  } catch (const Error& error) {
    throw SettingError(
        "model", fmt::format("onnx: {}\n  model: {}\n  inputs: {}\n  outputs: {}", error.what(),
                             params.text("model"), describe_tensors(network.inputs),
                             describe_tensors(outputs)));
  }
}

void read_onnx_network(const Network& network, ParamMap& given) {
  given["sha256"] = network.sha256;
  given["model_labels"] = fmt::format("{}", fmt::join(stated_labels(network), "\n"));
  // It owns nothing: the caller holds the network for longer than this trial.
  const std::shared_ptr<const Network> borrowed(std::shared_ptr<void>(), &network);
  make_onnx({.spec = kTrialFrame, .network = borrowed}, find_stage_type("onnx").bind(given));
}

std::vector<TableSpec> declare_onnx_tables(const Params& params) {
  const DecoderType& decoder = chosen_decoder(params);
  if (decoder.tables == nullptr) return {};
  return decoder.tables(params, chosen_labels(params));
}

}  // namespace
}  // namespace onnx

StageType onnx_stage() {
  return {
      .name = "onnx",
      .help =
          "Runs a neural network from an ONNX file. It makes a mask or a map, or it lists classes, "
          "keypoints or boxes and passes its image on.",
      .params = onnx::param_specs(),
      .tables = onnx::declare_onnx_tables,
      .make = onnx::make_onnx,
      .read_network = onnx::read_onnx_network,
  };
}

}  // namespace fovea
