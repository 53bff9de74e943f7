// ONNX models, as far as Fovea reads them before ONNX Runtime does.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.hpp"
#include "kernels/onnx/model_metadata.hpp"
#include "kernels/onnx/parameters.hpp"
#include "pipeline/libraries/onnx/model_fields.hpp"
#include "pipeline/libraries/onnx/model_file.hpp"
#include "pipeline/libraries/onnx/probabilities.hpp"
#include "pipeline/libraries/onnx/unfuse.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fovea::fuzz {
namespace {

// The numbers of fields are those of onnx.proto.
std::string onnx_field(std::uint32_t number, std::string_view contents) {
  std::string field;
  ort::begin_sized_field(field, number, contents.size());
  return field.append(contents);
}

std::string onnx_node(std::string_view type, const std::vector<std::string>& inputs,
                      std::string_view output, const std::string& attributes = "") {
  std::string node;
  for (const std::string& input : inputs) node += onnx_field(1, input);
  return onnx_field(1, node + onnx_field(2, output) + onnx_field(4, type) + attributes);
}

std::string onnx_model(const std::string& graph, char operator_set = 13) {
  return "\x08\x08" + onnx_field(7, graph) + onnx_field(8, std::string{'\x10', operator_set});
}

// Two floats in the file "weights".
std::string external_tensor(std::string_view key, std::string_view value) {
  const auto entry = [](std::string_view name, std::string_view text) {
    return onnx_field(13, onnx_field(1, name) + onnx_field(2, text));
  };
  return "\x08\x02\x10\x01" + entry("location", "weights") + entry(key, value) + "\x70\x01";
}

void run_model_file(std::string_view input) {
  static const bool has_weights =
      (std::ofstream(scratch_folder() / "weights") << "0123456789abcdef").good();
  require(has_weights, "the weights can be written");
  const ort::ModelFile model = ort::read_model_file(store(input));
  require(model.weight_files.empty() == (model.bytes == input), "only external data is changed");
  ort::ModelFile again;
  require(!refusal_of([&] { again = ort::read_model_file(store(model.bytes)); }) &&
              again.weight_files.empty(),
          "ONNX Runtime is left no file to open");
}

Inputs model_file_seeds() {
  const std::string constant = onnx_field(5, onnx_field(5, external_tensor("length", "8")));
  const std::string branch = onnx_field(5, onnx_field(6, onnx_node("Constant", {}, "c", constant)));
  return {onnx_model(onnx_node("Relu", {"x"}, "y")),
          onnx_model(onnx_field(5, external_tensor("offset", "4"))),
          onnx_model(onnx_node("If", {"x"}, "y", branch))};
}

Scores scores_of(std::string_view model) {
  std::vector<TensorSpec> outputs{{.name = "y"}, {.name = std::string(model) + "?"}};
  ort::mark_final_activations(model, outputs);
  require(outputs[1].scores == Scores::unknown, "an output that no node makes is not marked");
  return outputs[0].scores;
}

void run_model_graph(std::string_view input) {
  scores_of(input);
  const std::optional<std::string> unfused = ort::unfuse_convolutions(input);
  if (!unfused) return;
  require(*unfused != input, "a fused node is replaced");
  require(!refusal_of([&] { scores_of(*unfused); }), "an unfused model is well formed");
}

Inputs model_graph_seeds() {
  const auto activation = [](std::string_view name, const std::string& floats) {
    return onnx_field(5, onnx_field(1, "activation") + onnx_field(4, name)) +
           onnx_field(5, onnx_field(1, "activation_params") + floats);
  };
  const std::string clip = activation("Clip", onnx_field(7, "aaaabbbb"));
  return {onnx_model(onnx_node("Gemm", {"x", "w"}, "a") + onnx_node("Softmax", {"a"}, "b") +
                     onnx_node("Reshape", {"b", "s"}, "y")),
          onnx_model(onnx_node("FusedConv", {"x", "w", "b", "z"}, "y", clip)),
          onnx_model(onnx_node("FusedConv", {"x", "w"}, "y", clip), 9),
          onnx_model(onnx_node("FusedConv", {"x", "w"}, "y", activation("LeakyRelu", "=aaaa")))};
}

struct MetadataOnly final : Network {
  MetadataOnly(const std::string& key, std::string_view value) { metadata[key] = value; }
  std::vector<TensorSpec> outputs_for(const TensorSpec& /*input*/) const override { return {}; }
};

void run_model_metadata(std::string_view input) {
  const std::vector<std::string> labels = onnx::stated_labels(MetadataOnly("names", input));
  require(labels.size() <= onnx::kMaxLabels, "the labels are within the limit");
  for (const std::string& label : labels) {
    require(!label.empty() && valid_utf8(label) == label &&
                std::ranges::none_of(label, [](unsigned char letter) { return letter < ' '; }),
            "a label is one line of valid text");
  }
  if (const auto size = onnx::stated_size(MetadataOnly("imgsz", input))) {
    require(std::min(size->width, size->height) >= 1 &&
                std::max(size->width, size->height) <= onnx::kMaxTensorSide,
            "a size is within the limits");
  }
}

Inputs model_metadata_seeds() {
  return {R"({0: 'person', 1: "dog's\tbed", 3: 'caf\xe9 \U0001f600'})",
          R"({"0": "\ud83d\ude00", "1": 7})", R"(["a", 'é', b, ""])", "[480, 640]", "(32,)"};
}

}  // namespace

Targets model_targets() {
  return {{"model_file", run_model_file, model_file_seeds},
          {"model_graph", run_model_graph, model_graph_seeds},
          {"model_metadata", run_model_metadata, model_metadata_seeds}};
}

}  // namespace fovea::fuzz
