#include "daemon/config/stream_table.hpp"

#include <algorithm>

#include "daemon/config/record_table.hpp"
#include "daemon/config/stage_list.hpp"

namespace fovea {
namespace {

// Any key that is neither one of these nor one of stream_params() belongs to the source.
const std::vector<std::string>& structural_keys() {
  static const std::vector<std::string> keys{"source", "backend", "stages", "record"};
  return keys;
}

std::span<const ParamSpec> stream_params() {
  static const std::vector<ParamSpec> specs{
      ParamSpec::integer("queue_frames", StreamSettings().queue_frames, 1, 256, {}),
      ParamSpec::flag("always", StreamSettings().always, {}),
      ParamSpec::choice("priority", {kPriorityNames.begin(), kPriorityNames.end()}, {}),
      ParamSpec::choice("wait", {kWaitingNames.begin(), kWaitingNames.end()}, {}),
  };
  return specs;
}

bool describes(std::span<const ParamSpec> specs, std::string_view key) {
  return std::ranges::count(specs, key, &ParamSpec::name) > 0;
}

// Sets the URI, and returns the source's kind, or null if that is not known.
const SourceType* read_uri(const TomlNode& table, SourceSpec& source, Problems& problems) {
  const TomlNode* node = table.find("source");
  if (node == nullptr) {
    problems.add(
        table.line,
        fmt::format(R"(stream '{}' has no 'source'; add one, such as source = "synthetic:eye")",
                    table.key));
    return nullptr;
  }
  const SourceType* type = nullptr;
  if (const std::string* uri = problems.text(*node)) {
    source.uri = *uri;
    problems.passes(node->line, [&] { type = &source_type(source); });
  }
  return type;
}

// The keys with plain values: the stream's own, and its source's.
void read_params(const TomlNode& table, const SourceType* type, StreamSettings& stream,
                 Problems& problems) {
  const std::string owner = fmt::format("stream '{}'", stream.name);
  std::vector<ParamSpec> specs(stream_params().begin(), stream_params().end());
  if (type != nullptr) specs.insert(specs.end(), type->params.begin(), type->params.end());

  ParamMap own;
  for (const TomlNode& node : table.children) {
    if (std::ranges::count(structural_keys(), node.key) > 0) continue;
    // While the source is in doubt, so is every key that some source has.
    const auto has_key = [&](const SourceType& any) { return describes(any.params, node.key); };
    if (type == nullptr && std::ranges::any_of(source_types(), has_key)) continue;
    if (auto value = problems.param(node, owner, specs, structural_keys())) {
      (describes(stream_params(), node.key) ? own : stream.source.params)[node.key] = *value;
    }
  }
  const Params params(owner, stream_params(), own);
  stream.queue_frames = static_cast<int>(params.integer("queue_frames"));
  stream.always = params.flag("always");
  stream.urgency = {params.choice<Priority>("priority"), params.choice<Waiting>("wait")};
}

void check_whole_source(const TomlNode& table, const SourceSpec& source, Problems& problems) {
  try {
    check_source(source);
  } catch (const SettingError& error) {
    problems.add(table.find(source.params.contains(error.key) ? error.key : "source")->line,
                 error.what());
  }
}

StreamSettings read_stream(const TomlNode& table, StreamSettings stream, Problems& problems) {
  stream.name = table.key;
  if (!is_valid_name(stream.name)) {
    problems.add(table.line,
                 fmt::format("'{}' cannot name a stream: use up to 64 letters, digits, '_' and '-'",
                             stream.name));
  }
  const SourceType* type = read_uri(table, stream.source, problems);
  read_params(table, type, stream, problems);
  if (type != nullptr) check_whole_source(table, stream.source, problems);

  if (const TomlNode* node = table.find("backend");
      node != nullptr && problems.text(*node) != nullptr) {
    problems.passes(node->line, [&] { stream.backend = BackendChoice::parse(*node->text()); });
  }
  if (const TomlNode* node = table.find("stages")) stream.stages = read_stage_list(*node, problems);
  if (const TomlNode* node = table.find("record")) {
    stream.record = read_record_table(*node, stream.source.base_dir, problems);
  }
  return stream;
}

}  // namespace

std::vector<StreamSettings> read_streams(const TomlNode& streams, const StreamSettings& defaults,
                                         Problems& problems) {
  std::vector<StreamSettings> settings;
  for (const TomlNode& table : streams.children) {
    if (table.kind == TomlNode::Kind::table) {
      settings.push_back(read_stream(table, defaults, problems));
    } else {
      problems.add(
          table.line,
          fmt::format("'{}' must stand in a stream's own table, [streams.NAME]", table.key));
    }
  }
  return settings;
}

}  // namespace fovea
