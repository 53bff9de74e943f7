// What a kind of source declares. To add one, make a folder NAME that defines
// `std::vector<SourceKind> NAME_sources()`, and add NAME to sources.txt.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "daemon/sources/camera_search.hpp"
#include "daemon/sources/source.hpp"

namespace fovea {

// A SourceSpec, parsed and checked against its kind's parameters.
struct SourceRequest {
  // What follows "SCHEME:" up to '?', a whole address, or a path with base_dir already applied.
  std::string name;
  Params params;
  std::filesystem::path base_dir;  // For relative paths among the parameters.
  SourceMode mode = SourceMode::batch;
  std::shared_ptr<Device> device;  // The stream's; may be null.
  NatsSettings nats;
  bool is_elsewhere = false;  // As in SourceSpec.
};

// For a choice whose first entry leaves the matter open, and whose others count up from `first`.
template <typename Enum>
std::optional<Enum> choice_unless_auto(const Params& params, std::string_view name,
                                       Enum first = {}) {
  const int index = params.choice<int>(name);
  if (index == 0) return std::nullopt;
  return static_cast<Enum>(static_cast<int>(first) + index - 1);
}

// Which URIs a kind takes, given its type's name.
enum class UriForm : std::uint8_t {
  exact,    // Just the name, such as "push:" or "synthetic:eye".
  named,    // The name, such as "nbody:", and then any text, which `check` validates.
  address,  // The name, such as "rtsp:", and then "//HOST...".
  path,     // Any path that no other kind takes. Only one kind has this form.
};

// Only `type` and `open` are required.
struct SourceKind {
  SourceType type;
  UriForm form = UriForm::exact;
  // It also takes the paths that begin with one of these, such as "/dev/video".
  std::vector<std::string> path_prefixes;

  std::unique_ptr<Source> (*open)(const SourceRequest&) = nullptr;
  // Checks beyond each parameter's own range, run before open() and by check_source(). Throws
  // SettingError with the parameter's name.
  void (*check)(const SourceRequest&) = nullptr;
  // The paths, devices and addresses that it would open. `name` is as in SourceRequest. The
  // allow-list asks before any other check, so this must not touch the disk or the network.
  std::vector<Resource> (*resources)(const SourceSpec&, const std::string& name) = nullptr;
  // The files that it reads for one of its input paths, if that may be a folder.
  std::vector<std::filesystem::path> (*list_files)(const std::filesystem::path&) = nullptr;
  // A paragraph for each of its cameras on this machine.
  std::vector<std::string> (*list_cameras)() = nullptr;
  // The same for a client to choose from. It opens and broadcasts only what that client may.
  CameraSearch (*search_cameras)(const SourceRefusal&) = nullptr;
  // Whole URIs of a `named` kind that need no file or device, for a client to choose from.
  std::vector<std::string> presets;
};

std::span<const SourceKind> source_kinds();

}  // namespace fovea
