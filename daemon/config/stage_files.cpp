#include "daemon/config/stage_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/utf8.hpp"
#include "daemon/config/data_files.hpp"
#include "daemon/config/model_files.hpp"
#include "daemon/formats/image/still.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kLongestCodeBytes = 256 << 10;
constexpr std::int64_t kLongestDataBytes = 2 << 20;

// A text that the type does not describe can only be a picture's path.
TextKind text_kind_of(const StageSpec& stage, const std::string& name) {
  const std::vector<ParamSpec>& fixed = find_stage_type(stage.type).params;
  const auto spec = std::ranges::find(fixed, name, &ParamSpec::name);
  return spec != fixed.end() ? spec->text_kind : TextKind::image_file;
}

struct stat status_of_file(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) throw Error("{}", std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode)) throw Error("it is not a plain file");
  return status;
}

// The time is that of the last change of any kind, since `cp -p` keeps the other one.
FileVersion version_of(const struct stat& status) {
  return {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino),
          status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

std::string read_text(const fs::path& path, std::int64_t max_bytes, const char* wanted = "UTF-8") {
  const std::int64_t bytes = status_of_file(path).st_size;
  if (bytes > max_bytes) throw Error("it is over {} KiB long", max_bytes >> 10);
  std::string text(bytes, '\0');
  text.resize(File(path, File::Access::read).read(std::as_writable_bytes(std::span(text))));
  const std::optional<std::string> code = decode_text(std::move(text));
  if (!code) throw Error("it is not text; save it as {}", wanted);
  // Code travels in messages, whose strings must be UTF-8.
  return valid_utf8(*code);
}

std::shared_ptr<const Image> read_picture(const fs::path& path) {
  static std::mutex mutex;
  static std::map<FileVersion, std::weak_ptr<const Image>> in_use;

  const FileVersion version = version_of(status_of_file(path));
  const std::scoped_lock lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  auto& known = in_use[version];
  if (auto image = known.lock()) return image;
  const std::unique_ptr<StillDecoder> decoder = open_still(path);
  const std::optional<ImageSpec> spec = decoder->next_page();
  if (!spec) throw Error("it holds no picture");
  const auto image = std::make_shared<Image>(*spec);
  decoder->decode(image->view());
  known = image;
  return image;
}

}  // namespace

bool counts_as_user_code(const StageSpec& stage) {
  const StageType& type = find_stage_type(stage.type);
  return type.runs_user_code() || type.runs_network();
}

FileVersion file_version(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? version_of(status) : FileVersion{};
}

std::vector<std::string> file_params(const StageSpec& stage) {
  if (!model_path(stage).empty()) return {kModelParam};
  std::vector<std::string> names;
  if (const ParamSpec* file = named_data_file(stage)) names.push_back(file->name);
  if (!find_stage_type(stage.type).runs_user_code()) return names;
  for (const auto& [name, value] : stage.params) {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr || text->empty()) continue;
    const TextKind kind = text_kind_of(stage, name);
    const bool is_picture = kind == TextKind::image_file && has_still_extension(*text);
    if (kind == TextKind::code_file || is_picture) names.push_back(name);
  }
  return names;
}

StageSpec with_absolute_paths(StageSpec stage, const fs::path& base_dir) {
  for (const std::string& name : file_params(stage)) {
    auto& path = std::get<std::string>(stage.params[name]);
    path = fs::absolute(base_dir / path).string();
  }
  return stage;
}

void load_stage_files(StageSpec& stage, const fs::path& base_dir) {
  stage = with_absolute_paths(std::move(stage), base_dir);
  if (find_stage_type(stage.type).runs_network()) return load_model(stage);
  stage.images.clear();
  for (const std::string& name : file_params(stage)) {
    const fs::path path = std::get<std::string>(stage.params[name]);
    try {
      if (text_kind_of(stage, name) == TextKind::code_file) {
        stage.params["code"] = read_text(path, kLongestCodeBytes);
      } else if (text_kind_of(stage, name) == TextKind::data_file) {
        read_data_file(read_text(path, kLongestDataBytes, "YAML, XML or JSON"), stage);
      } else {
        stage.images[name] = read_picture(path);
      }
    } catch (const Error& error) {
      throw SettingError(
          name, fmt::format("{}: cannot read '{}': {}", stage.type, path.string(), error.what()));
    }
  }
  if (!find_stage_type(stage.type).declares_params()) return;
  for (const ParamSpec& param : find_stage_type(stage.type).declare(stage.params)) {
    if (param.text_kind != TextKind::image_file || stage.images.contains(param.name)) continue;
    throw SettingError(param.name, fmt::format("{}: '{}' must be a number, or the path of a PNG, "
                                               "JPEG or TIFF file",
                                               stage.type, param.name));
  }
}

StageLoader files_below(fs::path base_dir) {
  return [base_dir = std::move(base_dir)](StageSpec& stage) { load_stage_files(stage, base_dir); };
}

}  // namespace fovea
