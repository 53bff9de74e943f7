// Stages as a user lists them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/stage.hpp"

namespace fovea {

constexpr std::size_t kMaxStages = 63;

struct StageSpec {
  std::string type;
  ParamMap params;
  std::string name;    // Empty: the type, then "sobel_2" and so on for later stages of that type.
  std::string input;   // Empty: the stage before it.
  StageImages images;  // Whoever reads a user's settings loads these, and the network.
  std::shared_ptr<const Network> network;

  bool operator==(const StageSpec&) const = default;
};

// Checks all that can be checked without a frame, and fills in names, inputs and every default.
// Throws SettingError with the stage's index and the key at fault.
std::vector<StageSpec> resolve_stages(std::vector<StageSpec> stages);

// The coordinate space of the image that a resolved stage, or the source, hands on.
std::string space_of(const std::vector<StageSpec>& stages, std::string_view name);
// Those of each resolved stage in turn.
TableSpecs declare_tables(const std::vector<StageSpec>& stages);
TableSpecs declare_source_tables(std::vector<TableSpec> tables);

}  // namespace fovea
