#include "daemon/streams/truncations.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "daemon/formats/prometheus/metrics.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {
namespace {

constexpr std::chrono::seconds kWarningLingers{5};

// The limit is the parameter that sets the room for the table's rows. One that the user has
// lowered is meant to leave rows out, so it is only named.
std::string truncation_remedy(const PlanInfo& plan, const TableSpec& table) {
  const ParamValue rows = static_cast<std::int64_t>(table.reserved_rows);
  for (const StageSpec& stage : plan.stages) {
    if (stage.name != table.stage) continue;
    for (const auto& [name, value] : stage.params) {
      if (!name.starts_with("max_") || value != rows) continue;
      const auto& specs = find_stage_type(table.stage_type).params;
      const auto spec = std::ranges::find(specs, name, &ParamSpec::name);
      if (spec != specs.end() && rows < spec->default_value)
        return fmt::format("'{}' is set to {}", name, table.reserved_rows);
      return fmt::format("raise '{}', which is {}", name, table.reserved_rows);
    }
  }
  return "raise its limit";
}

}  // namespace

void Truncations::count(const FrameResult& result) {
  const std::uint64_t frame = ++frames_;
  if (std::ranges::any_of(result.tables, &Table::truncated)) ++truncated_frames_;
  for (const Table& table : result.tables) {
    if (!table.truncated()) continue;
    const std::scoped_lock lock(mutex_);
    Stage& stage = stages_[table.spec().stage];
    if (std::exchange(stage.last_frame, frame) != frame) ++stage.frames;
    stage.last_time = result.frame.ready_time;
    if (std::exchange(stage.revision, result.plan.revision) == result.plan.revision) continue;
    stage.remedy = truncation_remedy(result.plan, table.spec());
    spdlog::warn("stream {}: the results of '{}' are truncated, first in frame {}; {}", stream_,
                 table.spec().stage, result.frame.id, stage.remedy);
  }
}

std::string Truncations::warning() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, stage] : stages_) {
    if (Clock::now() > stage.last_time + kWarningLingers) continue;
    return fmt::format("the results of '{}' are truncated; {}", name, stage.remedy);
  }
  return {};
}

void Truncations::add_metrics(Metrics& metrics, const Labels& stream) const {
  metrics.counter("fovea_frames_truncated_total", "Frames in which a limit left results out.")
      .add(stream, truncated_frames_.load());
}

void Truncations::log_totals() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, stage] : stages_) {
    spdlog::warn("stream {}: the results of '{}' were truncated in {} of {} frames; {}", stream_,
                 name, stage.frames, frames_.load(), stage.remedy);
  }
}

}  // namespace fovea
