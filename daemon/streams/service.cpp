#include "daemon/streams/service.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "base/error.hpp"
#include "base/sleep.hpp"
#include "daemon/config/overrides.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "fovea/v1/status.pb.h"

namespace fovea {
namespace {

constexpr std::chrono::seconds kTickPeriod{1};
constexpr std::chrono::milliseconds kHolderPollPeriod{1};
// How long a change waits for the files of the streams that it stops.
constexpr std::chrono::seconds kCloseTimeout{2};

std::string new_session_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

StreamSettings present_settings(const HostedStream& stream) {
  StreamSettings settings = stream.settings();
  settings.source = stream.source_spec();
  if (stream.is_open()) settings.stages = stream.plan()->stages;
  return settings;
}

void log_differences(const HostedStream& old, const StreamSettings& next) {
  for (const std::string& line : describe(find_overrides(present_settings(old), next))) {
    spdlog::info("stream {}: {}", next.name, line);
  }
}

void stop_side_by_side(const Service::Streams& streams) {
  for (const auto& stream : streams) stream->request_stop();
  for (const auto& stream : streams) stream->stop_pipeline();
}

}  // namespace

bool can_change_while_running(StreamSettings from, const StreamSettings& to) {
  from.stages = to.stages;
  if (differ_only_in_live_params(from.source, to.source)) from.source = to.source;
  return from == to;
}

Service::Service(const std::vector<StreamSettings>& streams, DeviceSet& devices,
                 HostSettings settings)
    : session_id_(new_session_id()), host_(devices, std::move(settings)) {
  for (const StreamSettings& stream : streams) {
    streams_.emplace_back(std::make_shared<HostedStream>(stream, host_))->start();
  }
  ticker_ = std::jthread([this](const std::stop_token& stop) { tick_until(stop); });
}

Service::~Service() { stop(); }

void Service::stop() {
  ticker_ = {};
  const std::scoped_lock changing(change_mutex_);
  stop_side_by_side(streams());
  for (const auto& stream : streams()) stream->stop();
  closing_.clear();
  host_.stop();
}

v1::StreamChanges Service::change(const std::vector<StreamSettings>& wanted,
                                  const std::set<std::string>& touched) {
  const std::scoped_lock changing(change_mutex_);
  std::vector<Step> steps;
  steps.reserve(wanted.size());
  for (const Streams running = streams(); const StreamSettings& settings : wanted) {
    const auto found = std::ranges::find(running, settings.name, &HostedStream::name);
    const auto old = found != running.end() ? *found : nullptr;
    steps.push_back(old && !touched.contains(settings.name) ? Step{.old = old}
                                                            : plan(settings, old));
  }
  change_running(steps);
  return carry_out(std::move(steps));
}

bool Service::retry(const StreamSettings& wanted) {
  const std::scoped_lock changing(change_mutex_);
  std::vector<Step> steps;
  for (auto& stream : streams()) {
    Step& step = steps.emplace_back(Step{.old = std::move(stream)});
    if (step.old->name() != wanted.name) continue;
    step.replacement = std::make_shared<HostedStream>(wanted, host_, step.old.get());
    if (!step.replacement->is_open()) return false;
  }
  carry_out(std::move(steps));
  return true;
}

Service::Step Service::plan(const StreamSettings& wanted, std::shared_ptr<HostedStream> old) {
  Step step{&wanted, std::move(old)};
  bool may_fail = false;
  if (step.old) {
    const StreamSettings present = present_settings(*step.old);
    const bool is_same = present == wanted;
    may_fail = is_same || (!step.old->is_open() && present.source.uri == wanted.source.uri);
    if (step.old->monitor().status().state != v1::STREAM_STATE_FAILED &&
        can_change_while_running(present, wanted)) {
      step.has_new_stages = present.stages != wanted.stages;
      step.has_new_live_params = present.source != wanted.source;
      return step;
    }
  }
  step.replacement = std::make_shared<HostedStream>(wanted, host_, step.old.get());
  // One that could not open before must not keep the others from changing.
  try {
    if (!may_fail) step.replacement->throw_if_not_open();
  } catch (const std::exception& error) {
    throw UsageError("stream {} cannot start: {}", wanted.name, message_of(error));
  }
  return step;
}

// Nothing is refused here.
v1::StreamChanges Service::carry_out(std::vector<Step> steps) {
  v1::StreamChanges changes;
  Streams next;
  Streams retired = streams();
  for (const Step& step : steps) {
    const std::string& name =
        next.emplace_back(step.replacement ? step.replacement : step.old)->name();
    if (step.has_new_stages || step.has_new_live_params) changes.add_changed(name);
    if (step.replacement && step.old) log_differences(*step.old, step.replacement->settings());
    if (step.replacement) step.old ? changes.add_restarted(name) : changes.add_added(name);
    std::erase(retired, next.back());
  }
  // The old ones go first, to let go of their cameras, their files and their memory.
  stop_side_by_side(retired);
  const Clock::time_point deadline = Clock::now() + kCloseTimeout;
  for (const auto& stream : retired) {
    if (!stream->is_closed(deadline)) {
      changes.add_warnings(fmt::format(
          "stream {} is still waiting for the disk to take its earlier files", stream->name()));
    }
    if (std::ranges::count(next, stream->name(), &HostedStream::name) == 0)
      changes.add_removed(stream->name());
  }
  for (Step& step : steps) {
    if (step.replacement && step.old) step.replacement->succeed(*step.old);
    step.old.reset();
  }
  install(std::move(next));
  retire(std::move(retired));
  for (const Step& step : steps) {
    if (step.replacement) step.replacement->start();
  }
  return changes;
}

// The streams have stopped, and nobody can find them any more. They are freed on this thread, now
// or with a later change.
void Service::retire(Streams streams) {
  std::ranges::move(streams, std::back_inserter(closing_));
  std::erase_if(closing_, [](const auto& stream) {
    while (stream.use_count() > 1) std::this_thread::sleep_for(kHolderPollPeriod);
    return stream->is_closed();
  });
}

// Cameras are asked first and changed last: one that was left to set its own exposure cannot be
// told to go back to that.
void Service::change_running(const std::vector<Step>& steps) {
  std::vector<std::function<void()>> undos;
  const auto for_each_step = [&](bool Step::*has_change, const auto& action) {
    for (const Step& step : steps) {
      try {
        if (step.*has_change) action(step.old->stages(), *step.wanted);
      } catch (const Error& error) {
        for (const auto& undo : undos) undo();
        throw UsageError("stream {}: {}", step.wanted->name, error.what());
      }
    }
  };
  for_each_step(&Step::has_new_live_params, [](StageEditor& editor, const StreamSettings& wanted) {
    editor.check_source(wanted.source);
  });
  for_each_step(&Step::has_new_stages, [&](StageEditor& editor, const StreamSettings& wanted) {
    undos.emplace_back(
        [&editor, earlier = editor.replace(wanted.stages)] { editor.replace(earlier); });
  });
  for_each_step(&Step::has_new_live_params, [&](StageEditor& editor, const StreamSettings& wanted) {
    undos.emplace_back([&editor, earlier = editor.replace_source(wanted.source)] {
      editor.replace_source(earlier);
    });
  });
}

void Service::install(Streams streams) {
  const std::scoped_lock lock(mutex_);
  for (const auto& stream : streams) {
    if (std::ranges::count(streams_, stream) > 0) continue;
    for (Subscriber* member : members_) stream->subscribers()->join(*member);
  }
  for (const auto& stream : streams_) {
    // Under the lock, or a member could leave the service and stay among these subscribers.
    if (std::ranges::count(streams, stream->name(), &HostedStream::name) == 0)
      stream->announce_removal();
  }
  streams_ = std::move(streams);
}

std::vector<StreamSettings> Service::settings() const {
  std::vector<StreamSettings> all;
  for (const auto& stream : streams()) all.push_back(present_settings(*stream));
  return all;
}

void Service::join(Subscriber& subscriber) {
  const std::scoped_lock lock(mutex_);
  members_.insert(&subscriber);
  for (const auto& stream : streams_) stream->subscribers()->join(subscriber);
}

void Service::leave(Subscriber& subscriber) {
  const std::scoped_lock lock(mutex_);
  members_.erase(&subscriber);
  for (const auto& stream : streams_) stream->subscribers()->leave(subscriber);
}

Service::Streams Service::streams() const {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

std::shared_ptr<HostedStream> Service::find(std::string_view name) const {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(streams_, name, &HostedStream::name);
  if (found != streams_.end()) return *found;
  std::vector<std::string> names;
  names.reserve(streams_.size());
  for (const auto& stream : streams_) names.push_back(stream->name());
  lock.unlock();
  throw UsageError("{}", unknown_name_message("stream", name, names));
}

std::vector<std::string> Service::problems() const {
  std::vector<std::string> problems;
  for (const auto& stream : streams()) {
    if (auto problem = stream->problem()) problems.push_back(std::move(*problem));
  }
  return problems;
}

void Service::tick_until(const std::stop_token& stop) {
  do {
    try {
      for (const auto& stream : streams()) stream->tick();
    } catch (const std::bad_alloc&) {
      // The next tick makes up for it.
    }
  } while (sleep_for(kTickPeriod, stop));
}

}  // namespace fovea
