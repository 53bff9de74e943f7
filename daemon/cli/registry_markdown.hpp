// The reference pages on stages, sources and sinks, which scripts/update-docs saves.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/params.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {

// A registry's entry, as far as help is concerned. It points into the registry.
struct HelpTopic {
  std::string_view name;
  std::string_view help;
  std::span<const ParamSpec> params;
  std::span<const std::string> live_params;
  std::span<const std::string> table_params;
  const StageType* stage = nullptr;

  // With a note if the parameter can change while a source runs.
  std::string help_for(const ParamSpec& param) const;
};

// A list of the topics, a table of parameters for each, and the stages' result columns. Every topic
// gets an anchor, which is its name without colons. `what` is "stage", "source" or "sink".
void print_markdown(std::string_view what, std::span<const HelpTopic> topics);

}  // namespace fovea
