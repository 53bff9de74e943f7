#include "daemon/sources/v4l2/v4l2_kinds.hpp"

namespace fovea {

std::vector<SourceKind> v4l2_source_kinds() { return {}; }

}  // namespace fovea
