#include "daemon/fleet/node.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/sleep.hpp"
#include "daemon/fleet/fleet_status.hpp"
#include "daemon/formats/messages/json.hpp"
#include "daemon/formats/prometheus/metrics.hpp"
#include "daemon/streams/hosted_stream.hpp"

namespace fovea::fleet {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kUnreachable = "NATS is unreachable";
constexpr milliseconds kReconcilePeriod{200};
constexpr milliseconds kRefreshPeriod{500};
constexpr milliseconds kRequestTimeout{1000};
// Claiming is limited to this time in each pass, so that it cannot delay renewals.
constexpr milliseconds kClaimingTime{500};
// After a disconnection, a node waits for the others' reports, or it would claim every stream.
constexpr auto kJoinDelay = 2 * kReportPeriod;
constexpr auto kDisconnectedAfter = 3 * kReportPeriod;

template <typename Work>
std::jthread repeat(const char* name, milliseconds period, Work work) {
  return std::jthread([=](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), name);
    while (!stop.stop_requested()) {
      work(stop);
      sleep_for(period, stop);
    }
  });
}

std::string own_address(natsConnection* connection) {
  char* address = nullptr;
  int port = 0;
  natsConnection_GetLocalIPAndPort(connection, &address, &port);
  const std::unique_ptr<char, decltype(&std::free)> held(address, &std::free);
  return address != nullptr ? address : "";
}

// A change in this is reported at once.
std::string summary_of(const v1::NodeReport& report) {
  std::string summary = report.node().SerializeAsString();
  for (const auto& stream : report.streams()) {
    summary +=
        fmt::format("\n{} {} {}", stream.name(), stream.epoch(), static_cast<int>(stream.state()));
  }
  for (const auto& refusal : report.refusals()) summary += "\n" + refusal.name();
  return summary;
}

std::string metrics_of(const v1::Fleet& fleet, std::uint64_t lost_leases) {
  const auto count = [&](auto is_counted) {
    return std::count_if(fleet.streams().begin(), fleet.streams().end(), is_counted);
  };
  MetricFamily joined{"fovea_fleet_joined", "gauge", "1 while this node can renew its leases."};
  joined.add({"node", fleet.node()}, fleet.problem().empty() ? 1 : 0);
  MetricFamily streams{"fovea_fleet_streams", "gauge", "The fleet's streams, as this node sees."};
  streams.add({"state", "owned"}, count([](const auto& one) { return one.epoch() != 0; }));
  streams.add({"state", "moving"},
              count([](const auto& one) { return one.node().empty() && !one.unplaceable(); }));
  streams.add({"state", "unplaceable"}, count([](const auto& one) { return one.unplaceable(); }));
  MetricFamily lost{"fovea_fleet_claims_lost_total", "counter",
                    "Streams that stopped because their lease could not be renewed."};
  lost.add({}, lost_leases);
  return joined.text() + streams.text() + lost.text();
}

}  // namespace

Node::Node(const NatsSettings& nats, int replicas, Identity identity, Service& service,
           Controller& controller)
    : replicas_(replicas),
      identity_(std::move(identity)),
      service_(service),
      controller_(controller),
      link_(nats, fmt::format("fovea {} leases", identity_.name)),
      leases_(identity_.name, service.session_id()),
      workload_(service, controller, leases_) {
  status_.set_node(identity_.name);
  status_.set_problem("this node has not connected to NATS yet");
  status_json_ = to_json(status_);
  metrics_ = metrics_of(status_, 0);
  reader_ = repeat("fovea-fleet", kRefreshPeriod,
                   [this](const auto& stop) { refresh_desired_state(stop); });
  reconciler_ = repeat("fovea-leases", kReconcilePeriod, [this](const auto&) { reconcile(); });
  fence_ = repeat("fovea-fence", kReconcilePeriod, [this](const auto&) { stop_expired_streams(); });
}

void Node::stop() {
  reader_.request_stop();
  reconciler_ = {};
  reader_ = {};
  fence_ = {};
}

