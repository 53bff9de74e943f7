#include "daemon/streams/queries.hpp"

#include <exception>
#include <memory>
#include <utility>

#include "daemon/config/allow_list.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/streams/allowed_inputs.hpp"
#include "daemon/streams/io_description.hpp"
#include "daemon/streams/json_tree.hpp"
#include "daemon/streams/service.hpp"

namespace fovea {
namespace {

constexpr int kMaxWaitingQueries = 32;

std::string limits_json(const Queries::Scope& scope) {
  const ApiSettings& api = scope.api;
  const auto paths = [](const char* key, std::vector<std::filesystem::path> list) {
    for (std::filesystem::path& path : list) path = path.lexically_normal();
    return json_texts(key, list);
  };
  return to_json_text(json_object(
      {}, {node_of("config", scope.config_path), paths("read_paths", api.read_paths),
           paths("record_paths", api.record_paths), paths("socket_paths", api.socket_paths),
           json_texts("addresses", api.addresses)}));
}

std::string path_to_browse(std::string_view body) {
  const TomlNode table = parse_json_table(body);
  if (table.children.empty()) return {};
  const TomlNode* path = table.find("path");
  if (path == nullptr || path->text() == nullptr || table.children.size() > 1) {
    throw UsageError(R"(the body must be {{}}, or like {{"path": "/srv/clips"}})");
  }
  return *path->text();
}

ControlReply describe_io(const Service& service, const std::string& name) {
  std::shared_ptr<HostedStream> stream;
  try {
    stream = service.find(name);
  } catch (const UsageError& error) {
    return {ControlReply::Outcome::not_found, error.what()};
  }
  return {.text = stream_io_json(*stream)};
}

}  // namespace

bool Queries::answers(ControlRequest::Kind kind) {
  using enum ControlRequest::Kind;
  return kind == limits || kind == browse || kind == search_cameras || kind == io;
}

void Queries::submit(ControlRequest request, Scope scope, const StreamControl::Done& done) {
  Queue& queue = request.kind == ControlRequest::Kind::search_cameras ? searches_ : others_;
  std::string problem = "too many requests are waiting; try again later";
  try {
    auto task = [this, &queue, request = std::move(request), scope = std::move(scope), done] {
      --queue.waiting;
      done(answer(request, scope));
    };
    if (++queue.waiting <= kMaxWaitingQueries) {
      if (queue.threads.post(std::move(task))) return;
      problem = "the daemon is stopping";
    }
  } catch (const Error& error) {
    problem = error.what();
  }
  --queue.waiting;
  done({ControlReply::Outcome::unavailable, problem});
}

void Queries::stop() {
  stopping_ = true;
  searches_.threads.finish();
  others_.threads.finish();
}

ControlReply Queries::answer(const ControlRequest& request, const Scope& scope) const try {
  using enum ControlRequest::Kind;
  if (stopping_) return {ControlReply::Outcome::unavailable, "the daemon is stopping"};
  if (request.kind == limits) return {.text = limits_json(scope)};
  if (request.kind == search_cameras) return {.text = cameras_json(scope.base_dir, scope.api)};
  if (request.kind == io) return describe_io(service_, request.stream);
  return {.text = folder_json(path_to_browse(request.body), scope.base_dir, scope.api)};
} catch (const ForbiddenError& error) {
  return {ControlReply::Outcome::forbidden, error.what()};
} catch (const UsageError& error) {
  return {ControlReply::Outcome::invalid, error.what()};
} catch (const std::exception& error) {
  return {ControlReply::Outcome::unavailable, message_of(error)};
}

}  // namespace fovea
