#include "daemon/fleet/workload.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <vector>

#include "base/utf8.hpp"
#include "daemon/streams/events/event_log.hpp"
#include "daemon/streams/hosted_stream.hpp"

namespace fovea::fleet {
namespace {

using Outcome = ControlReply::Outcome;

// Leaves room in the Controller's queue for clients and reloads.
constexpr int kMaxRequests = Controller::kMaxWaitingRequests / 2;
constexpr std::chrono::seconds kRetryPeriod{30};
// A report must fit NATS's default payload of 1 MiB.
constexpr std::size_t kMaxReasonBytes = 400;
constexpr int kMaxReasonedRefusals = 200;

std::string shortened(std::string_view reason) {
  return valid_utf8(reason.substr(0, kMaxReasonBytes));
}

}  // namespace

bool Workload::is_busy() const { return requests_ >= kMaxRequests; }

bool Workload::can_start(const std::string& stream) const {
  return !is_busy() && !jobs_.contains(stream);
}

void Workload::start(const std::string& stream, std::shared_ptr<const Definition> definition,
                     std::shared_ptr<Lease> lease) {
  spdlog::info("stream {}: claimed, with epoch {}", stream, lease->epoch());
  submit(stream, jobs_[stream] = {std::move(definition), std::move(lease)}, Phase::starting);
}

void Workload::submit(const std::string& stream, Job& job, Phase phase) {
  using Kind = ControlRequest::Kind;
  const auto answer = std::make_shared<std::promise<ControlReply>>();
  job.phase = phase;
  job.reply = answer->get_future();
  ++requests_;
  controller_.submit({.kind = phase == Phase::stopping ? Kind::remove : Kind::put,
                      .stream = stream,
                      .body = job.definition->json,
                      .lease = job.lease},
                     [answer](ControlReply reply) { answer->set_value(std::move(reply)); });
}

void Workload::take_reply(const std::string& stream, Job& job) {
  if (!job.reply.valid() ||
      job.reply.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  const ControlReply reply = job.reply.get();
  --requests_;
  const bool is_done = reply.outcome == Outcome::done;
  if (is_done) job.applied = job.definition;
  if (job.phase == Phase::stopping) {
    job.phase = is_done ? Phase::stopped : Phase::unwanted;
  } else if (job.phase == Phase::changing) {
    job.phase = reply.outcome == Outcome::unavailable ? Phase::unwanted : Phase::running;
    job.note = is_done ? "" : "it keeps its old stages: " + reply.text;
    if (!is_done) spdlog::warn("stream {}: {}", stream, job.note);
  } else {
    job.phase = is_done ? Phase::running : Phase::stopped;
    if (!is_done) refuse_for_now(stream, job, reply.text);
  }
}

void Workload::refuse_for_now(const std::string& stream, const Job& job, std::string reason) {
  spdlog::warn("stream {} is left to other nodes: {}", stream, reason);
  event_log().add({EventKind::failure, stream, "Left to other nodes: " + reason});
  admissions_[stream] = {job.definition, controller_.reloads(), std::move(reason),
                         time_since_boot() + kRetryPeriod};
}

bool Workload::accepts(const std::string& stream,
                       const std::shared_ptr<const Definition>& definition) {
  Admission& admission = admissions_[stream];
  const std::uint64_t reloads = controller_.reloads();
  const bool has_expired = admission.until && time_since_boot() >= *admission.until;
  if (admission.definition != definition || admission.reloads != reloads || has_expired) {
    admission = {definition, reloads, controller_.objection_to(definition->table)};
  }
  return !admission.refusal;
}

std::optional<std::string> Workload::reason_to_stop(const std::string& stream, Job& job,
                                                    const DesiredState& desired,
                                                    const v1::FleetNode& self) {
  if (!job.lease->holds()) {
    ++lost_leases_;
    return "its lease could not be renewed";
  }
  const auto target = desired.streams.find(stream);
  if (target == desired.streams.end()) return "it was removed from the fleet";
  const Definition& wanted = *target->second;
  if (desired.drained.contains(self.name())) return "this node is drained";
  if (!has_labels(self, wanted.needs)) return "this node lacks a label that it needs";
  if (!has_capacity(self, wanted.needs.weight)) return "this node is over its capacity";
  if (!accepts(stream, target->second)) return admissions_[stream].refusal;
  if (job.applied != job.definition) {
    if (auto objection = controller_.objection_to(job.applied->table)) return objection;
  }
  // Frame ids begin again, so it needs a new epoch.
  if (target->second != job.definition && !job.definition->can_update_in_place(wanted)) {
    return "its settings have changed";
  }
  const StreamStatus status = service_.find(stream)->monitor().status();
  if (status.state != v1::STREAM_STATE_FAILED) return std::nullopt;
  refuse_for_now(stream, job, status.reason);
  return "it has failed";
}

// `self` has the load of the streams that are reviewed and stay.
void Workload::review(const std::string& stream, Job& job, const DesiredState& desired,
                      v1::FleetNode& self) {
  if (job.phase == Phase::running) {
    if (const auto reason = reason_to_stop(stream, job, desired, self)) {
      spdlog::info("stream {} stops here: {}", stream, *reason);
      event_log().add({EventKind::stop, stream, "Given up by this node: " + *reason});
      job.phase = Phase::unwanted;
    } else if (const auto& wanted = desired.streams.at(stream);
               wanted != job.definition && !is_busy()) {
      job.definition = wanted;
      submit(stream, job, Phase::changing);
    }
  }
  if (job.phase == Phase::unwanted && !is_busy()) submit(stream, job, Phase::stopping);
  if (job.phase < Phase::unwanted) self.set_load(self.load() + job.definition->needs.weight);
}

void Workload::follow(const DesiredState& desired, const v1::FleetNode& self) {
  v1::FleetNode filling = self;
  filling.set_load(0);
  for (auto& [stream, job] : jobs_) take_reply(stream, job);
  // If they no longer all fit, those whose weight has grown are stopped first.
  std::vector<std::pair<const std::string*, Job*>> in_order;
  in_order.reserve(jobs_.size());
  for (auto& [stream, job] : jobs_) in_order.emplace_back(&stream, &job);
  std::ranges::stable_partition(in_order, [&](const auto& one) {
    const auto target = desired.streams.find(*one.first);
    return target == desired.streams.end() ||
           target->second->needs.weight <= one.second->definition->needs.weight;
  });
  for (const auto& [stream, job] : in_order) {
    review(*stream, *job, desired, filling);
    if (job->phase == Phase::stopped) leases_.release(*stream);
  }
  std::erase_if(jobs_, [](const auto& job) { return job.second.phase == Phase::stopped; });
  std::erase_if(admissions_, [&](const auto& entry) {
    const auto target = desired.streams.find(entry.first);
    return target == desired.streams.end() || target->second != entry.second.definition;
  });
}

void Workload::describe(v1::NodeReport& report) const {
  std::map<std::string, v1::FleetStream> streams;
  for (const auto& served : service_.streams()) {
    if (served->settings().lease && !jobs_.contains(served->name())) continue;
    const StreamStatus status = served->monitor().status();
    v1::FleetStream& stream = streams[served->name()];
    stream.set_state(status.state);
    stream.set_reason(shortened(status.reason));
    stream.set_frames_per_second(status.frames_per_second);
  }
  double load = 0;
  for (const auto& [name, job] : jobs_) {
    load += job.definition->needs.weight;
    streams[name].set_epoch(job.lease->epoch());
    if (!job.note.empty()) streams[name].set_reason(shortened(job.note));
  }
  report.mutable_node()->set_load(load);
  for (auto& [name, stream] : streams) {
    stream.set_name(name);
    *report.add_streams() = std::move(stream);
  }
  for (const auto& [name, admission] : admissions_) {
    if (!admission.refusal) continue;
    v1::FleetStream& refusal = *report.add_refusals();
    refusal.set_name(name);
    if (report.refusals_size() <= kMaxReasonedRefusals) {
      refusal.set_reason(shortened(*admission.refusal));
    }
  }
}

}  // namespace fovea::fleet
