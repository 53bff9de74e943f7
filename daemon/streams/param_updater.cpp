#include "daemon/streams/param_updater.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <string_view>

#include "base/error.hpp"
#include "kernels/core/param_updates.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {
namespace {

void close_actions(StageSpec& stage) {
  for (const ParamSpec& spec : find_stage_type(stage.type).params) {
    if (spec.is_action) stage.params[spec.name] = std::int64_t{0};
  }
}

StageSpec updated(StageSpec stage, const Table& updates) {
  close_actions(stage);
  const std::vector<ColumnSpec>& columns = updates.spec().columns;
  for (std::size_t column = kUpdateDoneColumn + 1; column < columns.size(); ++column) {
    stage.params[columns[column].name] = std::string(updates.text(0, column));
  }
  return stage;
}

}  // namespace

std::vector<StageSpec> without_open_actions(std::vector<StageSpec> stages) {
  for (const auto& table : declare_tables(stages)) {
    if (table->name != kParamUpdatesTable || table->shape != Shape::values) continue;
    close_actions(*std::ranges::find(stages, table->stage, &StageSpec::name));
  }
  return stages;
}

void ParamUpdater::follow(const std::vector<StageSpec>& stages) {
  has_open_action_ = without_open_actions(stages) != stages;
}

void ParamUpdater::add_demand(const PlanInfo& /*plan*/, const FrameInfo& /*frame*/,
                              Demand& demand) {
  if (has_open_action_) demand.tables = true;
}

void ParamUpdater::write(const SinkFrame& frame) {
  if (!has_open_action_ || frame.plan.revision == answered_revision_) return;
  const auto updates = std::ranges::find_if(frame.tables, [](const Table& table) {
    return table.spec().name == kParamUpdatesTable && table.spec().shape == Shape::values &&
           table.rows() > 0 && table.row(0)[kUpdateDoneColumn] != 0;
  });
  if (updates == frame.tables.end()) return;

  const StageSpec& before =
      *std::ranges::find(frame.plan.stages, updates->spec().stage, &StageSpec::name);
  // If a client's change has come first, the stage answers again under that revision.
  const auto edit = [before, after = updated(before, *updates)](const PlanInfo& present) {
    std::vector<StageSpec> stages = present.stages;
    std::ranges::replace(stages, before, after);
    return stages;
  };
  const auto done = [stream = stream_](std::uint64_t /*revision*/, std::string_view error) {
    if (!error.empty()) spdlog::warn("stream {} keeps its parameters: {}", stream, error);
  };
  try {
    post_(edit, done);
    answered_revision_ = frame.plan.revision;
  } catch (const Error&) {
    return;  // The editor is full or stopping, and the next frame repeats the row.
  }
}

}  // namespace fovea
