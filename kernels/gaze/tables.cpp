#include "kernels/gaze/tables.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/error.hpp"
#include "kernels/core/param_updates.hpp"

namespace fovea::gaze {
namespace {

constexpr std::size_t kTargetColumns = 6;

// It would repeat itself on every line of a CSV.
TableSpec outside_csv(TableSpec table) {
  for (ColumnSpec& column : table.columns) column.in_csv = false;
  return table;
}

}  // namespace

std::size_t find_pupil_table(const Params& params, const TableSpecs& earlier) {
  const std::string& wanted = params.text("pupil");
  std::vector<std::string> names;
  for (std::size_t index = earlier.size(); index-- > 0;) {
    const TableSpec& table = *earlier[index];
    if (table.stage_type != "pupil" || !table.name.empty()) continue;
    if (wanted.empty() || table.stage == wanted) return index;
    names.push_back(table.stage);
  }
  if (names.empty()) throw SettingError("", "gaze: put a pupil stage before it");
  throw SettingError("pupil", "gaze: " + unknown_name_message("pupil stage", wanted, names));
}

std::vector<TableSpec> declare_gaze_tables(const Params& params, const TableSpecs& earlier) {
  find_pupil_table(params, earlier);
  const std::string& unit = params.text("unit");
  const auto in_unit = [&](std::string name, std::string plot = {}) {
    return ColumnSpec{.name = std::move(name), .unit = unit, .plot = std::move(plot)};
  };
  return {{.columns = {in_unit("x", "Gaze"),
                       in_unit("y", "Gaze"),
                       {.name = "confidence", .role = ColumnRole::confidence},
                       {"extrapolated", ColumnType::flag}}},
          outside_csv({.name = "calibration",
                       .columns = {{"targets", ColumnType::integer},
                                   {"order", ColumnType::integer},
                                   in_unit("error", "Calibration error"),
                                   in_unit("max_error"),
                                   in_unit("validation_error", "Calibration error"),
                                   {.name = "progress", .plot = "Target progress"},
                                   {"problem", ColumnType::text}}}),
          // Lists, since a table of many rows would give a CSV a line for each.
          outside_csv({.name = "targets",
                       .columns = {{"x", ColumnType::list, unit},
                                   {"y", ColumnType::list, unit},
                                   {"validation", ColumnType::list},
                                   {"gaze_x", ColumnType::list, unit},
                                   {"gaze_y", ColumnType::list, unit},
                                   {"error", ColumnType::list, unit}}}),
          outside_csv({.name = std::string(kParamUpdatesTable),
                       .columns = {{"done", ColumnType::flag},
                                   {"calibration", ColumnType::text},
                                   {"failure", ColumnType::text}}})};
}

TargetLists list_targets(const Calibration& calibration) {
  TargetLists lists(kTargetColumns);
  for (const TargetReport& report : calibration.reports) {
    const std::array<double, kTargetColumns> cells{
        report.place.x, report.place.y, report.is_validation ? 1.0 : 0.0,
        report.gaze.x,  report.gaze.y,  report.error()};
    for (std::size_t column = 0; column < cells.size(); ++column) {
      lists[column].push_back(cells[column]);
    }
  }
  return lists;
}

void report_calibration(const Calibration& calibration, const TargetLists& lists, double progress,
                        std::span<Table> own) {
  own[kCalibrationTable].add_row(calibration.fitted_targets, calibration.order, calibration.error,
                                 calibration.max_error, calibration.validation_error, progress,
                                 calibration.problem);
  own[kTargetsTable].add_row(lists[0], lists[1], lists[2], lists[3], lists[4], lists[5]);
}

}  // namespace fovea::gaze
