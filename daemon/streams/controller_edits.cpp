// The requests that an editor makes: what is unsaved, the settings as TOML, and going back.
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/config/stream_text.hpp"
#include "daemon/streams/controller.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "daemon/streams/json_tree.hpp"

namespace fovea {
namespace {

std::string report_text(std::vector<TomlNode> members) {
  return to_json_text(json_object({}, std::move(members)));
}

std::string checkpoint_id(const TomlNode& body, std::string_view key) {
  const TomlNode* node = body.find(key);
  if (node != nullptr && node->text() != nullptr) return *node->text();
  throw UsageError("the body needs '{}', the id of a checkpoint", key);
}

}  // namespace

std::string Controller::report_unsaved(const StreamSettings& running) {
  const std::optional<StreamSettings> saved = tuning_.last_saved(running);
  TomlNode changes{.kind = TomlNode::Kind::list, .key = "changes"};
  if (saved) {
    for (const std::string& line : describe_changes(*saved, running)) {
      changes.children.push_back({.value = line});
    }
  }
  const std::string obstacle = running.lease
                                   ? "it belongs to the fleet; change it with fovea fleet apply"
                                   : tuning_.obstacle_to_saving(running);
  return report_text({std::move(changes),
                      {.key = "is_new", .value = !saved && !running.lease},
                      {.key = "accepts_code", .value = api_.allow_code},
                      {.key = "reloads", .value = static_cast<std::int64_t>(reloads())},
                      {.key = "cannot_save", .value = public_text(obstacle)}});
}

std::string Controller::report_toml(const StreamSettings& running) const {
  if (!running.problem.empty()) {
    throw UsageError("stream {} has yet to start: {}", running.name, running.problem);
  }
  return report_text({{.key = "toml", .value = to_toml(running, tuning_.defaults())}});
}

std::string Controller::add_checkpoint(const StreamSettings& running) {
  const auto stream = service_.find(running.name);
  return report_text(
      {{.key = "id", .value = checkpoints_.add(running)},
       {.key = "revision", .value = static_cast<std::int64_t>(stream->plan()->revision)},
       {.key = "restarts", .value = std::int64_t{stream->restarts()}}});
}

StreamSettings Controller::earlier_settings(const ControlRequest& request,
                                            const StreamSettings& running) {
  if (request.kind == ControlRequest::Kind::restore) {
    const TomlNode body = parse_json_table(request.body);
    return checkpoints_.restored(checkpoint_id(body, "from"), checkpoint_id(body, "to"), running);
  }
  const std::optional<StreamSettings> saved = tuning_.last_saved(running);
  if (!saved) throw UsageError("stream {} has no saved settings to go back to", running.name);
  return brought_up_to_date(*saved, running);
}

}  // namespace fovea
