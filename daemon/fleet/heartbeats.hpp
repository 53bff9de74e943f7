#pragma once

#include <chrono>
#include <map>
#include <string>

#include "daemon/fleet/placement.hpp"
#include "daemon/transports/nats/connection.hpp"

namespace fovea::fleet {

// The reports that nodes publish to each other. For one thread; it never waits for an answer.
class Heartbeats {
 public:
  // Reads what has arrived, and drops the members whose leases have expired.
  void listen(const NatsConnection& connection);
  // A report whose node is not `online` takes that node off the others' lists.
  void announce(const NatsConnection& connection, const v1::NodeReport& report);
  // The same without NATS, when nothing can arrive.
  void expire();
  const Members& members() const { return members_; }
  // Nodes that fell silent without leaving, until they come back or a week has passed.
  const Members& dead() const { return dead_; }

 private:
  void note(const v1::NodeReport& report);

  NatsConnection connection_;
  NatsHandle<natsSubscription, natsSubscription_Destroy> subscription_;
  Members members_;
  Members dead_;
  std::map<std::string, std::chrono::nanoseconds> last_seen_;
  std::string own_name_;
};

}  // namespace fovea::fleet
