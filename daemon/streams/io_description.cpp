#include "daemon/streams/io_description.hpp"

#include <array>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "daemon/config/json_node.hpp"
#include "daemon/sources/live_ranges.hpp"
#include "daemon/sources/source_kind.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "daemon/streams/json_tree.hpp"

namespace fovea {
namespace {

// In the order of their enums.
constexpr std::array kParamTypeNames{"flag", "integer",  "number", "choice",
                                     "text", "integers", "numbers"};
constexpr std::array kUriFormNames{"exact", "named", "address", "path"};

TomlNode param_declarations(std::span<const ParamSpec> params) {
  TomlNode list = json_list("params");
  for (const ParamSpec& param : params) {
    const std::string type = kParamTypeNames.at(static_cast<std::size_t>(param.type));
    list.children.push_back(json_object(
        {}, {node_of("name", param.name), node_of("type", type), node_of("help", param.help),
             node_of("default", param.default_value), node_of("min", param.min),
             node_of("max", param.max), json_texts("choices", param.choices)}));
  }
  return list;
}

TomlNode source_declarations() {
  TomlNode list = json_list("sources");
  for (const SourceKind& kind : source_kinds()) {
    const std::string form = kUriFormNames.at(static_cast<std::size_t>(kind.form));
    list.children.push_back(json_object(
        {},
        {node_of("name", kind.type.name), node_of("help", kind.type.help), node_of("form", form),
         json_texts("path_prefixes", kind.path_prefixes), json_texts("presets", kind.presets),
         param_declarations(kind.type.params), json_texts("live_params", kind.type.live_params)}));
  }
  return list;
}

TomlNode sink_declarations() {
  TomlNode list = json_list("sinks");
  for (const SinkType& type : sink_types()) {
    if (type.is_implied != nullptr) continue;
    list.children.push_back(
        json_object({}, {node_of("name", type.name), node_of("help", type.help),
                         node_of("key", type.key), param_declarations(type.params)}));
  }
  return list;
}

// `redacted` names the parameters that have lost a password, so that no client sends them back.
void add_public_params(TomlNode& owner, const ParamMap& params) {
  TomlNode values = json_object("params");
  std::vector<std::string> redacted;
  for (const auto& [name, value] : params) {
    const auto* text = std::get_if<std::string>(&value);
    const ParamValue shown = text != nullptr ? ParamValue(public_text(*text)) : value;
    if (shown != value) redacted.push_back(name);
    values.children.push_back(node_of(name, shown));
  }
  owner.children.push_back(std::move(values));
  owner.children.push_back(json_texts("redacted", redacted));
}

std::vector<LiveRange> live_ranges_of(const HostedStream& stream) try {
  const auto* camera = dynamic_cast<const LiveRanges*>(&stream.source().source());
  return camera != nullptr ? camera->live_ranges() : std::vector<LiveRange>();
} catch (const Error&) {
  return {};  // The stream's state says why it has no camera to ask.
}

TomlNode source_in_use(const HostedStream& stream) {
  SourceSpec spec = stream.source_spec();
  spec.is_elsewhere = true;  // A stream whose file is missing has settings too.
  TomlNode ranges = json_object("ranges");
  for (const LiveRange& range : live_ranges_of(stream)) {
    TomlNode& node = ranges.children.emplace_back(
        json_object(range.param, {node_of("min", range.min), node_of("max", range.max)}));
    if (range.value) node.children.push_back(node_of("value", *range.value));
  }
  TomlNode source =
      json_object("source", {node_of("type", source_type(spec).name), std::move(ranges)});
  add_public_params(source, source_params(spec).values());
  return source;
}

}  // namespace

const std::string& io_types_json() {
  static const std::string json =
      to_json_text(json_object({}, {source_declarations(), sink_declarations()}));
  return json;
}

std::string stream_io_json(const HostedStream& stream) {
  TomlNode sinks = json_list("sinks");
  for (const SinkSpec& sink : stream.settings().sinks) {
    add_public_params(sinks.children.emplace_back(
                          json_object({}, {node_of("type", sink.type), node_of("key", sink.key)})),
                      sink.params);
  }
  return to_json_text(json_object({}, {source_in_use(stream), std::move(sinks)}));
}

}  // namespace fovea
