// The tables of the `gaze` stage, and those that it reads.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "kernels/core/table.hpp"
#include "kernels/gaze/calibration.hpp"

namespace fovea::gaze {

constexpr std::size_t kGazeTable = 0;
constexpr std::size_t kCalibrationTable = 1;
constexpr std::size_t kTargetsTable = 2;
constexpr std::size_t kUpdatesTable = 3;

// These two throw SettingError if there is no such pupil stage.
std::vector<TableSpec> declare_gaze_tables(const Params& params, const TableSpecs& earlier);
// The index of its main table, which its reflections follow.
std::size_t find_pupil_table(const Params& params, const TableSpecs& earlier);

// The columns of the table `targets`.
using TargetLists = std::vector<std::vector<double>>;
TargetLists list_targets(const Calibration& calibration);

// `progress` is NaN unless a target is being collected.
void report_calibration(const Calibration& calibration, const TargetLists& lists, double progress,
                        std::span<Table> own);

}  // namespace fovea::gaze
