#include "daemon/streams/sink_set.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/error.hpp"
#include "daemon/formats/messages/result.hpp"
#include "daemon/formats/prometheus/metrics.hpp"
#include "daemon/streams/lease.hpp"
#include "daemon/streams/notices.hpp"

namespace fovea {

void SinkSet::add(const SinkType& type, std::unique_ptr<Sink> sink) {
  const auto earlier = std::ranges::count(entries_, &type, &Entry::type);
  entries_.push_back({std::move(sink), &type,
                      earlier > 0 ? fmt::format("{}_{}", type.name, earlier + 1) : type.name});
}

void SinkSet::add_last(std::unique_ptr<Sink> sink, bool is_output) {
  entries_.push_back({.sink = std::move(sink), .is_output = is_output});
}

bool SinkSet::can_start_late() const {
  return std::ranges::all_of(entries_,
                             [](const Entry& entry) { return entry.sink->can_start_late(); });
}

void SinkSet::start() {
  is_started_ = true;
  for (const Entry& entry : entries_) entry.sink->start();
}

bool SinkSet::is_fed(const Entry& entry) const {
  return !leaves_out_listed_ || entry.type == nullptr || entry.type->is_implied != nullptr;
}

bool SinkSet::leaves_any_out() const {
  return !std::ranges::all_of(entries_, [this](const Entry& entry) { return is_fed(entry); });
}

bool SinkSet::has_client() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.sink->has_client(); });
}

bool SinkSet::wants_frames() const {
  // Or markers that nobody reads would pile up, and reach a reader long after their time.
  return options_.computes_all || markers_.has_added_before() ||
         std::ranges::any_of(entries_, [this](const Entry& entry) {
           return is_fed(entry) && entry.sink->wants_frames();
         });
}

void SinkSet::skip(const FrameInfo& frame, Skip why, std::string_view reason) {
  if (!frame.markers.empty()) markers_.frame_fails(frame);
  for (const Entry& entry : entries_) {
    if (is_fed(entry)) entry.sink->skip(frame, why, reason);
  }
}

void SinkSet::end(std::string_view failure) {
  for (const Entry& entry : entries_) entry.sink->end(failure);
}

void SinkSet::close() {
  for (Entry& entry : entries_) guard(entry, [&] { entry.sink->close(); });
  if (is_started_) truncations_.log_totals();
}

void SinkSet::trim() {
  for (const Entry& entry : entries_) entry.sink->trim();
}

void SinkSet::sync() { const std::scoped_lock lock(frame_mutex_); }

bool SinkSet::is_writing() const {
  return std::ranges::any_of(entries_,
                             [](const Entry& entry) { return entry.sink->status().active; });
}

Sink* SinkSet::recorder() const {
  for (const Entry& entry : entries_) {
    if (entry.sink->recording_control() != nullptr) return entry.sink.get();
  }
  return nullptr;
}

std::vector<SinkSet::Report> SinkSet::reports() const {
  std::vector<Report> reports;
  for (const Entry& entry : entries_) {
    if (entry.type == nullptr) continue;
    Report& report = reports.emplace_back(Report{entry.name, entry.sink->status()});
    const std::scoped_lock lock(errors_mutex_);
    report.status.lost_to_errors += entry.lost_frames;
    if (!entry.problem.empty()) report.status.problem = entry.problem;
    if (report.status.problem.empty()) continue;
    report.problem = fmt::format("stream {} {}: {}", monitor_.stream(), entry.type->failure,
                                 report.status.problem);
  }
  return reports;
}

void SinkSet::add_metrics(Metrics& metrics, const Labels& stream) const {
  for (const Entry& entry : entries_) entry.sink->add_metrics(metrics, stream);
  truncations_.add_metrics(metrics, stream);
  for (const auto& [name, status, problem] : reports()) {
    const Labels labels = stream.with("sink", name);
    metrics.gauge("fovea_sink_healthy", "0 while the sink has a problem.")
        .add(labels, problem.empty() ? 1 : 0);
    metrics.counter("fovea_sink_frames_total", "Frames that the sink has delivered.")
        .add(labels, status.frames);
    metrics.counter("fovea_sink_frames_lost_total", "Frames that the sink has lost.")
        .add(labels.with("reason", "backlog"), status.lost_to_backlog)
        .add(labels.with("reason", "error"), status.lost_to_errors);
  }
}

void SinkSet::note_error(std::exception_ptr error) {
  options_.stop_source();
  const std::scoped_lock lock(errors_mutex_);
  if (!first_error_) first_error_ = std::move(error);
}

void SinkSet::throw_any_error() const {
  const std::scoped_lock lock(errors_mutex_);
  if (first_error_) std::rethrow_exception(first_error_);
}

