#include "kernels/spots/tables.hpp"

namespace fovea {
namespace {

constexpr double kPixels = 0.001;
constexpr double kScore = 0.001;
constexpr double kEccentricity = 0.001;
constexpr std::size_t kDrawnColumns = 5;

}  // namespace

TableSpec drawn_spots_table() {
  return {.shape = Shape::circles,
          .many = true,
          .columns = {ColumnSpec{.name = "id", .type = ColumnType::integer, .role = ColumnRole::id},
                      ColumnSpec::pixels("x", kPixels), ColumnSpec::pixels("y", kPixels),
                      ColumnSpec::pixels("radius", kPixels),
                      ColumnSpec{.name = "score", .tolerance = {kScore, kScore}}},
          .flat = FlatNames{.row_name = "spot", .sole_prefix = "spots_"}};
}

TableSpec spots_table() {
  TableSpec table = drawn_spots_table();
  table.columns.push_back({.name = "mass", .tolerance = {kScore, kScore}});
  table.columns.push_back({.name = "eccentricity", .tolerance = {kEccentricity}});
  table.columns.push_back(ColumnSpec::pixels("error", kPixels));
  return table;
}

TableSpec spot_search_table() {
  return {.name = "search", .columns = {{.name = "polarity", .type = ColumnType::text}}};
}

void add_spot(Table& table, const Spot& spot) {
  if (table.spec().columns.size() == kDrawnColumns) {
    return table.add_row(spot.id, spot.x, spot.y, spot.radius, spot.score);
  }
  table.add_row(spot.id, spot.x, spot.y, spot.radius, spot.score, spot.mass, spot.eccentricity,
                spot.error);
}

std::vector<Spot> read_spots(const Table& table) {
  std::vector<Spot> spots;
  for (std::size_t index = 0; index < table.rows(); ++index) {
    const std::span<const double> row = table.row(index);
    spots.push_back({row[1], row[2], row[3], row[4], static_cast<std::uint64_t>(row[0])});
    if (row.size() == kDrawnColumns) continue;
    spots.back().mass = row[5];
    spots.back().eccentricity = row[6];
    spots.back().error = row[7];
  }
  return spots;
}

}  // namespace fovea
