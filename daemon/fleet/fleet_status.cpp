#include "daemon/fleet/fleet_status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>

#include "daemon/streams/events/event_log.hpp"

namespace fovea::fleet {
namespace {

constexpr const char* kFleetTopic = "fleet";

template <typename List>
void sort_by_name(List& list) {
  std::stable_sort(list.pointer_begin(), list.pointer_end(),
                   [](const auto* a, const auto* b) { return a->name() < b->name(); });
}

// A drained node is expected to stop.
std::set<std::string> offline_nodes(const v1::Fleet& fleet) {
  std::set<std::string> names;
  for (const v1::FleetNode& node : fleet.nodes()) {
    if (!node.online() && !node.drained()) names.insert(node.name());
  }
  return names;
}

}  // namespace

void add_dead_nodes(const Members& dead, v1::Fleet& fleet) {
  if (dead.empty()) return;
  std::set<std::string> listed;
  for (const v1::FleetNode& node : fleet.nodes()) listed.insert(node.name());
  for (const auto& [name, member] : dead) {
    if (!listed.contains(name)) {
      v1::FleetNode& node = *fleet.add_nodes() = member.report.node();
      node.set_online(false);
      node.set_load(0);
    }
    for (const v1::FleetStream& stream : member.report.streams()) {
      if (stream.epoch() != 0) continue;
      v1::FleetStream& own = *fleet.add_streams();
      own.set_name(stream.name());
      own.set_node(name);
      own.set_state(v1::STREAM_STATE_WAITING);
      own.set_reason("its node is offline");
    }
  }
  sort_by_name(*fleet.mutable_nodes());
  sort_by_name(*fleet.mutable_streams());
}

void mark_unknown_streams(v1::Fleet& fleet) {
  std::set<std::string> heard;
  for (const v1::FleetNode& node : fleet.nodes()) {
    if (node.online()) heard.insert(node.name());
  }
  for (v1::FleetStream& stream : *fleet.mutable_streams()) {
    if (heard.contains(stream.node())) continue;
    stream.set_unplaceable(false);
    stream.set_reason(stream.node().empty()
                          ? "it does not run here, and this node cannot reach the fleet"
                          : "this node cannot reach the fleet, and has no news of it");
  }
}

void add_fleet_events(const v1::Fleet& before, const v1::Fleet& after) {
  EventLog& log = event_log();
  if (!after.problem().empty()) {
    log.hold({EventKind::outage, "", "Cut off from the fleet: " + after.problem(), kFleetTopic});
  } else {
    log.end(EventKind::outage, "", kFleetTopic);
  }
  // To a node that is cut off, all others seem to be offline.
  const auto offline = after.problem().empty() ? offline_nodes(after) : std::set<std::string>();
  for (const std::string& node : offline_nodes(before)) {
    if (!offline.contains(node)) log.end(EventKind::outage, "", "node " + node);
  }
  for (const std::string& node : offline) {
    log.hold({EventKind::outage, "", fmt::format("The node {} is offline", node), "node " + node});
  }
}

}  // namespace fovea::fleet
