// What `fovea serve` runs without a config.
#pragma once

#include <filesystem>
#include <optional>

#include "daemon/config/config.hpp"

namespace fovea {

// The only folder in which the demo's clients may read and write. The first call makes it, for its
// owner alone, and it is absent if that fails. The demo's saved settings lie beside it and not in
// it, since whoever could write those would not be held to [api].
const std::optional<std::filesystem::path>& demo_folder();

Config demo_config(const BackendChoice& backend);

}  // namespace fovea
