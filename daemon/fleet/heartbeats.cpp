#include "daemon/fleet/heartbeats.hpp"

#include "base/error.hpp"
#include "base/names.hpp"
#include "daemon/streams/lease.hpp"

namespace fovea::fleet {
namespace {

// Each replica removes an expired key by its own timer. A lease taken between two of those moments
// would be accepted by some replicas and rejected by others.
constexpr auto kForgetAfter = kLeaseTtl + std::chrono::milliseconds(250);
constexpr std::chrono::days kDeadNodeMemory{7};

}  // namespace

void Heartbeats::listen(const NatsConnection& connection) {
  if (connection != connection_) {
    natsSubscription* made = nullptr;
    const natsStatus status = natsConnection_SubscribeSync(
        &made, connection.get(), fmt::format("{}*", kReportSubjects).c_str());
    if (status != NATS_OK)
      throw Error("cannot subscribe to other nodes' reports: {}", nats_error_text(status));
    subscription_.reset(made);
    connection_ = connection;
  }
  natsMsg* next = nullptr;
  while (natsSubscription_NextMsg(&next, subscription_.get(), 0) == NATS_OK) {
    const NatsMessage message(next);
    v1::NodeReport report;
    if (report.ParseFromArray(natsMsg_GetData(next), natsMsg_GetDataLength(next)) &&
        is_valid_name(report.node().name()) && report.node().name() != own_name_) {
      note(report);
    }
  }
  expire();
}

void Heartbeats::expire() {
  const auto now = time_since_boot();
  for (const auto& [name, time] : last_seen_) {
    if (now - time < kForgetAfter) {
      members_.at(name).is_silent = now - time >= kSilentAfter;
    } else {
      dead_.insert(members_.extract(name));
    }
  }
  std::erase_if(last_seen_, [&](const auto& node) { return now - node.second >= kDeadNodeMemory; });
  std::erase_if(dead_, [&](const auto& node) { return !last_seen_.contains(node.first); });
}

void Heartbeats::announce(const NatsConnection& connection, const v1::NodeReport& report) {
  own_name_ = report.node().name();
  note(report);
  const std::string bytes = report.SerializeAsString();
  // If it is lost, the next report replaces it.
  natsConnection_Publish(connection.get(), fmt::format("{}{}", kReportSubjects, own_name_).c_str(),
                         bytes.data(), static_cast<int>(bytes.size()));
}

void Heartbeats::note(const v1::NodeReport& report) {
  const std::string& name = report.node().name();
  dead_.erase(name);
  if (report.node().online()) {
    members_[name] = {report};
    last_seen_[name] = time_since_boot();
  } else {
    members_.erase(name);
    last_seen_.erase(name);
  }
}

}  // namespace fovea::fleet
