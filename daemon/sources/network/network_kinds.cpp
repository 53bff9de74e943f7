#include "daemon/sources/network/network_kinds.hpp"

namespace fovea {

std::vector<SourceKind> network_source_kinds() { return {}; }

}  // namespace fovea
