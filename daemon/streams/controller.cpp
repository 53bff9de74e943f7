#include "daemon/streams/controller.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/heap.hpp"
#include "base/sleep.hpp"
#include "daemon/config/allow_list.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/config/overwrite_guard.hpp"
#include "daemon/config/stage_list.hpp"
#include "daemon/config/stream_table.hpp"
#include "daemon/formats/messages/json.hpp"
#include "daemon/streams/events/change_events.hpp"
#include "daemon/streams/events/event_log.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "daemon/streams/user_code.hpp"
#include "fovea/v1/status.pb.h"

namespace fovea {
namespace {

using Kind = ControlRequest::Kind;
using Outcome = ControlReply::Outcome;

constexpr std::chrono::milliseconds kRetryPollPeriod{500};
// A stream that has not failed for this long starts again with the shortest delay.
constexpr std::chrono::seconds kRetryMemory{60};

class NotFoundError : public Error {
 public:
  using Error::Error;
};

std::set<std::string> names_of(const std::vector<StreamSettings>& streams) {
  std::set<std::string> names;
  for (const StreamSettings& stream : streams) names.insert(stream.name);
  return names;
}

NotFoundError no_such_stream(const std::string& name, const std::vector<StreamSettings>& streams) {
  const std::set<std::string> names = names_of(streams);
  return NotFoundError("{}", unknown_name_message("stream", name, {names.begin(), names.end()}));
}

// A stream is either its node's own or its fleet's, and only that side may change it.
void check_ownership(const StreamSettings& running, bool fleet_asks) {
  if (running.lease && !fleet_asks) {
    throw ForbiddenError(
        "stream {} belongs to the fleet; change it with fovea fleet apply, or choose another name",
        running.name);
  }
  if (!running.lease && fleet_asks) throw ForbiddenError("it has a stream of its own by that name");
}

bool is_report(Kind kind) {
  return kind == Kind::checkpoint || kind == Kind::unsaved || kind == Kind::toml;
}

ControlReply refusal(Outcome outcome, std::string_view reason) {
  return {outcome, public_text(reason)};
}

std::string summary_of(const v1::StreamChanges& changes) {
  std::vector<std::string> parts;
  for (const auto& [verb, names] :
       {std::pair{"added", &changes.added()}, std::pair{"changed", &changes.changed()},
        std::pair{"restarted", &changes.restarted()}, std::pair{"removed", &changes.removed()}}) {
    if (!names->empty()) parts.push_back(fmt::format("{} {}", verb, fmt::join(*names, ", ")));
  }
  if (parts.empty()) parts.emplace_back("no stream changed");
  return fmt::format("{}", fmt::join(parts, "; "));
}

void log_changes(std::string_view cause, const v1::StreamChanges& changes) {
  spdlog::info("{}: {}", cause, summary_of(changes));
  for (const std::string& warning : changes.warnings()) spdlog::warn("{}: {}", cause, warning);
}

std::string_view route_of(const ControlRequest& request) {
  if (request.lease) return "fleet";
  if (request.kind == Kind::remove) return "DELETE";
  if (request.kind == Kind::revert) return "revert";
  if (request.kind == Kind::restore) return "restore";
  return request.kind == Kind::put ? "PUT" : "PATCH";
}

}  // namespace

Controller::Controller(Service& service, const Config& config, Tuning tuning,
                       std::string config_path)
    : service_(service),
      base_dir_(tuning.defaults().source.base_dir),
      config_path_(std::move(config_path)),
      devices_(config.devices),
      nats_(config.nats),
      results_(config.results),
      api_(config.api),
      node_(config.node),
      tuning_(std::move(tuning)) {}

void Controller::start(Hooks hooks) {
  hooks_ = std::move(hooks);
  started_.count_down();
  code_watch_.emplace(service_, [this](const std::string& stream) {
    thread_.post([this, stream] { revive(stream); });
  });
  retry_timer_ = std::jthread([this](const std::stop_token& stop) {
    while (sleep_for(kRetryPollPeriod, stop)) {
      if (!is_retry_posted_.exchange(true)) thread_.post([this] { retry_failed(); });
    }
  });
}

void Controller::stop() {
  stopping_ = true;
  code_watch_.reset();
  retry_timer_ = {};
  if (!started_.try_wait()) started_.count_down();
  queries_.stop();
  thread_.finish();
}

void Controller::submit(ControlRequest request, Done done) {
  if (Queries::answers(request.kind)) {
    return queries_.submit(std::move(request), {api(), base_dir_, config_path_}, done);
  }
  if (++waiting_ > kMaxWaitingRequests) {
    --waiting_;
    return done({Outcome::unavailable,
                 fmt::format("{} changes are waiting; try again later", kMaxWaitingRequests)});
  }
  const bool is_posted = thread_.post([this, request = std::move(request), done] {
    started_.wait();
    --waiting_;
    done(answer(request));
    if (!is_report(request.kind)) trim_heap();
  });
  if (!is_posted) done({Outcome::unavailable, "the daemon is stopping"});
}

bool Controller::accepts_code() const {
  const std::scoped_lock lock(api_mutex_);
  return api_.allow_code;
}

ApiSettings Controller::api() const {
  const std::scoped_lock lock(api_mutex_);
  return api_;
}

NodeSettings Controller::node_settings() const {
  const std::scoped_lock lock(api_mutex_);
  return node_;
}

std::optional<std::string> Controller::objection_to(const TomlNode& table) const try {
  const ApiSettings limits = api();
  check_allow_list(table, base_dir_, limits, nullptr);
  if (const TomlNode* stages = table.find("stages")) {
    // Other mistakes show when the stream is started.
    Problems ignored([](int /*line*/) { return ""; });
    read_stage_list(
        *stages, [&](const StageSpec& stage) { check_code_allowed(stage, base_dir_, limits); },
        ignored);
  }
  return std::nullopt;
} catch (const Error& error) {
  return message_of(error);
}

void Controller::admit_code(StageSpec& stage) const {
  check_code_allowed(stage, base_dir_, api());
  load_stage_files(stage, base_dir_);
}

ControlReply Controller::answer(const ControlRequest& request) try {
  if (stopping_) return {Outcome::unavailable, "the daemon is stopping"};
  if (request.kind == Kind::reload) return {Outcome::done, to_json(reload())};
  if (request.kind == Kind::save) return {Outcome::done, save_stream(request.stream)};
  if (is_report(request.kind)) {
    const StreamSettings running = settings_of(request.stream);
    if (request.kind == Kind::unsaved) return {Outcome::done, report_unsaved(running)};
    if (request.kind == Kind::toml) return {Outcome::done, report_toml(running)};
    return {Outcome::done, add_checkpoint(running)};
  }
  const std::vector<StreamSettings> before = service_.settings();
  const bool goes_back = request.kind == Kind::revert || request.kind == Kind::restore;
  const v1::StreamChanges changes = goes_back                      ? go_back(request)
                                    : request.kind == Kind::remove ? remove_stream(request)
                                                                   : set_stream(request);
  add_change_events(changes, before, service_.settings(), route_of(request));
  log_changes(request.lease ? "the fleet" : "a client's request", changes);
  return {Outcome::done, to_json(changes)};
} catch (const ForbiddenError& error) {
  return refusal(Outcome::forbidden, error.what());
} catch (const NotFoundError& error) {
  return refusal(Outcome::not_found, error.what());
} catch (const Error& error) {
  return refusal(Outcome::invalid, error.what());
} catch (const std::exception& error) {
  return refusal(Outcome::unavailable, error.what());
}

v1::StreamChanges Controller::reload() {
  hooks_.on_reloading();
  try {
    const std::vector<StreamSettings> before = service_.settings();
    v1::StreamChanges changes = try_reload();
    add_change_events(changes, before, service_.settings(), "reload");
    event_log().add({EventKind::reload, "", "Reloaded the config: " + summary_of(changes)});
    log_changes("reloaded", changes);
    hooks_.on_reloaded({});
    return changes;
  } catch (const std::exception& error) {
    const std::string problem = message_of(error);
    spdlog::error("the config was not reloaded, and the old one keeps running: {}", problem);
    event_log().add({.kind = EventKind::reload,
                     .text = "The config was not reloaded: " + problem,
                     .view_text = "The config was not reloaded"});
    hooks_.on_reloaded(problem);
    throw;
  }
}

v1::StreamChanges Controller::try_reload() {
  const std::vector<StreamSettings> running = service_.settings();
  Config config = hooks_.load_config();
  std::vector<StreamSettings> wanted;
  std::vector<std::string> warnings;
  std::set<std::string> touched;
  for (const StreamSettings& stream : config.streams) {
    const auto found = std::ranges::find(running, stream.name, &StreamSettings::name);
    const StreamSettings* old = found != running.end() ? &*found : nullptr;
    if (old != nullptr) check_ownership(*old, false);
    wanted.push_back(tuning_.merge_config(stream, old, warnings));
    // One that stays as it is may be tuned meanwhile.
    const bool stays =
        old != nullptr && *old == wanted.back() &&
        service_.find(stream.name)->monitor().status().state != v1::STREAM_STATE_FAILED;
    if (!stays) touched.insert(stream.name);
  }
  const std::set<std::string> configured = names_of(config.streams);
  for (const StreamSettings& stream : running) {
    if (!tuning_.is_configured(stream.name) && !configured.contains(stream.name))
      wanted.push_back(stream);
  }
  refuse_clashing_outputs(wanted);
  const auto reload_server = hooks_.prepare_server(config.server);

  v1::StreamChanges changes = service_.change(wanted, touched);
  tuning_.adopt_config(config.streams);
  // They may hold what the new config or its [api] no longer allows.
  checkpoints_.clear();
  for (const std::string& warning : warnings) changes.add_warnings(warning);
  if (config.nats != nats_ || config.results != results_ || config.node.name != node_.name) {
    changes.add_warnings("[nats] and the node's name change with a restart");
  }
  {
    const std::scoped_lock lock(api_mutex_);
    api_ = std::move(config.api);
    config.node.name = node_.name;
    node_ = std::move(config.node);
  }
  for (const auto& stream : service_.streams()) {
    if (stream->is_open()) stream->source().retry_now();
  }
  ++reloads_;
  for (const std::string& warning : reload_server()) changes.add_warnings(warning);
  if (config.devices != devices_) changes.add_warnings("[devices] changes with a restart");
  return changes;
}

v1::StreamChanges Controller::set_stream(const ControlRequest& request) {
  std::vector<StreamSettings> streams = service_.settings();
  const auto found = std::ranges::find(streams, request.stream, &StreamSettings::name);
  const StreamSettings* running = found != streams.end() ? &*found : nullptr;
  if (running != nullptr) check_ownership(*running, request.lease != nullptr);
  if (running == nullptr && request.kind == Kind::patch) {
    throw no_such_stream(request.stream, streams);
  }
  if (running == nullptr && std::ssize(streams) >= api_.max_streams) {
    throw ForbiddenError(
        "the daemon runs {} streams; remove one, or raise max_streams under [api]: max_streams = "
        "{}",
        streams.size(), streams.size() + 1);
  }
  TomlNode table = parse_json_table(request.body);
  table.key = request.stream;
  const StreamSettings& base = request.kind == Kind::patch ? *running : tuning_.defaults();
  check_allow_list(table, base.source.base_dir, api_, running);
  Problems problems([](int /*line*/) { return "the request"; });
  const auto load = [&](StageSpec& stage) {
    StageSpec known = with_absolute_paths(stage, base.source.base_dir);
    if (running != nullptr &&
        keeps_known_code(known, service_.find(running->name)->plan()->stages)) {
      stage = std::move(known);
    } else {
      admit_code(stage);
    }
  };
  StreamSettings stream = read_stream(table, base, load, problems);
  problems.throw_if_any();
  check_subjects(stream);
  stream.lease = request.lease;

  const StreamSettings given = stream;
  if (running != nullptr)
    stream = tuning_.merge_request(table, std::move(stream), *running, request.kind == Kind::patch);
  (running != nullptr ? *found : streams.emplace_back()) = std::move(stream);
  refuse_clashing_outputs(streams);
  v1::StreamChanges changes = service_.change(streams, {request.stream});
  if (request.kind == Kind::put) tuning_.adopt_put(given);
  return changes;
}

StreamSettings Controller::settings_of(const std::string& name) const {
  const std::vector<StreamSettings> streams = service_.settings();
  const auto found = std::ranges::find(streams, name, &StreamSettings::name);
  if (found == streams.end()) throw no_such_stream(name, streams);
  return *found;
}

v1::StreamChanges Controller::go_back(const ControlRequest& request) {
  std::vector<StreamSettings> streams = service_.settings();
  const auto found = std::ranges::find(streams, request.stream, &StreamSettings::name);
  if (found == streams.end()) throw no_such_stream(request.stream, streams);
  StreamSettings earlier = earlier_settings(request, *found);
  // Clients may tune a fleet's stream, and no more.
  if (!can_change_while_running(*found, earlier)) check_ownership(*found, false);
  *found = std::move(earlier);
  refuse_clashing_outputs(streams);
  return service_.change(streams, {request.stream});
}

std::string Controller::save_stream(const std::string& name) {
  const StreamSettings running = settings_of(name);
  check_ownership(running, false);
  v1::SaveReport report;
  for (const std::string& line : tuning_.save(running)) report.add_overrides(line);
  event_log().add({EventKind::change, name, "Its settings were saved"});
  return to_json(report);
}

// A fleet's stream is left to other nodes instead.
void Controller::retry_failed() {
  is_retry_posted_ = false;
  std::set<std::string> due;
  for (const auto& stream : service_.streams()) {
    if (stream->settings().lease) continue;
    if (stream->was_changed_since_failure()) due.insert(stream->name());
    if (!stream->may_recover()) continue;
    Retry& next = retries_[stream->name()];
    if (Clock::now() < next.due) continue;
    next.due = Clock::now() + next.backoff.next();
    due.insert(stream->name());
  }
  std::erase_if(retries_,
                [](const auto& entry) { return Clock::now() > entry.second.due + kRetryMemory; });
  if (due.empty()) return;
  for (StreamSettings& stream : service_.settings()) {
    // Requests go first.
    if (due.contains(stream.name) && !stopping_ && waiting_ == 0) retry(std::move(stream));
  }
}

void Controller::retry(StreamSettings stream) try {
  if (stream.problem.empty()) {
    if (service_.retry(stream)) spdlog::info("stream {} is tried again", stream.name);
    return;
  }
  // Its table could not be read, so the config has to be read again.
  for (const StreamSettings& configured : hooks_.load_config().streams) {
    std::vector<std::string> warnings;
    if (configured.name != stream.name ||
        !service_.retry(tuning_.merge_config(configured, nullptr, warnings)))
      continue;
    tuning_.adopt_stream(configured);
    for (const std::string& warning : warnings) spdlog::warn("{}", warning);
  }
} catch (const std::exception& error) {
  spdlog::debug("stream {} cannot be tried again: {}", stream.name, error.what());
}

void Controller::revive(const std::string& name) try {
  std::vector<StreamSettings> streams = service_.settings();
  const auto found = std::ranges::find(streams, name, &StreamSettings::name);
  if (stopping_ || found == streams.end()) return;
  found->stages = resolve_stages(with_saved_files(found->stages));
  log_changes("a file was saved", service_.change(streams, {name}));
} catch (const std::exception& error) {
  spdlog::error("{}", message_of(error));
}

v1::StreamChanges Controller::remove_stream(const ControlRequest& request) {
  std::vector<StreamSettings> streams = service_.settings();
  const auto found = std::ranges::find(streams, request.stream, &StreamSettings::name);
  if (found == streams.end()) throw no_such_stream(request.stream, streams);
  check_ownership(*found, request.lease != nullptr);
  streams.erase(found);
  v1::StreamChanges changes = service_.change(streams);
  tuning_.forget(request.stream);
  checkpoints_.forget(request.stream);
  return changes;
}

}  // namespace fovea
