// Compiled GPU programs on disk, by a hash of all that went into them. The folder is
// $FOVEA_CACHE_DIR, $CACHE_DIRECTORY (from systemd), $XDG_CACHE_HOME/fovea or ~/.cache/fovea.
// A cache that is missing, damaged or read-only costs only time. Processes may share it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fovea {

// `key` is the source text with the compiler's version, its options and the target.
std::optional<std::string> load_cached_program(std::string_view key);
void store_cached_program(std::string_view key, std::string_view binary);

}  // namespace fovea
