#pragma once

#include <filesystem>

#include "daemon/sources/source.hpp"

namespace fovea {

// Throws UsageError if writing `output`, a file or a numbered pattern, would replace a file that
// `input` reads, under whatever name or link.
void refuse_to_overwrite(const SourceSpec& input, const std::filesystem::path& output);

}  // namespace fovea
