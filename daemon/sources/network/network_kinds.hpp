#pragma once

#include <vector>

#include "daemon/sources/source_kind.hpp"

namespace fovea {

std::vector<SourceKind> network_source_kinds();

}  // namespace fovea