void Node::leave() try {
  if (!bucket_ || report_revision_ == 0) return;
  const NatsConnection nats = connection();
  if (nats != bucket_->connection()) bucket_.emplace(nats, kLeaseBucket, kRequestTimeout);
  leases_.release_all();
  leases_.delete_released(*bucket_);
  if (!bucket_->compare_and_swap(key_of(kNodeKeys, identity_.name), {}, report_revision_)) return;
  v1::NodeReport last;
  last.mutable_node()->set_name(identity_.name);
  heartbeats_.announce(nats, last);
  natsConnection_FlushTimeout(nats.get(), kRequestTimeout.count());
} catch (const Error& error) {
  spdlog::warn("this node's leases are left to expire: {}", error.what());
}

std::string Node::status_json() const {
  const std::scoped_lock lock(mutex_);
  return status_json_;
}

std::string Node::metrics() const {
  const std::scoped_lock lock(mutex_);
  return metrics_;
}

NatsConnection Node::connection() const {
  if (NatsConnection connection = link_.connection()) return connection;
  throw Error("{}: {}", kUnreachable, link_.problem());
}

void Node::stop_expired_streams() const {
  for (const auto& stream : service_.streams()) {
    const std::shared_ptr<Lease>& lease = stream->settings().lease;
    if (lease && !lease->holds()) stream->request_stop();
  }
}

void Node::refresh_desired_state(const std::stop_token& stop) try {
  const std::int64_t created_ns = stored_.entries.empty() ? 0 : stored_.created_ns;
  const bool has_changed =
      Bucket(connection(), kStreamsBucket, kRequestTimeout).refresh(stored_, {}, stop);
  if (created_ns != 0 && stored_.created_ns != created_ns) {
    spdlog::error("fleet: NATS has lost the bucket {}; apply the fleet's config again",
                  kStreamsBucket.name);
  }
  // Only this thread writes `desired_`.
  auto desired = desired_;
  if (has_changed || !desired) {
    desired = std::make_shared<const DesiredState>(
        read_desired_state(stored_, desired ? *desired : DesiredState()));
  }
  const std::scoped_lock lock(mutex_);
  desired_ = std::move(desired);
  desired_problem_.clear();
} catch (const std::exception& error) {
  const std::scoped_lock lock(mutex_);
  desired_problem_ = message_of(error);
}

v1::FleetNode Node::self() const {
  const NodeSettings settings = controller_.node_settings();
  v1::FleetNode node;
  node.set_name(identity_.name);
  node.set_url(settings.url.empty() ? url_ : settings.url);
  for (const std::string& label : settings.labels) node.add_labels(label);
  node.set_capacity(settings.capacity);
  node.set_online(true);
  return node;
}

void Node::reconcile() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const DesiredState> desired = desired_;
  std::string problem = desired_problem_;
  lock.unlock();
  try {
    if (desired) workload_.follow(*desired, self());
    // A state that may be stale is good enough to keep streams running, but not to claim new ones.
    sync_with_nats(problem.empty() ? desired.get() : nullptr);
  } catch (const std::exception& error) {
    problem = message_of(error);
    // NATS may have come back without its data.
    if (leases_.is_empty()) has_checked_bucket_ = false;
  }
  update_status(desired.get(), problem);
}

void Node::sync_with_nats(const DesiredState* desired) {
  const NatsConnection nats = connection();
  if (!bucket_ || bucket_->connection() != nats)
    bucket_.emplace(nats, kLeaseBucket, kRequestTimeout);
  if (!has_checked_bucket_) {
    bucket_->create_if_missing(replicas_);
    Bucket(nats, kStreamsBucket, kRequestTimeout).create_if_missing(replicas_);
  }
  has_checked_bucket_ = true;
  leases_.renew(*bucket_);
  leases_.delete_released(*bucket_);
  heartbeats_.listen(nats);
  if (url_.empty()) url_ = identity_.url(own_address(nats.get()));
  report();
  if (desired == nullptr) return;
  claim_streams(*desired);
  report();
}

