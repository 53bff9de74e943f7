#pragma once

#include <string>

#include "daemon/server/site.hpp"

namespace fovea {

// In Prometheus's text format. Dashboards depend on the names and labels: add, but never rename.
std::string metrics_text(const Site& site);

}  // namespace fovea
