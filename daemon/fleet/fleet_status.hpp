// The fleet as one node sees it, with what it remembers of nodes that have died.
#pragma once

#include "daemon/fleet/placement.hpp"

namespace fovea::fleet {

// Adds nodes that died, by their last reports, and the streams of their own configs.
void add_dead_nodes(const Members& dead, v1::Fleet& fleet);

// For a node that cannot reach its fleet, and so cannot tell what has become of a stream without an
// owner or of a silent node's.
void mark_unknown_streams(v1::Fleet& fleet);

// Adds events for the outages of NATS and of other nodes.
void add_fleet_events(const v1::Fleet& before, const v1::Fleet& after);

}  // namespace fovea::fleet
