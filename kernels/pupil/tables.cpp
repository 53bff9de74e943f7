#include "kernels/pupil/tables.hpp"

namespace fovea {
namespace {

constexpr double kTolerancePx = 0.05;
constexpr double kScoreTolerance = 0.01;
constexpr double kVisibleTolerance = 0.05;
constexpr std::uint32_t kPupilColor = 0x3cf06e;
constexpr std::uint32_t kReflectionColor = 0xff50c8;

}  // namespace

TableSpec pupil_table() {
  return {.shape = Shape::ellipses,
          .color = kPupilColor,
          .columns = {ColumnSpec::pixels("x", kTolerancePx, "Pupil position"),
                      ColumnSpec::pixels("y", kTolerancePx, "Pupil position"),
                      ColumnSpec::pixels("a", kTolerancePx, "Pupil size"),
                      ColumnSpec::pixels("b", kTolerancePx, "Pupil size"),
                      ColumnSpec{.name = "angle_deg", .unit = "deg"},
                      ColumnSpec{.name = "confidence",
                                 .tolerance = {kScoreTolerance},
                                 .role = ColumnRole::confidence},
                      ColumnSpec{.name = "visible", .tolerance = {kVisibleTolerance}}},
          .flat = FlatNames{.sole_prefix = "pupil_"}};
}

TableSpec reflections_table() {
  return {
      .name = "reflections",
      .shape = Shape::circles,
      .many = true,
      .color = kReflectionColor,
      .columns = {ColumnSpec::pixels("x", kTolerancePx), ColumnSpec::pixels("y", kTolerancePx),
                  ColumnSpec::pixels("radius", kTolerancePx),
                  ColumnSpec{.name = "score", .tolerance = {kScoreTolerance, kScoreTolerance}}},
      .reserved_rows = 8,
      .flat = FlatNames{.listed_rows = 2, .row_name = "reflection", .sole_prefix = "reflections_"}};
}

void add_eye(std::span<Table> tables, const Eye& eye) {
  if (const std::optional<Pupil>& pupil = eye.pupil) {
    tables[0].add_row(pupil->x, pupil->y, pupil->a, pupil->b, pupil->angle_deg, pupil->confidence,
                      pupil->visible);
  }
  for (const Spot& spot : eye.reflections) {
    tables[1].add_row(spot.x, spot.y, spot.radius, spot.score);
  }
}

Eye read_eye(std::span<const Table> tables) {
  Eye eye;
  if (tables[0].rows() > 0) {
    const std::span<const double> row = tables[0].row(0);
    eye.pupil = {row[0], row[1], row[2], row[3], row[4], row[5], row[6]};
  }
  for (std::size_t index = 0; index < tables[1].rows(); ++index) {
    const std::span<const double> row = tables[1].row(index);
    eye.reflections.push_back({row[0], row[1], row[2], row[3]});
  }
  return eye;
}

}  // namespace fovea