v1::NodeReport Node::own_report() const {
  v1::NodeReport report;
  report.set_session(service_.session_id());
  *report.mutable_node() = self();
  workload_.describe(report);
  return report;
}

void Node::report() {
  const v1::NodeReport report = own_report();
  std::string summary = summary_of(report);
  const auto now = time_since_boot();
  if (summary == reported_ && now - reported_at_ < kReportPeriod) return;

  const auto revision = bucket_->replace_if(
      key_of(kNodeKeys, identity_.name), report.SerializeAsString(), report_revision_,
      [&](const std::string& stored) {
        v1::NodeReport other;
        return stored.empty() ||
               (other.ParseFromString(stored) && other.session() == report.session());
      });
  report_revision_ = revision.value_or(0);
  if (!revision) {
    throw Error(
        "the fleet has a node named {} already. If that was this daemon before a crash, the name "
        "is free within {} s; otherwise choose another with --node",
        identity_.name, kLeaseTtl.count());
  }
  if (time_since_boot() - reported_at_ > kDisconnectedAfter) connected_since_ = time_since_boot();
  reported_at_ = now;
  reported_ = std::move(summary);
  heartbeats_.announce(bucket_->connection(), report);
}

void Node::claim_streams(const DesiredState& desired) {
  const auto begun = time_since_boot();
  const v1::FleetNode node = self();
  for (const auto& [name, placement] : place(desired, heartbeats_.members())) {
    if (time_since_boot() - begun > kClaimingTime) return;
    const auto& definition = desired.streams.at(name);
    // Every node checks every unowned stream at once, so that it is not offered to each in turn.
    if (!has_labels(node, definition->needs) || !workload_.accepts(name, definition)) continue;
    if (placement.node != identity_.name || begun - connected_since_ < kJoinDelay) continue;
    if (!workload_.can_start(name)) continue;
    if (auto lease = leases_.take(*bucket_, name))
      workload_.start(name, definition, std::move(lease));
  }
}

// Even without NATS a node knows what it runs itself, and how old the others' reports are.
v1::Fleet Node::describe_fleet(const DesiredState* desired, const std::string& problem) {
  heartbeats_.expire();
  Members members = heartbeats_.members();
  Members dead = heartbeats_.dead();
  members[identity_.name] = {own_report()};
  dead.erase(identity_.name);
  v1::Fleet fleet = desired != nullptr ? describe(*desired, members) : describe({}, members);
  add_dead_nodes(dead, fleet);
  if (!problem.empty()) mark_unknown_streams(fleet);
  fleet.set_node(identity_.name);
  fleet.set_problem(problem);
  return fleet;
}

void Node::update_status(const DesiredState* desired, const std::string& problem) {
  const bool has_changed = problem != status_.problem();
  if (desired == nullptr && problem.empty()) return;
  if (!has_changed && time_since_boot() - status_updated_at_ < kReportPeriod) return;
  if (has_changed && problem.empty()) spdlog::info("fleet: joined as the node {}", identity_.name);
  // The link logs its own outages.
  if (has_changed && !problem.empty() && !problem.starts_with(kUnreachable))
    spdlog::warn("fleet: {}", problem);
  status_updated_at_ = time_since_boot();
  const v1::Fleet before = std::exchange(status_, describe_fleet(desired, problem));
  // Until it has joined and heard from the others, a node cannot tell who is missing.
  const bool is_joining = problem.empty() ? time_since_boot() - connected_since_ < kJoinDelay
                                          : time_since_boot() - started_at_ < kDisconnectedAfter;
  if (!is_joining) add_fleet_events(before, status_);
  std::string json = to_json(status_);
  std::string metrics = metrics_of(status_, workload_.lost_leases());
  const std::scoped_lock lock(mutex_);
  status_json_ = std::move(json);
  metrics_ = std::move(metrics);
}

}  // namespace fovea::fleet
