// The `gaze` stage. docs/reference/gaze.md describes it. The calibration is a parameter, so each
// plan fits it once. Only the target that is being collected is state.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <utility>

#include "kernels/calc/frame_clock.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/gaze/calibration.hpp"
#include "kernels/gaze/collector.hpp"
#include "kernels/gaze/lamp_tracker.hpp"
#include "kernels/gaze/request.hpp"
#include "kernels/gaze/tables.hpp"

namespace fovea {
namespace gaze {
namespace {

constexpr int kStateVersion = 1;
constexpr double kMaxTimeMs = 600'000;
constexpr double kMaxTargetCoordinate = 1e6;
constexpr double kMaxActions = 1e9;
// In multiples of the outermost target's distance from the centre. Beyond the second, a polynomial
// means nothing.
constexpr double kExtrapolatedExtent = 1.1;
constexpr double kMaxExtent = 4;
// Room for one more target's text, or for a message.
constexpr std::size_t kSpareText = 1024;

CollectorSettings collector_settings(const Params& params, const Request& request,
                                     const std::vector<Target>& targets,
                                     const Calibration& calibration) {
  CollectorSettings settings{.settle_s = params.number("settle_ms") / 1000,
                             .sample_s = params.number("sample_ms") / 1000,
                             .timeout_s = params.number("timeout_ms") / 1000,
                             .max_jitter_px = params.number("max_jitter_px")};
  if (params.text("reference") != "none") {
    // One reflection cannot be told from its twin. A single target may have had a stray one.
    const bool has_several = calibration.pattern.lamps() > 1 && calibration.pattern_targets > 1;
    settings.min_reflections = has_several ? 2 : 1;
  }
  if (!targets.empty() && !is_same(targets.back().place, request.target_with({}).place)) {
    settings.previous = targets.back().eye;
  }
  return settings;
}

std::string summary_of(const Calibration& calibration, const std::string& unit) {
  std::string text = calibration.mapping
                         ? fmt::format("is calibrated on {} targets, with order {}",
                                       calibration.fitted_targets, calibration.order)
                         : "is not calibrated";
  const auto add_error = [&](std::string_view kind, double error) {
    if (!std::isnan(error)) text += fmt::format("; {} error {:.3g} {}", kind, error, unit);
  };
  add_error("leave-one-out", calibration.error);
  add_error("validation", calibration.validation_error);
  return calibration.problem.empty() ? text : text + ": " + calibration.problem;
}

class Gaze final : public DerivedOperation {
 public:
  Gaze(const StageInput& input, const Params& params)
      : pupil_table_(find_pupil_table(params, input.earlier_tables)),
        pupil_stage_(input.earlier_tables[pupil_table_]->stage),
        confidence_column_(input.earlier_tables[pupil_table_]->find("confidence").value_or(0)),
        min_confidence_(params.number("min_confidence")),
        uses_reflections_(params.text("reference") != "none"),
        request_(read_request(params)),
        targets_(remaining_targets(params, request_)),
        calibration_(calibrate(targets_, uses_reflections_)),
        target_lists_(list_targets(calibration_)),
        settings_(collector_settings(params, request_, targets_, calibration_)),
        summary_(summary_of(calibration_, params.text("unit"))) {
    write_targets(targets_, targets_text_);
    new_text_.reserve(targets_text_.size() + kSpareText);
    failure_.reserve(kSpareText);
  }

  void derive(std::span<const Table> earlier, FrameTime time, std::span<Table> own) override {
    const double step_s = std::fmax(clock_->advance(time), 0);
    const std::optional<EyeSample> eye = read_sample(earlier);
    lamps_->advance(step_s);
    if (eye) map(*eye, earlier[pupil_table_].row(0)[confidence_column_], own[kGazeTable]);

    double progress = Table::kMissing;
    if (request_.needs_samples()) {
      collector_->add(eye, step_s, settings_);
      progress = collector_->progress(settings_);
    }
    report_calibration(calibration_, target_lists_, progress, own);
    if (request_.is_open()) answer_request(own[kUpdatesTable]);
    if (std::exchange(announces_, false)) own[kCalibrationTable].set_notice(summary_);
  }

  void succeed(const DerivedOperation& older, bool inputs_changed) override {
    const auto& before = dynamic_cast<const Gaze&>(older);
    clock_ = before.clock_;
    announces_ = summary_ != before.summary_;
    if (inputs_changed || pupil_stage_ != before.pupil_stage_ ||
        uses_reflections_ != before.uses_reflections_) {
      return;
    }
    if (request_ == before.request_) collector_ = before.collector_;
    if (targets_text_ == before.targets_text_) lamps_ = before.lamps_;
  }

  StateChange state_change() const override { return StateChange::in_collect; }

  void save_state(std::vector<double>& state) const override {
    state.push_back(kStateVersion);
    clock_->save(state);
    lamps_->save(state);
    collector_->save(state);
  }

  void load_state(StateReader state) override {
    state.take<int>(kStateVersion, kStateVersion);
    clock_->load(state);
    lamps_->load(state);
    collector_->load(state);
  }

