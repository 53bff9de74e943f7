#include "daemon/streams/code_watch.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/sleep.hpp"
#include "daemon/config/data_files.hpp"
#include "daemon/config/model_files.hpp"
#include "daemon/config/stage_files.hpp"
#include "daemon/streams/events/event_log.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "pipeline/user_params.hpp"

namespace fovea {
namespace {

constexpr std::chrono::milliseconds kFilePollPeriod{150};

bool has_files(const StageSpec& stage) { return !file_params(stage).empty(); }

void report_reload(HostedStream& stream, std::string_view error) {
  if (error.empty()) {
    spdlog::info("stream {} runs its saved files", stream.name());
    event_log().add({.kind = EventKind::change,
                     .stream = stream.name(),
                     .text = "A stage's file was read again",
                     .route = "saved file"});
    return stream.monitor().set_file_problem({});
  }
  const std::string problem = fmt::format("the old version keeps running: {}", error);
  spdlog::error("stream {}: {}", stream.name(), problem);
  event_log().add({EventKind::failure, stream.name(), "A saved file was refused, and " + problem});
  stream.monitor().set_file_problem(problem);
}

}  // namespace

std::vector<StageSpec> with_saved_files(std::vector<StageSpec> stages) {
  for (StageSpec& stage : stages) {
    if (!has_files(stage)) continue;
    const StageSpec before = stage;
    load_stage_files(stage, {});
    follow_declarations(stage, before);
  }
  return stages;
}

CodeWatch::CodeWatch(Service& service, Revive revive)
    : service_(service), revive_(std::move(revive)), thread_([this](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "fovea-code");
        while (sleep_for(kFilePollPeriod, stop)) poll();
      }) {}

void CodeWatch::poll() {
  std::map<std::string, Watched> earlier = std::exchange(watched_, {});
  for (const auto& stream : service_.streams()) {
    const auto plan = stream->plan();
    if (std::ranges::none_of(plan->stages, has_files)) continue;
    poll(*stream, watched_[stream->name()] = std::move(earlier[stream->name()]));
  }
  models_.forget_unused();
}

bool CodeWatch::read_files(const PlanInfo& plan, Reading& running, Reading& saved) {
  bool is_settled = true;
  for (StageSpec stage : plan.stages) {
    if (stage.network) {
      const std::optional<ModelWatch::Contents> model = models_.poll(stage);
      is_settled = is_settled && model;
      if (!model) continue;
      running.contents.emplace_back().first[kModelHashParam] = stage.params.at(kModelHashParam);
      saved.contents.emplace_back().first[kModelHashParam] = model->sha256;
      saved.problem += model->problem;
      continue;
    }
    if (!has_files(stage)) continue;
    running.contents.emplace_back(params_from_files(stage), stage.images);
    try {
      load_stage_files(stage, {});
      saved.contents.emplace_back(params_from_files(stage), stage.images);
    } catch (const Error& error) {
      saved.problem += error.what();
    }
  }
  return is_settled;
}

void CodeWatch::poll(HostedStream& stream, Watched& watched) {
  Reading running;
  Reading saved;
  if (!read_files(*stream.plan(), running, saved)) return;
  // A stream that runs afresh has not heard what is wrong with a file. One that has failed has.
  if (std::exchange(watched.restarts, stream.restarts()) != stream.restarts() &&
      stream.monitor().status().state != v1::STREAM_STATE_FAILED) {
    watched.is_tried = false;
  }
  // A file counts once it has stood still for one period, so that a half-written one does not.
  if (saved != watched.last) {
    watched.last = std::move(saved);
    watched.is_tried = false;
  } else if (saved == running) {
    stream.monitor().set_file_problem({});
    watched.is_tried = false;
  } else if (!std::exchange(watched.is_tried, true)) {
    if (stream.monitor().status().state == v1::STREAM_STATE_FAILED) return revive_(stream.name());
    try {
      stream.stages().post([](const PlanInfo& present) { return with_saved_files(present.stages); },
                           [&stream](std::uint64_t, auto error) { report_reload(stream, error); });
    } catch (const Error&) {
      watched.is_tried = false;  // It is busy, or stopping.
    }
  }
}

}  // namespace fovea