template <typename Call>
bool SinkSet::guard(Entry& entry, const Call& call) try {
  call();
  return true;
} catch (const std::exception& error) {
  if (options_.timing == Timing::batch) note_error(std::current_exception());
  std::unique_lock lock(errors_mutex_);
  ++entry.lost_frames;
  const bool is_news = std::exchange(entry.problem, message_of(error)).empty();
  lock.unlock();
  if (is_news && options_.timing == Timing::live) {
    spdlog::error("stream {}, sink {}: {}", monitor_.stream(), entry.name, error.what());
  }
  return false;
}

Demand SinkSet::demand(const PlanInfo& plan, const FrameInfo& frame) {
  Demand wanted{.compute_all = options_.computes_all};
  for (const Entry& entry : entries_) {
    if (is_fed(entry)) entry.sink->add_demand(plan, frame, wanted);
  }
  return wanted;
}

const SharedMessage& SinkSet::message_for(const FrameResult& result) {
  if (message_) return message_;
  fill_result(*result_message_.mutable_result(), monitor_.stream(), result);
  if (options_.lease != nullptr)
    result_message_.mutable_result()->set_epoch(options_.lease->epoch());
  message_ = serialise(result_message_);
  published_ = Clock::now();
  return message_;
}

std::uint64_t SinkSet::add_marker(Marker marker) {
  if (options_.lease != nullptr && !options_.lease->holds()) {
    throw Error("stream {} takes no markers: this node's lease on it has ended", monitor_.stream());
  }
  for (const Entry& entry : entries_) {
    if (entry.sink->has_room_for_markers()) continue;
    throw Error("stream {} takes no markers: its sink {} is too far behind to keep them",
                monitor_.stream(), entry.name);
  }
  return markers_.add(std::move(marker));
}

void SinkSet::write_markers(FrameInfo frame, const PlanInfo& plan) {
  frame.capture_time_ns = frame.markers.back().time_ns;
  frame.ready_time_ns = now_ns();
  frame.ready_time = Clock::now();
  frame.tables = make_tables(plan.source_tables);
  const std::vector<Table> tables = make_tables(declare_tables(plan.stages));
  const Demand wanted{.tables = true};
  const FrameResult result{frame, plan, wanted, tables};
  const std::function<const SharedMessage&()> message = [&]() -> const SharedMessage& {
    return message_for(result);
  };
  const std::scoped_lock lock(frame_mutex_);
  result_message_.mutable_result()->set_markers_only(true);
  for (Entry& entry : entries_) {
    if (is_fed(entry)) guard(entry, [&] { entry.sink->write_markers({result, message}); });
  }
  result_message_.mutable_result()->clear_markers_only();
  message_.reset();
}

bool SinkSet::outputs_are_done() const {
  const auto is_needed = [](const Entry& entry) {
    return entry.is_output && !entry.sink->is_done();
  };
  return std::ranges::any_of(entries_, &Entry::is_output) &&
         std::ranges::none_of(entries_, is_needed);
}

void SinkSet::on_result(const FrameResult& result) {
  // A process that was frozen gets here before anything has stopped the stream.
  if (options_.lease != nullptr && !options_.lease->holds()) {
    return skip(result.frame, Skip::failed, "this node's lease on the stream has ended");
  }
  const std::scoped_lock lock(frame_mutex_);
  published_ = Clock::now();
  const std::function<const SharedMessage&()> message = [&]() -> const SharedMessage& {
    return message_for(result);
  };
  const SinkFrame frame{result, message, ++sequence_};
  for (Entry& entry : entries_) {
    if (!is_fed(entry)) continue;
    if (!guard(entry, [&] { entry.sink->write(frame); }) || entry.problem.empty()) continue;
    const std::scoped_lock errors(errors_mutex_);
    entry.problem.clear();
  }
  monitor_.frame_published(Seconds(published_ - result.frame.ready_time).count());
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (is_fed(*entry)) guard(*entry, [&] { entry->sink->finish(frame); });
  }
  message_.reset();
  if (!result.frame.markers.empty()) markers_.frame_is_published();
  truncations_.count(result);
  log_notices(monitor_.stream(), result);
  if (options_.timing == Timing::batch && outputs_are_done()) options_.stop_source();
}

void SinkSet::on_failed(const FrameInfo& frame, std::string_view reason) {
  monitor_.frame_failed(Fault::pipeline, reason);
  skip(frame, Skip::failed, reason);
}

void SinkSet::on_dropped(const FrameInfo& frame, DropReason reason) {
  skip(frame, Skip::dropped,
       reason == DropReason::queue_full ? "the queue was full, and a newer frame took its place"
                                        : "the stream has stopped");
}

}  // namespace fovea
