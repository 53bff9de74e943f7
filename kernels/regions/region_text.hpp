// Regions as users write them, such as left_arm = "rect(10, 20, 100, 50)". See
// docs/reference/arena.md.
#pragma once

#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "kernels/regions/region.hpp"

namespace fovea {

// The one parameter that is not a region.
constexpr std::string_view kObjectsKey = "objects";

// A text parameter for each region or grid, or `roi` if there is none. Both throw SettingError.
std::vector<ParamSpec> declare_regions(const ParamMap& given);
// By the names of their parameters, and a grid row by row. There is at least one.
std::vector<Region> parse_regions(const ParamMap& params);

}  // namespace fovea
