#include "tests/fuzz/fuzz.hpp"

#include <google/protobuf/stubs/logging.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/url.hpp"

namespace fovea::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxPixels = 1 << 18;

struct ScratchFolder {
  ScratchFolder() {
    std::string name = (fs::temp_directory_path() / "fovea-fuzz-XXXXXX").string();
    require(mkdtemp(name.data()) != nullptr, "a temporary folder can be made");
    path = name;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

const Targets& all_targets() {
  static const Targets targets = [] {
    spdlog::set_level(spdlog::level::off);
    google::protobuf::SetLogHandler(nullptr);
    Targets all;
    for (const auto group :
         {address_targets, camera_targets, config_targets, image_targets, model_targets,
          network_targets, recording_targets, text_targets, tracker_targets, viewer_targets}) {
      for (const Target& target : group()) all.push_back(target);
    }
    return all;
  }();
  return targets;
}

const Target& find_target(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : all_targets()) {
    if (target.name == name) return target;
    names.emplace_back(target.name);
  }
  throw UsageError("{}", unknown_name_message("fuzz target", name, names));
}

std::optional<std::string> refusal_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal gives its reason");
    return error.what();
  }
}

void require(bool holds, std::string_view invariant) {
  if (!holds) throw std::logic_error(fmt::format("it is not true that {}", invariant));
}

const fs::path& scratch_folder() {
  static const ScratchFolder folder;
  return folder.path;
}

fs::path store(std::string_view bytes) {
  fs::path path = scratch_folder() / "input";
  // Some file systems would sync a file that is truncated and rewritten.
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string load(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

bool stays_inside(std::string_view text) {
  const std::string plain = percent_decoded(text);
  if (plain.find("..") != std::string::npos) return false;
  // A network address has slashes that lead to no file, up to where parameters begin.
  const bool is_address = text.starts_with("rtsp://") || text.starts_with("http://");
  return plain.find('/', is_address ? plain.find('#') : 0) == std::string::npos;
}

std::optional<Image> image_for(const ImageSpec& spec) {
  require(!refusal_of([&] { check_size(spec); }), "a reader's frame is within the limits");
  if (std::int64_t{spec.width} * spec.height > kMaxPixels) return std::nullopt;
  return Image(spec);
}

Image gradient(const ImageSpec& spec) {
  Image image(spec);
  for (int y = 0; y < spec.height; ++y) {
    std::uint8_t* row = image.view().row(y);
    for (std::size_t at = 0; at < spec.row_bytes(); ++at) row[at] = 3 * at + y;
  }
  return image;
}

}  // namespace fovea::fuzz
