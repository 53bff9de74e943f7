#include "daemon/streams/allowed_inputs.hpp"

#include <algorithm>
#include <cstddef>
#include <system_error>
#include <utility>
#include <vector>

#include "base/utf8.hpp"
#include "daemon/config/allow_list.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/sources/file/stills_folder.hpp"
#include "daemon/sources/source_kind.hpp"
#include "daemon/streams/json_tree.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFolderEntries = 5000;

// By their whole paths. Devices, pipes and sockets are left out.
struct FolderListing {
  std::vector<std::string> folders;
  std::vector<std::string> files;
  bool is_truncated = false;

  void add(const fs::path& path) {
    // A request could not name it.
    if (valid_utf8(path.native()) != path.native()) return;
    std::error_code unreadable;
    const fs::file_status status = fs::status(path, unreadable);
    if (fs::is_directory(status)) folders.push_back(path);
    if (fs::is_regular_file(status)) files.push_back(path);
  }
};

bool may_read(const fs::path& path, const ApiSettings& api) try {
  check_resource({Resource::Kind::input_path, path, path}, api);
  return true;
} catch (const ForbiddenError&) {
  return false;
}

FolderListing list_read_paths(const ApiSettings& api) {
  FolderListing listing;
  for (const fs::path& root : api.read_paths) {
    std::error_code missing;
    listing.add(fs::canonical(root, missing));
  }
  return listing;
}

FolderListing list_allowed_folder(const fs::path& folder, const ApiSettings& api) {
  FolderListing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    listing.is_truncated = listing.folders.size() + listing.files.size() == kMaxFolderEntries;
    if (listing.is_truncated) break;
    if (entry->path().filename().native().starts_with('.')) continue;
    std::error_code gone;
    if (!entry->is_symlink(gone) || may_read(entry->path(), api)) listing.add(entry->path());
  }
  if (error) throw UsageError("cannot list '{}': {}", folder.string(), error.message());
  return listing;
}

// It is offered by the first of its names that is allowed.
TomlNode offered_camera(const DetectedCamera& camera, const SourceRefusal& refusal_of) {
  const auto allowed = std::ranges::find_if(
      camera.sources, [&](const std::string& uri) { return refusal_of(uri).empty(); });
  const std::string& source = allowed != camera.sources.end() ? *allowed : camera.sources.front();
  return json_object({}, {node_of("title", public_text(camera.title)), node_of("source", source),
                          node_of("refusal", refusal_of(source))});
}

}  // namespace

std::string folder_json(const std::string& path, const fs::path& base_dir, const ApiSettings& api) {
  if (!path.empty()) check_resource({Resource::Kind::input_path, path, base_dir / path}, api);
  FolderListing listing =
      path.empty() ? list_read_paths(api) : list_allowed_folder(fs::absolute(base_dir / path), api);
  sort_file_names(listing.folders);
  sort_file_names(listing.files);
  return to_json_text(
      json_object({}, {json_texts("folders", listing.folders), json_texts("files", listing.files),
                       node_of("truncated", listing.is_truncated)}));
}

std::string cameras_json(const fs::path& base_dir, const ApiSettings& api) {
  const SourceRefusal refusal_of = [&](const std::string& uri) -> std::string {
    try {
      for (const Resource& resource : source_resources({.uri = uri, .base_dir = base_dir})) {
        check_resource(resource, api);
      }
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  };
  TomlNode cameras = json_list("cameras");
  std::vector<std::string> notes;
  for (const SourceKind& kind : source_kinds()) {
    if (kind.search_cameras == nullptr) continue;
    const CameraSearch search = kind.search_cameras(refusal_of);
    for (const DetectedCamera& camera : search.cameras) {
      cameras.children.push_back(offered_camera(camera, refusal_of));
    }
    notes.insert(notes.end(), search.notes.begin(), search.notes.end());
  }
  return to_json_text(json_object({}, {std::move(cameras), json_texts("notes", notes)}));
}

}  // namespace fovea
