// The columns that a table with positions gains behind a stage that shows a plane, as `warp` does:
// its positions and sizes once more, in that plane's units.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/stage_spec.hpp"

namespace fovea {

struct Plane {
  std::string stage;
  PlaneScale scale;

  // From the plane's units to the pixels of that stage's image.
  Transform to_pixels() const;
};

// The last plane on the way to the image that a resolved stage, or the source, hands on.
std::optional<Plane> plane_of(const std::vector<StageSpec>& stages, std::string_view name);

// Adds them at the end, if the table has positions.
void declare_plane_columns(const Plane& plane, TableSpec& table);
// From the columns in source pixels, if the table has any.
void fill_plane_columns(const Transform& plane_to_source, Table& table);

}  // namespace fovea
