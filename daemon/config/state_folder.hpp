// What a daemon keeps on disk from one run to the next.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace fovea {

// The folder that $STATE_DIRECTORY names, as systemd sets it for a service.
std::optional<std::filesystem::path> state_folder();

// A crash leaves the old text or the new. Only the owner may read the file, since it may hold a
// password. It waits for the disk, and throws if that fails.
void replace_private_file(const std::filesystem::path& path, std::string_view text);

}  // namespace fovea