 private:
  std::optional<EyeSample> read_sample(std::span<const Table> earlier) const {
    if (earlier[pupil_table_].rows() == 0) return std::nullopt;
    const std::span<const double> pupil = earlier[pupil_table_].row(0);
    if (pupil[confidence_column_] < min_confidence_) return std::nullopt;
    EyeSample eye{.pupil = {pupil[0], pupil[1]}, .radius = pupil[2]};
    const Table& reflections = earlier[pupil_table_ + 1];
    for (std::size_t row = 0; uses_reflections_ && row < reflections.rows(); ++row) {
      eye.reflections.add({reflections.row(row)[0], reflections.row(row)[1]});
    }
    return eye;
  }

  void map(const EyeSample& eye, double confidence, Table& table) {
    if (!calibration_.mapping) return;
    const Polynomial& mapping = *calibration_.mapping;
    const auto extent_of = [&](const LampMatch& match) {
      return mapping.distance_from_centre(match.vector_to(eye.pupil)) / calibration_.extent;
    };
    const LampMatches matches = calibration_.pattern.match(eye.reflections.all());
    LampMatches plausible;
    for (const LampMatch& match : matches.all()) {
      if (extent_of(match) <= kMaxExtent) plausible.add(match);
    }
    const auto match = lamps_->choose(plausible, eye);
    if (!match) return;
    const Point gaze = mapping(match->vector_to(eye.pupil));
    table.add_row(gaze.x, gaze.y, confidence, extent_of(*match) > kExtrapolatedExtent);
  }

  void answer_request(Table& updates) {
    if (!request_.needs_samples()) return updates.add_row(true, targets_text_, "");
    if (collector_->phase() == Collector::Phase::collecting) return updates.add_row(false, "", "");
    if (collector_->phase() == Collector::Phase::failed) {
      failure_.clear();
      fmt::format_to(std::back_inserter(failure_), "target ({}, {}) was not collected: {}",
                     request_.target[0], request_.target[1], collector_->obstacle());
      return updates.add_row(true, targets_text_, failure_);
    }
    const Target collected = request_.target_with(collector_->mean());
    new_text_.clear();
    for (const Target& target : targets_) {
      if (!collected.replaces(target)) write_target(target, new_text_);
    }
    write_target(collected, new_text_);
    updates.add_row(true, new_text_, "");
  }

  std::size_t pupil_table_;
  std::string pupil_stage_;
  std::size_t confidence_column_;
  double min_confidence_;
  bool uses_reflections_;
  Request request_;
  std::vector<Target> targets_;  // In the order of their collection.
  Calibration calibration_;
  TargetLists target_lists_;
  CollectorSettings settings_;
  std::string summary_;
  std::string targets_text_;
  std::string new_text_;
  std::string failure_;
  bool announces_ = true;
  // These are shared with the operations of earlier and later plans.
  std::shared_ptr<FrameClock> clock_ = std::make_shared<FrameClock>();
  std::shared_ptr<LampTracker> lamps_ = std::make_shared<LampTracker>();
  std::shared_ptr<Collector> collector_ = std::make_shared<Collector>();
};

std::vector<ParamSpec> gaze_params() {
  const auto action = [](const char* name, const std::string& help) {
    ParamSpec spec = ParamSpec::integer(name, 0, 0, kMaxActions, help + " Set it to true.");
    spec.is_action = true;
    return spec;
  };
  return {
      ParamSpec::text("pupil", "", "The pupil stage to read. By default, the nearest earlier one."),
      ParamSpec::choice("unit", {"deg", "px", "mm", "cm", "screen"},
                        "What the targets are given in, and so the gaze. It is only a label."),
      ParamSpec::choice("reference", {"reflections", "none"},
                        "What is subtracted from the pupil. With none, the head must be fixed."),
      ParamSpec::numbers("target", {0, 0}, -kMaxTargetCoordinate, kMaxTargetCoordinate, 2,
                         "The x and y of the target that is on show."),
      action("collect", "Collects `target` for the fit, in place of an earlier try."),
      action("validate", "Collects `target` only to measure the error."),
      action("drop", "Removes `target` from the calibration."),
      action("reset", "Removes all targets."),
      ParamSpec::number("min_confidence", 0.8, 0, 1,
                        "A pupil with less confidence gives no gaze and no sample."),
      ParamSpec::number("settle_ms", 500, 0, kMaxTimeMs,
                        "How long the eye is given to reach a target."),
      ParamSpec::number("sample_ms", 400, 1, kMaxTimeMs, "How long the eye must rest on a target."),
      ParamSpec::number("timeout_ms", 5000, 1, kMaxTimeMs,
                        "How long to wait before giving up on a target."),
      ParamSpec::number(
          "max_jitter_px", 0, 0, 1000,
          "How far a resting pupil may move. 0 is 8% of its radius, or 1 px if more."),
      ParamSpec::text("calibration", "", "The collected targets. The daemon fills it in."),
      ParamSpec::text("failure", "",
                      "Why the last target was not collected. The daemon fills it in."),
  };
}

}  // namespace
}  // namespace gaze

StageType gaze_stage() {
  return {
      .name = "gaze",
      .help =
          "Maps a pupil stage's pupil minus reflection to degrees or screen coordinates, once it "
          "has been calibrated on targets.",
      .params = gaze::gaze_params(),
      .derived_tables = gaze::declare_gaze_tables,
      .check =
          [](const Params& params) { gaze::remaining_targets(params, gaze::read_request(params)); },
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<gaze::Gaze>(input, params);
      },
  };
}

}  // namespace fovea
