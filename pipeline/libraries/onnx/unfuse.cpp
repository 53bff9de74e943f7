#include "pipeline/libraries/onnx/unfuse.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/libraries/onnx/model_fields.hpp"

namespace fovea::ort {
namespace {

// The numbers of fields and values in onnx.proto.
enum ModelField : std::uint8_t { kGraph = 7, kOperatorSet = 8 };
enum OperatorSetField : std::uint8_t { kSetDomain = 1, kSetVersion = 2 };
enum GraphField : std::uint8_t { kNode = 1 };
enum NodeField : std::uint8_t { kInput = 1, kOutput = 2, kOperator = 4, kAttribute = 5 };
enum AttributeField : std::uint8_t {
  kName = 1,
  kFloat = 2,
  kText = 4,
  kTensor = 5,
  kFloats = 7,
  kType = 20,
};
enum AttributeType : std::uint8_t { kFloatType = 1, kTensorType = 4 };
enum TensorField : std::uint8_t { kElementType = 2, kRawData = 9 };
constexpr char kFloat32 = 1;
constexpr std::uint64_t kFirstSetWithClipInputs = 11;

std::vector<Field> fields_of(std::string_view message, std::uint32_t number) {
  std::vector<Field> fields;
  while (!message.empty()) {
    const Field field = take_field_of(message);
    if (field.number == number) fields.push_back(field);
  }
  return fields;
}

std::string_view text_of(std::string_view message, std::uint32_t number) {
  const std::vector<Field> fields = fields_of(message, number);
  return fields.empty() ? "" : fields.back().contents;
}

std::string sized(std::uint32_t number, std::string_view contents) {
  std::string field;
  begin_sized_field(field, number, contents.size());
  return field.append(contents);
}

// A field without a length. Its tag differs from a sized field's only in the type.
std::string unsized(std::uint32_t number, Field::Type type, std::string_view value) {
  std::string field = sized(number, "");
  field.pop_back();
  field.front() = static_cast<char>(field.front() - Field::sized + type);
  return field.append(value);
}

std::string small_number(std::uint32_t number, char value) {
  return unsized(number, Field::varint, {&value, 1});
}

// As a field of a graph.
std::string node(std::string_view type, std::span<const std::string> inputs,
                 std::string_view output, std::string_view attributes = "") {
  std::string fields;
  for (const std::string& input : inputs) fields += sized(kInput, input);
  return sized(kNode,
               (fields + sized(kOutput, output) + sized(kOperator, type)).append(attributes));
}

std::string constant_node(std::string_view output, std::string_view float_bytes) {
  const std::string tensor = small_number(kElementType, kFloat32) + sized(kRawData, float_bytes);
  return node("Constant", {}, output,
              sized(kAttribute, sized(kName, "value") + sized(kTensor, tensor) +
                                    small_number(kType, kTensorType)));
}

std::string float_attribute(std::string_view name, std::string_view float_bytes) {
  return sized(kAttribute, sized(kName, name) + unsized(kFloat, Field::fixed32, float_bytes) +
                               small_number(kType, kFloatType));
}

struct Activation {
  std::string_view type;
  std::string parameters;  // Floats, back to back.

  void read_parameters(std::string_view attribute) {
    for (const Field& field : fields_of(attribute, kFloats)) {
      const bool is_packed = field.type == Field::sized;
      parameters += is_packed ? field.contents : field.encoded.substr(1);
    }
  }

  std::string nodes(const std::string& input, std::string_view output, std::uint64_t set) const {
    const bool is_clip = type == "Clip";
    std::vector<std::string> inputs{input};
    std::string constants;
    std::string attributes;
    for (std::size_t at = 0; at + sizeof(float) <= parameters.size(); at += sizeof(float)) {
      const std::string value = parameters.substr(at, sizeof(float));
      const char* name = is_clip ? (at == 0 ? "min" : "max") : (at == 0 ? "alpha" : "beta");
      if (is_clip && set >= kFirstSetWithClipInputs) {
        constants += constant_node(inputs.emplace_back(input + "/" + name), value);
      } else {
        attributes += float_attribute(name, value);
      }
    }
    return constants + node(type, inputs, output, attributes);
  }
};

// Its inputs are those of a Conv, and optionally a tensor to add before the activation.
std::string unfused_nodes(std::string_view fused, std::uint64_t set) {
  constexpr std::size_t kConvInputs = 3;
  Activation activation{"Identity"};
  std::string attributes;
  for (const Field& field : fields_of(fused, kAttribute)) {
    const std::string_view name = text_of(field.contents, kName);
    if (name == "activation") {
      activation.type = text_of(field.contents, kText);
    } else if (name == "activation_params") {
      activation.read_parameters(field.contents);
    } else {
      attributes += field.encoded;
    }
  }
  std::vector<std::string> inputs;
  for (const Field& field : fields_of(fused, kInput)) inputs.emplace_back(field.contents);
  const std::string output(text_of(fused, kOutput));
  std::string value = output + "/unfused";
  std::string nodes = node("Conv", std::span(inputs).first(std::min(inputs.size(), kConvInputs)),
                           value, attributes);
  if (inputs.size() > kConvInputs && !inputs.back().empty()) {
    const std::vector terms{value, inputs.back()};
    value += "/sum";
    nodes += node("Add", terms, value);
  }
  return nodes + activation.nodes(value, output, set);
}

std::uint64_t standard_set_version(std::string_view model) {
  for (const Field& set : fields_of(model, kOperatorSet)) {
    const std::string_view domain = text_of(set.contents, kSetDomain);
    const std::vector<Field> version = fields_of(set.contents, kSetVersion);
    if ((domain.empty() || domain == "ai.onnx") && !version.empty()) return version.back().value;
  }
  return 0;
}

bool is_fused(const Field& field) {
  return field.number == kNode && text_of(field.contents, kOperator) == "FusedConv";
}

}  // namespace

std::optional<std::string> unfuse_convolutions(std::string_view model) {
  if (std::ranges::none_of(fields_of(text_of(model, kGraph), kNode), is_fused)) return std::nullopt;
  const std::uint64_t set = standard_set_version(model);
  std::string changed;
  while (!model.empty()) {
    const Field field = take_field_of(model);
    if (field.number != kGraph) {
      changed += field.encoded;
      continue;
    }
    std::string graph;
    for (std::string_view rest = field.contents; !rest.empty();) {
      const Field part = take_field_of(rest);
      graph += is_fused(part) ? unfused_nodes(part.contents, set) : std::string(part.encoded);
    }
    changed += sized(kGraph, graph);
  }
  return changed;
}

}  // namespace fovea::ort
