#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "daemon/fleet/heartbeats.hpp"
#include "daemon/fleet/workload.hpp"

namespace fovea::fleet {

// A daemon's part in a fleet. One thread reads the desired state, one renews leases and sends
// reports, and one, which never waits for NATS, stops any stream whose lease has expired.
class Node {
 public:
  struct Identity {
    std::string name;
    // Of the viewer, given the address by which this machine reaches NATS.
    std::function<std::string(const std::string& own_address)> url;
  };

  // The service and the controller must outlive it. `replicas` is for buckets that it creates.
  Node(const NatsSettings& nats, int replicas, Identity identity, Service& service,
       Controller& controller);

  // Sends no more requests to the controller. Leases still expire.
  void stop();
  // Call it once the streams have stopped. It releases the leases, so that no node waits for them.
  void leave();

  // Any thread may call these.
  std::string status_json() const;
  std::string metrics() const;

 private:
  void refresh_desired_state(const std::stop_token& stop);
  void reconcile();
  void sync_with_nats(const DesiredState* desired);
  void claim_streams(const DesiredState& desired);
  v1::NodeReport own_report() const;
  void report();
  v1::Fleet describe_fleet(const DesiredState* desired, const std::string& problem);
  void update_status(const DesiredState* desired, const std::string& problem);
  void stop_expired_streams() const;
  v1::FleetNode self() const;
  NatsConnection connection() const;

  const int replicas_;
  const Identity identity_;
  Service& service_;
  Controller& controller_;
  NatsLink link_;

  BucketSnapshot stored_;  // Used only by `reader_`.

  // Used only by `reconciler_`.
  std::optional<Bucket> bucket_;
  bool has_checked_bucket_ = false;
  Leases leases_;
  Workload workload_;
  Heartbeats heartbeats_;
  std::string url_;
  std::uint64_t report_revision_ = 0;
  std::string reported_;  // The part of the last report that affects placement.
  const std::chrono::nanoseconds started_at_ = time_since_boot();
  std::chrono::nanoseconds reported_at_{};
  std::chrono::nanoseconds connected_since_{};
  std::chrono::nanoseconds status_updated_at_{};
  v1::Fleet status_;

  mutable std::mutex mutex_;  // Guards the next four.
  std::shared_ptr<const DesiredState> desired_;
  std::string desired_problem_;
  std::string status_json_;
  std::string metrics_;

  std::jthread reader_;
  std::jthread reconciler_;
  std::jthread fence_;
};

}  // namespace fovea::fleet
