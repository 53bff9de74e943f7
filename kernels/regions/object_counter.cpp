#include "kernels/regions/object_counter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "base/error.hpp"
#include "kernels/regions/region_text.hpp"

namespace fovea {
namespace {

constexpr int kBinsAcross = 64;
// In source pixels. Outside the view of a lens there may be no way back to the undistorted image.
constexpr double kMaxRoundTripError = 0.01;

// Polygons are left out: those are another stage's regions.
bool has_positions(const TableSpec& table) {
  return table.shape != Shape::values && table.shape != Shape::polygons;
}

// As in "blobs" or "left.reflections".
bool has_address(const TableSpec& table, std::string_view address) {
  const std::size_t dot = address.find('.');
  if (dot == std::string_view::npos) return table.stage == address && table.name.empty();
  return table.stage == address.substr(0, dot) && table.name == address.substr(dot + 1);
}

}  // namespace

void check_objects(const Params& params, const TableSpecs& earlier) {
  const std::string& objects = params.text(kObjectsKey);
  if (objects.empty()) return;
  std::vector<std::string> addresses;
  for (const auto& table : earlier) {
    if (!has_positions(*table)) continue;
    if (has_address(*table, objects)) return;
    addresses.push_back(table->name.empty() ? table->stage : table->stage + "." + table->name);
  }
  throw SettingError(
      std::string(kObjectsKey),
      fmt::format("regions: '{}' names an earlier stage that finds positions: {}", kObjectsKey,
                  addresses.empty() ? fmt::format("there is none, so add '{}' first", objects)
                                    : unknown_name_message("stage", objects, addresses)));
}

ObjectCounter::ObjectCounter(const StageInput& input, const Params& params,
                             std::span<const PlacedRegion> regions)
    : objects_(params.text(kObjectsKey)),
      space_(input.space),
      to_source_(input.to_source),
      regions_(regions),
      top_left_(regions.front().top_left()),
      bottom_right_(regions.front().bottom_right()),
      bins_(std::size_t{kBinsAcross} * kBinsAcross),
      counts_(regions.size()) {
  for (const auto& table : input.earlier_tables) {
    if (!has_address(*table, objects_) || table->space == space_) continue;
    throw UsageError("{}: the positions of '{}' have no place in this stage's input",
                     input.stage_name, objects_);
  }
  for (const PlacedRegion& region : regions) {
    top_left_ = {std::min(top_left_.x, region.top_left().x),
                 std::min(top_left_.y, region.top_left().y)};
    bottom_right_ = {std::max(bottom_right_.x, region.bottom_right().x),
                     std::max(bottom_right_.y, region.bottom_right().y)};
  }
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const auto [left, top] = bin_at(regions[index].top_left());
    const auto [right, bottom] = bin_at(regions[index].bottom_right());
    for (int row = top; row <= bottom; ++row) {
      for (int column = left; column <= right; ++column) {
        bins_[row * kBinsAcross + column].push_back(static_cast<std::uint16_t>(index));
      }
    }
  }
}

std::array<int, 2> ObjectCounter::bin_at(Point point) const {
  // The extra pixel keeps the far bound within the last bin.
  const auto bin = [](double at, double low, double high) {
    return static_cast<int>(kBinsAcross * (at - low) / (high - low + 1));
  };
  return {bin(point.x, top_left_.x, bottom_right_.x), bin(point.y, top_left_.y, bottom_right_.y)};
}

bool ObjectCounter::is_counted(const TableSpec& table) const {
  return has_positions(table) && table.space == space_ &&
         (objects_.empty() ? table.name.empty() : has_address(table, objects_));
}

// The table is looked up in each frame, since a plan keeps this stage when earlier ones change.
std::span<const int> ObjectCounter::count(std::span<const Table> earlier) {
  const auto table = std::find_if(earlier.rbegin(), earlier.rend(),
                                  [&](const Table& one) { return is_counted(one.spec()); });
  if (table == earlier.rend()) return {};
  const std::size_t x = table->spec().find("x").value();
  const std::size_t y = table->spec().find("y").value();
  const auto strength = table->spec().find(ColumnRole::strength);
  std::ranges::fill(counts_, 0);
  for (std::size_t index = 0; index < table->rows(); ++index) {
    const std::span<const double> row = table->row(index);
    if (!strength || row[*strength] != 0) count_object({row[x], row[y]});
  }
  return counts_;
}

void ObjectCounter::count_object(Point in_source) {
  const Point point = to_source_.is_identity() ? in_source : to_source_.inverse(in_source);
  const bool is_within_bounds = point.x >= top_left_.x && point.x <= bottom_right_.x &&
                                point.y >= top_left_.y && point.y <= bottom_right_.y;
  if (!is_within_bounds) return;  // Also for a NaN.
  if (to_source_.lens) {
    const Point back = to_source_(point);
    if (std::hypot(back.x - in_source.x, back.y - in_source.y) > kMaxRoundTripError) return;
  }
  const auto [column, row] = bin_at(point);
  for (const std::size_t region : bins_[row * kBinsAcross + column]) {
    if (regions_[region].contains(point)) ++counts_[region];
  }
}

}  // namespace fovea
