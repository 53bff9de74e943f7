#include "daemon/commands/overwrite_guard.hpp"

#include <vector>

#include "daemon/sources/source_uri.hpp"
#include "daemon/sources/still_list.hpp"
#include "kernels/core/error.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

// Whether a pattern such as "eye%06d.png" can give a name such as "eye000012.png".
bool pattern_gives(std::string_view pattern, std::string_view name) {
  const std::size_t percent = pattern.rfind('%');
  const std::size_t letter = pattern.find('d', percent);
  if (letter == std::string_view::npos || !name.starts_with(pattern.substr(0, percent)))
    return false;
  const std::string_view suffix = pattern.substr(letter + 1);
  name.remove_prefix(percent);
  if (name.size() <= suffix.size() || !name.ends_with(suffix)) return false;
  name.remove_suffix(suffix.size());
  return name.find_first_not_of("0123456789") == std::string_view::npos;
}

bool replaces(const fs::path& output, const fs::path& file) {
  const auto folder_of = [](const fs::path& path) { return fs::absolute(path).parent_path(); };
  std::error_code missing;
  // An input may be a link to a file in the output's folder.
  const fs::path target = fs::canonical(file, missing);
  const auto is_numbered = [&](const fs::path& path) {
    return pattern_gives(output.filename().native(), path.filename().native()) &&
           same_file(folder_of(output), folder_of(path));
  };
  return same_file(output, file) || is_numbered(file) || is_numbered(target);
}

}  // namespace

void refuse_to_overwrite(const SourceSpec& input, const fs::path& output) {
  // What follows a scheme can be a file too, as in nbody:bodies.csv.
  const SourceUri uri = split_source_uri(input.uri, input.base_dir);
  std::vector<fs::path> files{uri.name == "-" ? "/dev/stdin" : uri.name};
  if (uri.scheme.empty() && fs::is_directory(uri.name)) files = list_stills(uri.name);
  for (const fs::path& file : files) {
    if (!replaces(output, file)) continue;
    throw UsageError("writing '{}' would destroy the input '{}'; choose another name or folder",
                     output.string(), file.string());
  }
}

}  // namespace fovea
