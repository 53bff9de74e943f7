#pragma once

#include <string_view>
#include <vector>

#include "daemon/config/stream_settings.hpp"

namespace fovea {

namespace v1 {
class StreamChanges;
}

// Adds an event for each setting that differs. `route` says how the change was asked for.
void add_change_events(std::string_view stream, const StreamSettings& before,
                       const StreamSettings& after, std::string_view route);
// The same for all the streams that one change has touched.
void add_change_events(const v1::StreamChanges& changes, const std::vector<StreamSettings>& before,
                       const std::vector<StreamSettings>& after, std::string_view route);

}  // namespace fovea
