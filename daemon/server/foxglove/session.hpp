#pragma once

#include <functional>
#include <memory>

#include "daemon/server/dialogue.hpp"
#include "daemon/server/site.hpp"

namespace fovea::foxglove {

// Foxglove's WebSocket protocol with one client, which may only view. `wake` is its outbox's.
std::unique_ptr<Dialogue> make_session(Site& site, std::function<void()> wake);

}  // namespace fovea::foxglove
