// The `trigger` stage: a state that conditions on earlier stages' columns switch on and off.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/calc/formula_evaluator.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/trigger/blink_guard.hpp"

namespace fovea {
namespace {

constexpr double kMaxTriggerTimeMs = 86'400'000;
constexpr int kTriggerStateVersion = 1;
// Frames' times are rounded, and three frames at 30 frames/s must still last 100 ms.
constexpr double kTimeSlackS = 1e-6;

// The formulas are in the order of their names.
constexpr std::size_t kUntil = 0;
constexpr std::size_t kWhen = 1;

FormulaSteps compile_conditions(const Params& params, const TableSpecs& earlier) {
  if (trim(params.text("when")).empty()) {
    throw SettingError("when", R"(trigger: add a condition, such as when = "pupil.a > 30")");
  }
  const std::string& until = params.text("until");
  return compile_formulas(
      "trigger", {{"until", trim(until).empty() ? "!when" : until}, {"when", params.text("when")}},
      earlier);
}

std::vector<TableSpec> trigger_tables(const Params& params, const TableSpecs& earlier) {
  compile_conditions(params, earlier);
  return {{.columns = {{"active", ColumnType::flag, "", {}, ColumnRole::state, "Trigger"},
                       {"edge", ColumnType::integer, "", {}, ColumnRole::edge}}}};
}

double seconds_in(const Params& params, std::string_view key_ms) {
  return params.number(key_ms) / 1000;
}

class Trigger final : public DerivedOperation {
 public:
  Trigger(const StageInput& input, const Params& params)
      : conditions_(compile_conditions(params, input.earlier_tables),
                    params.number("min_confidence")),
        hold_s_(seconds_in(params, "hold_ms")),
        release_s_(seconds_in(params, "release_ms")),
        refractory_s_(seconds_in(params, "refractory_ms")),
        blink_s_(seconds_in(params, "blink_ms")) {
    for (const std::size_t condition : {kWhen, kUntil}) {
      for (const std::string& address : conditions_.last_step(condition).confidences) {
        if (std::ranges::count(confidences_, address, &ValueAddress::text) > 0) continue;
        confidences_.push_back(resolve_value(address, input.earlier_tables));
      }
    }
  }

  void derive(std::span<const Table> earlier, FrameTime time, std::span<Table> own) override {
    conditions_.evaluate(earlier, time);
    const double interval_s = conditions_.interval_s();
    const double step_s = std::isnan(interval_s) ? 0 : interval_s;
    state_->since_firing_s += step_s;
    state_->guard.update(lowest_confidence(earlier), step_s);

    // It starts again from 0 after a frame that asks for no switch, and where time goes back.
    double& held_s = *held_s_;
    held_s = asks_for_switch() ? std::fmax(held_s + interval_s, 0) : Table::kMissing;
    int edge = 0;
    if (may_switch(held_s)) {
      state_->active = !state_->active;
      edge = state_->active ? 1 : -1;
      if (state_->active) state_->since_firing_s = 0;
      held_s = Table::kMissing;
    }
    own.front().add_row(state_->active, edge);
  }

  void succeed(const DerivedOperation& older, bool inputs_changed) override {
    const auto& before = dynamic_cast<const Trigger&>(older);
    conditions_.succeed(before.conditions_, inputs_changed);
    state_ = before.state_;
    const auto is_same = [&](std::size_t condition) {
      return conditions_.last_step(condition).definition ==
             before.conditions_.last_step(condition).definition;
    };
    // The time for which another condition has held says nothing about this one.
    if (is_same(kWhen) && is_same(kUntil)) held_s_ = before.held_s_;
  }

  StateChange state_change() const override { return StateChange::in_collect; }

  void save_state(std::vector<double>& state) const override {
    state.push_back(kTriggerStateVersion);
    state.push_back(state_->active ? 1 : 0);
    save_optional(state, state_->since_firing_s);
    save_optional(state, *held_s_);
    state_->guard.save(state);
    conditions_.save(state);
  }

  void load_state(StateReader state) override {
    state.take<int>(kTriggerStateVersion, kTriggerStateVersion);
    state_->active = state.take<int>(0, 1) != 0;
    state_->since_firing_s = take_optional(state);
    *held_s_ = take_optional(state);
    state_->guard.load(state);
    conditions_.load(state);
  }

 private:
  struct State {
    bool active = false;
    double since_firing_s = Table::kMissing;
    BlinkGuard guard;
  };

  bool holds(std::size_t condition) const {
    const double value = conditions_.result(condition);
    return !std::isnan(value) && value != 0;
  }

  // `until` prevails, or the state would flip in every frame in which both hold.
  bool asks_for_switch() const {
    return state_->active ? holds(kUntil) : holds(kWhen) && !holds(kUntil);
  }

  bool may_switch(double held_s) const {
    if (!state_->active && state_->since_firing_s < refractory_s_ - kTimeSlackS) return false;
    double needed_s = state_->active ? release_s_ : hold_s_;
    if (state_->guard.has_dipped_within(blink_s_)) needed_s = std::max(needed_s, blink_s_);
    return held_s >= needed_s - kTimeSlackS;
  }

  double lowest_confidence(std::span<const Table> tables) const {
    double lowest = Table::kMissing;
    for (const ValueAddress& confidence : confidences_) {
      lowest = std::fmin(lowest, read_value(confidence, tables));
    }
    return lowest;
  }

  FormulaEvaluator conditions_;
  std::vector<ValueAddress> confidences_;  // Of the measurements that the conditions come from.
  double hold_s_;
  double release_s_;
  double refractory_s_;
  double blink_s_;
  // These are shared with the operations of earlier and later plans.
  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::shared_ptr<double> held_s_ = std::make_shared<double>(Table::kMissing);
};

}  // namespace

StageType trigger_stage() {
  const auto time_ms = [](const char* name, double default_ms, const char* help) {
    return ParamSpec::number(name, default_ms, 0, kMaxTriggerTimeMs, help);
  };
  return {
      .name = "trigger",
      .help =
          "Switches on and off by conditions on earlier stages' columns. A missing value "
          "changes nothing.",
      .params =
          {
              ParamSpec::text("when", "", "The condition that switches it on. It must be given."),
              ParamSpec::text(
                  "until", "",
                  "The condition that switches it off; by default, that `when` is false."),
              time_ms("hold_ms", 0, "How long `when` must hold without a break."),
              time_ms("release_ms", 0, "How long `until` must hold without a break."),
              time_ms("refractory_ms", 0, "The least time from one switching on to the next."),
              ParamSpec::number("min_confidence", 0.8, 0, 1,
                                "A measurement with less confidence counts as missing."),
              time_ms(
                  "blink_ms", 100,
                  "How long a condition must hold just after a dip in confidence, as in a blink."),
          },
      .derived_tables = trigger_tables,
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<Trigger>(input, params);
      },
  };
}

}  // namespace fovea
