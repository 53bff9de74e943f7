// `fovea stages`, `sources` and `sinks`: the registries, for a terminal or as Markdown.
#include <sstream>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "base/standard_output.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/registry_markdown.hpp"
#include "daemon/sources/source.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {
namespace {

void print_wrapped(std::size_t indent, std::string_view text) {
  constexpr std::size_t kColumns = 80;
  std::istringstream words{std::string(text)};
  std::string line;
  for (std::string word; words >> word;) {
    if (!line.empty() && line.size() + 1 + word.size() > kColumns) {
      print_line(line);
      line.clear();
    }
    line.append(line.empty() ? indent : 1, ' ').append(word);
  }
  if (!line.empty()) print_line(line);
}

void print_plain(const HelpTopic& topic) {
  print_line(topic.name);
  print_wrapped(2, topic.help);
  for (const ParamSpec& param : topic.params) {
    print_wrapped(4, fmt::format("{} = {} ({})", param.name, to_string(param.default_value),
                                 param.allowed()));
    print_wrapped(8, topic.help_for(param));
  }
}

template <typename Type>
void print_registry(std::string_view what, std::span<const Type> types,
                    const HelpArguments& arguments) {
  std::vector<std::string> names;
  std::vector<HelpTopic> topics;
  for (const Type& type : types) {
    names.push_back(type.name);
    if (arguments.name && *arguments.name != type.name && *arguments.name + ":" != type.name)
      continue;
    HelpTopic topic{type.name, type.help, type.params};
    if constexpr (std::is_same_v<Type, StageType>) topic.stage = &type;
    if constexpr (std::is_same_v<Type, SourceType>) {
      topic.live_params = type.live_params;
      topic.table_params = type.table_params;
    }
    topics.push_back(topic);
  }
  if (arguments.name && topics.empty()) {
    throw UsageError("{}", unknown_name_message(what, *arguments.name, names));
  }
  if (arguments.markdown) {
    print_markdown(what, topics);
    return;
  }
  for (const HelpTopic& topic : topics) {
    if (&topic != &topics.front()) print_line("");
    print_plain(topic);
  }
}

}  // namespace

void stages_command(const HelpArguments& arguments) {
  print_registry("stage", stage_types(), arguments);
}

void sources_command(const HelpArguments& arguments) {
  print_registry("source", source_types(), arguments);
}

void sinks_command(const HelpArguments& arguments) {
  print_registry("sink", sink_types(), arguments);
}

}  // namespace fovea
