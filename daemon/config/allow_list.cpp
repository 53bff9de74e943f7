#include "daemon/config/allow_list.hpp"

#include <algorithm>

#include "base/credentials.hpp"
#include "base/url.hpp"
#include "daemon/config/sink_list.hpp"
#include "daemon/config/stage_files.hpp"
#include "daemon/transports/nats/nats_subject.hpp"
#include "daemon/transports/shm/socket_settings.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

// With every link resolved, and without a trailing '/'. Empty if that cannot be done.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) return {};
  // Only a link that leads nowhere is left, and writing to it would create its target.
  for (fs::path part = real; part.has_relative_path(); part = part.parent_path()) {
    if (fs::is_symlink(part, error)) return {};
  }
  return real.has_filename() ? real : real.parent_path();
}

bool lies_within(const fs::path& path, const std::vector<fs::path>& roots) {
  const fs::path real = resolved(path);
  return std::ranges::any_of(roots, [&](const fs::path& root) {
    const fs::path real_root = resolved(root);
    return !real_root.empty() && std::ranges::mismatch(real_root, real).in1 == real_root.end();
  });
}

// A way out through ".." and back in would show which folders exist outside.
void require_plain(std::string_view given) {
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  const std::string path = "/" + percent_decoded(given) + "/";
  if (std::ranges::any_of(path, is_control) || path.find("/../") != std::string::npos) {
    throw ForbiddenError("a client's path may hold no '..' and no control character");
  }
}

// What to list so that a path is allowed. It goes by the client's text alone, since `name` would
// tell where the config is, and for some paths whether they exist.
std::string entry_for(const Resource& path) {
  std::string_view text = path.given;
  if (path.kind == Resource::Kind::input_path || path.kind == Resource::Kind::socket) {
    text = text.substr(0, text.find('?'));
    if (text.find(':') < text.find('/')) text.remove_prefix(text.find(':') + 1);
  }
  if (path.kind == Resource::Kind::input_path) return fs::path(text).lexically_normal();
  const std::size_t pattern = text.find_first_of("{%");
  const fs::path fixed = text.substr(0, pattern);
  const bool is_in_folder = pattern != std::string_view::npos || fixed.has_extension() ||
                            path.kind == Resource::Kind::socket;
  const fs::path entry = is_in_folder ? fixed.parent_path() : fixed;
  return entry.empty() ? "." : entry.string();
}

void check_path(const Resource& path, const std::vector<fs::path>& roots, std::string_view action,
                std::string_view what, std::string_view key) {
  require_plain(path.given);
  if (path.name != "-" && lies_within(path.name, roots)) return;
  if (path.name == "-") {
    throw ForbiddenError("clients may not {} '{}', whatever is in {} under [api]", action,
                         path.given, key);
  }
  // A mistyped address is taken for a path, and a part of it would hold a part of its password.
  if (const std::string shown = without_credentials(path.given); shown != path.given) {
    throw ForbiddenError("clients may not {} this path, which is not in {} under [api]: '{}'",
                         action, key, shown);
  }
  throw ForbiddenError(
      "clients may not {0} '{1}'; list {2} in {3} under [api] in the config: {3} = [{4}]", action,
      path.given, what, key, to_string(ParamValue(entry_for(path))));
}

}  // namespace

void check_resource(const Resource& resource, const ApiSettings& api) {
  switch (resource.kind) {
    case Resource::Kind::input_path:
      return check_path(resource, api.read_paths, "open", "it or its folder", "read_paths");
    case Resource::Kind::output_path:
    case Resource::Kind::output_series:
      return check_path(resource, api.record_paths, "record to", "it or its folder",
                        "record_paths");
    case Resource::Kind::socket:
      return check_path(resource, api.socket_paths, "make the socket", "its folder",
                        "socket_paths");
    case Resource::Kind::address:
      if (std::ranges::count(api.addresses, resource.name) > 0) return;
      throw ForbiddenError(
          "clients may not open {}; list it in addresses under [api] in the config: addresses = "
          "[{}]",
          resource.name, to_string(ParamValue(resource.name)));
    case Resource::Kind::subject:
      // The daemon's own login may allow much more, such as results, leases and JetStream's API.
      check_frame_subject(resource.name);
      if (resource.name.starts_with(kFrameSubjects)) return;
      throw ForbiddenError(
          "only a daemon's own config may name the subject '{}'; use one that begins with '{}'",
          resource.name, kFrameSubjects);
  }
}

void check_allow_list(const TomlNode& table, const fs::path& base_dir, const ApiSettings& api,
                      const StreamSettings* running) {
  const TomlNode* source = table.find("source");
  const std::string* uri = source != nullptr ? source->text() : nullptr;
  const bool is_kept =
      running != nullptr &&
      (uri == nullptr || (running->source.uri == *uri && running->source.base_dir == base_dir));
  const StreamSettings stream{
      table.key, is_kept ? running->source
                         : SourceSpec{.uri = uri != nullptr ? *uri : "", .base_dir = base_dir}};

  // Those keys could open the config's own socket to everyone.
  const bool sets_access = std::ranges::any_of(
      socket_params(), [&](const ParamSpec& param) { return table.find(param.name) != nullptr; });
  if (uri != nullptr || is_kept) {
    for (const Resource& resource : source_resources(stream.source)) {
      if (!is_kept || (sets_access && resource.kind == Resource::Kind::socket))
        check_resource(resource, api);
    }
  }
  // Even a path in use must be allowed: `overwrite` or a budget could delete what it holds.
  for (const SinkSpec& sink : listed_sinks(table, base_dir)) {
    for (const Resource& resource : sink_resources(sink, stream)) check_resource(resource, api);
  }
}

void check_code_allowed(const StageSpec& stage, const fs::path& base_dir, const ApiSettings& api) {
  if (!api.allow_code && counts_as_user_code(stage)) {
    throw ForbiddenError(
        "clients may not send the code of {} stages; put it in the config, or set allow_code = "
        "true under [api] there",
        stage.type);
  }
  for (const std::string& name : file_params(stage)) {
    const auto& given = std::get<std::string>(stage.params.at(name));
    check_resource({Resource::Kind::input_path, given, base_dir / given}, api);
  }
}

}  // namespace fovea
