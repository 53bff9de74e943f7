#include "daemon/cli/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "daemon/formats/messages/documented_fields.hpp"
#include "daemon/formats/messages/result.hpp"
#include "daemon/formats/recording/format.hpp"

namespace fovea {
namespace {

// The number of a device says nothing about its arithmetic.
bool is_same_device(const v1::Setup& recorded, const DeviceInfo& device) {
  const std::string backend = recorded.device().substr(0, recorded.device().find(':'));
  return backend == device.backend && recorded.device_name() == device.name;
}

bool has_same_rounding(const v1::Setup& recorded) {
  return recorded.device() == "cpu" ||
         recorded.gpu_rounding_version() == recording::kGpuRoundingVersion;
}

std::string describe_device(const v1::Setup& recorded) {
  return fmt::format("{} ({}){}", recorded.device(), recorded.device_name(),
                     has_same_rounding(recorded) ? "" : ", by a release that rounds differently");
}

double mean(double sum, double count) { return count > 0 ? sum / count : 0; }

// A stage's main table, if its rows have a place in the image.
const Table* main_shapes(std::span<const Table> tables) {
  const auto found = std::ranges::find_if(tables, [](const Table& table) {
    return table.spec().name.empty() && table.spec().shape != Shape::values;
  });
  return found != tables.end() ? &*found : nullptr;
}

// A formula can magnify the slightest difference between two devices without limit, so such stages
// have no tolerances. What they read is compared instead. The stages in `besides` are left out too.
void take_derived(std::vector<Table>& recorded, std::span<const Table> replayed,
                  const std::set<std::string>& besides = {}) {
  for (Table& table : recorded) {
    const bool is_derived = find_stage_type(table.spec().stage_type).is_derived();
    if (!is_derived && !besides.contains(table.spec().stage)) continue;
    for (const Table& own : tables_of(replayed, table.spec().stage)) {
      if (own.spec().name == table.spec().name) table = own;
    }
  }
}

}  // namespace

Verifier::Verifier(const v1::Setup& recorded, const recording::HoleFinder& holes,
                   const DeviceInfo& device, bool must_match)
    : holes_(holes),
      recorded_device_(describe_device(recorded)),
      match_(is_same_device(recorded, device) && has_same_rounding(recorded)
                 ? Match::exact
                 : Match::within_tolerance),
      must_match_(must_match) {}

void Verifier::expect(Expectation expectation) {
  const std::scoped_lock lock(mutex_);
  expected_.push_back(std::move(expectation));
}

// Those before it belong to frames that failed.
Expectation Verifier::take_expectation(std::uint64_t ticket) {
  const std::scoped_lock lock(mutex_);
  while (expected_.front().ticket != ticket) expected_.pop_front();
  Expectation expected = std::move(expected_.front());
  expected_.pop_front();
  return expected;
}

void Verifier::add_demand(const PlanInfo& plan, const FrameInfo& /*frame*/, Demand& demand) {
  if (match_ == Match::exact) recording::demand_computed_images(plan, demand);
}

std::vector<Table> Verifier::recorded_tables(const Expectation& expected,
                                             const FrameResult& result) {
  if (std::exchange(stages_, expected.stages) != expected.stages) specs_ = declare_tables(*stages_);
  std::vector<Table> tables = read_tables(expected.result, specs_);
  if (match_ != Match::exact && *stages_ == result.plan.stages) take_derived(tables, result.tables);
  if (!expected.result.tables().empty()) return tables;
  // In the first release, two stages of one type shared their results. The replay's own
  // stand in for those.
  for (Table& table : tables) {
    const TableSpec spec = table.spec();
    const DocumentedField* field = documented_field(spec);
    if (field == nullptr || !field->holds_one_stage) continue;
    if (std::ranges::count(*stages_, spec.stage_type, &StageSpec::type) == 1) continue;
    for (const Table& replayed : tables_of(result.tables, spec.stage)) {
      if (replayed.spec().name == spec.name) table = replayed;
    }
    skipped_tables_ = true;
  }
  return tables;
}

void Verifier::write(const SinkFrame& result) {
  const Expectation expected = take_expectation(result.frame.sender);
  std::vector<Table> tables = recorded_tables(expected, result);
  recording::Outcome recorded{*expected.stages, tables};
  const recording::Outcome replayed{result.plan.stages, result.tables, &digests_};
  tally(recorded, replayed);
  saw_other_stages_ |= *expected.stages != result.plan.stages;
  auto difference = recording::first_difference(recorded, replayed, match_);
  in_tables_.add(result.frame.id, difference);
  if (match_ == Match::exact && expected.digests) {
    recording::fill_digests(digests_, result);
    compared_images_ += expected.digests->images_size();
    recorded.digests = &*expected.digests;
    difference = recording::first_difference(recorded, replayed, match_);
  }
  in_anything_.add(result.frame.id, difference);
  if (!difference || expected.revised_stages.empty()) return;
  revised_stages_.insert(expected.revised_stages.begin(), expected.revised_stages.end());
  take_derived(tables, result.tables, revised_stages_);
  recorded.digests = nullptr;
  in_unrevised_tables_.add(result.frame.id,
                           recording::first_difference(recorded, replayed, match_));
}

void Verifier::Differences::add(std::uint64_t frame_id,
                                const std::optional<recording::Difference>& difference) {
  if (!difference || frames++ > 0) return;
  const auto& [what, recorded, replayed] = difference->values;
  first = fmt::format("frame {}, stage '{}', {}: recorded {}, replayed {}", frame_id,
                      difference->stage, what, recorded, replayed);
}

void Verifier::Totals::add(const Table* recorded, const Table* replayed) {
  table = (recorded != nullptr ? recorded : replayed)->shared_spec();
  std::vector<Point> centres;
  for (const int side : {0, 1}) {
    const Table* one = side == 0 ? recorded : replayed;
    if (one == nullptr || one->rows() == 0) continue;
    rows[side] += static_cast<double>(one->rows());
    const auto value = [&](auto column) {
      const auto index = one->spec().find(column);
      return index ? one->row(0)[*index] : 0;
    };
    confidence[side] += value(ColumnRole::confidence);
    centres.push_back({value("x"), value("y")});
  }
  if (centres.size() < 2) return;
  ++shared_rows;
  distance += std::hypot(centres[0].x - centres[1].x, centres[0].y - centres[1].y);
}

std::string Verifier::Totals::describe(std::uint64_t frames) const {
  if (rows[0] + rows[1] == 0) return {};
  const std::string& type = table->stage_type;
  const std::string stage = table->stage == type ? "" : table->stage + ": ";
  if (table->many) {
    const auto count = static_cast<double>(frames);
    return fmt::format("{}{} in a frame: recorded {:.2f}, replayed {:.2f}\n", stage, type,
                       mean(rows[0], count), mean(rows[1], count));
  }
  std::string text =
      fmt::format("{}frames with a {}: recorded {}, replayed {}\n", stage, type, rows[0], rows[1]);
  if (table->find(ColumnRole::confidence)) {
    text += fmt::format("{}mean confidence: recorded {:.3f}, replayed {:.3f}\n", stage,
                        mean(confidence[0], rows[0]), mean(confidence[1], rows[1]));
  }
  if (shared_rows == 0) return text;
  return text + fmt::format("{}mean distance between the centres: {:.3f} px\n", stage,
                            mean(distance, shared_rows));
}

void Verifier::tally(const recording::Outcome& recorded, const recording::Outcome& replayed) {
  ++frames_;
  saw_tables_ |= !recorded.tables.empty();
  for (const StageSpec& stage : recorded.stages) {
    if (const Table* table = main_shapes(tables_of(recorded.tables, stage.name))) {
      totals_[stage.name].add(table, main_shapes(replayed.counterpart(recorded, stage)));
    }
  }
  for (const StageSpec& stage : replayed.stages) {
    const Table* added = main_shapes(tables_of(replayed.tables, stage.name));
    if (added == nullptr || !recorded.counterpart(replayed, stage).empty()) continue;
    totals_[stage.name].add(nullptr, added);
  }
}

std::string Verifier::describe_totals() const {
  std::string text;
  if (saw_tables_ && in_tables_.first != in_anything_.first) {
    text += fmt::format("frames with other results: {}{}{}\n", in_tables_.frames,
                        in_tables_.frames > 0 ? ". The first is " : "", in_tables_.first);
  }
  for (const auto& [stage, totals] : totals_) text += totals.describe(frames_);
  return text;
}

std::string Verifier::describe_match() const {
  if (!compared_any()) {
    return fmt::format(
        "warning: nothing was compared. No stage has tables, and images are compared only by "
        "recorded digests, on the device that made them: {}\n",
        recorded_device_);
  }
  const std::string frames = holes_.lost_frames() > 0
                                 ? fmt::format("the {} frames that remain", frames_)
                                 : fmt::format("all {} frames", frames_);
  if (match_ == Match::exact) {
    return fmt::format("{} match exactly, with {} image digests\n", frames, compared_images_);
  }
  return fmt::format(
      "{} match within the stages' tolerances; images are not compared, since the "
      "recording was made on {}\n",
      frames, recorded_device_);
}

std::string Verifier::describe_revisions() const {
  if (revised_stages_.empty() || saw_other_stages_) return {};
  const Differences& others = in_unrevised_tables_;
  return fmt::format(
      "'{}' measures by another method than in the release that made this recording, so its "
      "results differ; --record makes a recording with today's. {}\n",
      fmt::join(revised_stages_, "' and '"),
      others.frames == 0 ? "No other stage's measurements differ."
                         : fmt::format("Other stages differ too, first in {}", others.first));
}

void Verifier::close() {
  if (frames_ == 0) return;
  if (skipped_tables_) {
    std::fputs(
        "warning: the release that made this recording mixed up the results of two stages "
        "of one type, so those were not compared\n",
        stderr);
  }
  if (in_anything_.frames == 0) {
    std::fputs(describe_match().c_str(), stderr);
    if (must_match_ && saw_other_stages_ && !compared_any()) {
      throw Error("the stages are not the recorded ones, and nothing shows that they do the same");
    }
    if (must_match_ && holes_.lost_frames() > 0) {
      throw Error("the recording is not whole: {}", holes_.describe_losses());
    }
    return;
  }
  std::fputs((describe_totals() + describe_revisions()).c_str(), stderr);
  const std::string verdict = fmt::format("{} of {} frames differ. The first is {}",
                                          in_anything_.frames, frames_, in_anything_.first);
  if (must_match_) throw Error("{}", verdict);
  std::fputs((verdict + "\n").c_str(), stderr);
}

}  // namespace fovea
