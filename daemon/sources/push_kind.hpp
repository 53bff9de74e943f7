#pragma once

#include "daemon/sources/source_kind.hpp"

namespace fovea {

// "push:". What it opens is a PushSource.
SourceKind push_source_kind();

}  // namespace fovea
