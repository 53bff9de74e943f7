// Stages as the command line spells them: `type` or `type:key=value,key=[1,2,1]`.
#pragma once

#include <string_view>

#include "daemon/config/toml_node.hpp"

namespace fovea {

// The table that a config would hold for this stage, with every node on `line`. Values are TOML,
// and a bare word is a string. Checks the syntax alone, and throws UsageError.
TomlNode stage_text_to_table(std::string_view text, int line);

}  // namespace fovea
