#include "daemon/config/state_folder.hpp"

#include <cstdlib>

#include "base/file.hpp"

namespace fovea {

namespace fs = std::filesystem;

std::optional<fs::path> state_folder() {
  const char* state = std::getenv("STATE_DIRECTORY");
  if (state == nullptr || *state == '\0') return std::nullopt;
  const std::string_view folders = state;
  return fs::path(folders.substr(0, folders.find(':')));
}

void replace_private_file(const fs::path& path, std::string_view text) {
  File next(path.native() + ".new", File::Access::replace);
  fs::permissions(next.path(), fs::perms::owner_read | fs::perms::owner_write);
  next.append(text);
  next.sync();
  fs::rename(next.path(), path);
}

}  // namespace fovea
