#include "kernels/calc/formula_steps.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "kernels/core/flat_columns.hpp"

namespace fovea {
namespace {

using StepKind = FormulaStep::Kind;

constexpr std::string_view kIntervalName = "dt_s";
constexpr std::string_view kMissingName = "missing";

constexpr auto kTableFunctions = std::to_array<FormulaFunction>({
    {.name = kMissingName},
    {.name = "mean"},
    {.name = "sum"},
    {.name = "minimum"},
    {.name = "maximum"},
    {.name = "rate"},
    {.name = "smooth", .arguments = 2},
    {.name = "last_valid"},
});

StepKind kind_of(const FormulaFunction& function) {
  if (function.compute != nullptr) return StepKind::function;
  static const std::map<std::string_view, StepKind> kinds{
      {"where", StepKind::choice},      {kMissingName, StepKind::missing},
      {"mean", StepKind::mean},         {"sum", StepKind::sum},
      {"minimum", StepKind::minimum},   {"maximum", StepKind::maximum},
      {"previous", StepKind::previous}, {"running_mean", StepKind::running_mean},
      {"rate", StepKind::rate},         {"last_valid", StepKind::last_valid},
      {"smooth", StepKind::smooth},
  };
  return kinds.at(function.name);
}

// The confidences of the rows that a value comes from. A confidence itself is always to be trusted.
std::vector<std::string> confidences_of(const ValueAddress& value, const TableSpec& table) {
  const auto column = table.find(ColumnRole::confidence);
  if (!column || value.kind != ValueAddress::Kind::cell) return value.column.confidences;
  if (value.column.role == ColumnRole::confidence) return {};
  return {fmt::format("{}{}{}{}.{}", table.stage, table.name.empty() ? "" : ".", table.name,
                      table.many ? fmt::format("[{}]", value.row) : "",
                      table.columns[*column].name)};
}

// NOLINTBEGIN(misc-no-recursion): each formula is entered once.
class FormulaCompiler {
 public:
  FormulaCompiler(std::string_view owner, const ParamMap& formulas, const TableSpecs& earlier)
      : owner_(owner), formulas_(formulas), earlier_(earlier) {}

  FormulaSteps compile() {
    for (const auto& entry : formulas_) compiled_.results.push_back(result_of(entry.first));
    return std::move(compiled_);
  }

 private:
  std::size_t result_of(const std::string& name) {
    if (const auto done = results_.find(name); done != results_.end()) return done->second;
    const ParamValue& value = formulas_.at(name);
    if (const auto* number = std::get_if<double>(&value)) return results_[name] = constant(*number);

    const Formula formula = parse_formula(
        std::get<std::string>(value),
        {fmt::format("{}, '{}'", owner_, name), name, true, stages_of(earlier_), kTableFunctions});
    entered_.insert(name);
    std::vector<std::size_t> steps;  // By node.
    steps.reserve(formula.nodes.size());
    for (const FormulaNode& node : formula.nodes) {
      if (node.kind == FormulaNode::Kind::number) steps.push_back(constant(node.number));
      if (node.kind == FormulaNode::Kind::name) steps.push_back(named(formula, node));
      if (node.kind == FormulaNode::Kind::call) steps.push_back(call(formula, node, steps));
    }
    entered_.erase(name);
    return results_[name] = steps[formula.result];
  }

  std::size_t add(FormulaStep step, std::string definition) {
    for (const std::size_t index : step.arguments) {
      const FormulaStep& argument = compiled_.steps[index];
      definition += fmt::format(" {:x}", argument.definition);
      // Whether a value is there does not depend on how well it was measured.
      if (step.kind == StepKind::missing) continue;
      step.confidences.insert(argument.confidences.begin(), argument.confidences.end());
    }
    step.definition = std::hash<std::string>()(definition);
    compiled_.steps.push_back(std::move(step));
    return compiled_.steps.size() - 1;
  }

  std::size_t constant(double value) { return add({.constant = value}, fmt::format("{}", value)); }

  std::size_t named(const Formula& formula, const FormulaNode& node) {
    if (node.name == kMissingName) return constant(Table::kMissing);
    if (node.name == kIntervalName) return add({.kind = StepKind::interval}, node.name);
    if (entered_.contains(node.name)) {
      formula.refuse(node.position, fmt::format("'{}' depends on itself", node.name));
    }
    if (formulas_.contains(node.name)) return result_of(node.name);
    const bool is_address = node.name.find_first_of(".[") != std::string::npos;
    if (is_address || std::ranges::count(formula.context.stages, node.name) > 0) {
      return input(address_in(formula, node));
    }
    std::vector<std::string> known;
    for (const auto& entry : formulas_) {
      if (!entered_.contains(entry.first)) known.push_back(entry.first);
    }
    known.insert(known.end(), {std::string(kIntervalName), std::string(kMissingName), "pi"});
    formula.refuse(node.position, fmt::format("{}. An earlier stage's column is STAGE.COLUMN",
                                              unknown_name_message("name", node.name, known)));
  }

  ValueAddress address_in(const Formula& formula, const FormulaNode& node) const try {
    return resolve_value(node.name, earlier_);
  } catch (const UsageError& error) {
    const std::string stage = node.name.substr(0, node.name.find_first_of(".["));
    if (std::ranges::count(formula.context.stages, stage) > 0) {
      formula.refuse(node.position, error.what());
    }
    const std::string column = node.name.substr(node.name.find('.') + 1);
    const std::string hint = formulas_.contains(column)
                                 ? fmt::format("For this stage's own column, write just {}", column)
                                 : "A formula reads only the stages before its own";
    formula.refuse(node.position, fmt::format("{}. {}", error.what(), hint));
  }

  const TableSpec& table_of(const ValueAddress& value) const {
    return **std::ranges::find_if(earlier_, [&](const auto& table) {
      return table->stage == value.stage && table->name == value.table;
    });
  }

  std::size_t input(const ValueAddress& value) {
    FormulaStep step{.kind = StepKind::input, .input = value};
    for (const std::string& confidence : confidences_of(value, table_of(value))) {
      step.confidences.insert(confidence);
      step.input_confidences.push_back(resolve_value(confidence, earlier_));
    }
    return add(std::move(step), fmt::format("{} {:x}", value.text, value.column.definition));
  }

  std::size_t call(const Formula& formula, const FormulaNode& node,
                   const std::vector<std::size_t>& steps) {
    FormulaStep step{.kind = kind_of(*node.function), .function = node.function};
    for (const int argument : node.arguments) step.arguments.push_back(steps[argument]);
    if (step.is_aggregate()) {
      const FormulaStep& column = compiled_.steps[step.arguments.front()];
      const bool is_column = column.kind == StepKind::input && table_of(column.input).many &&
                             column.input.kind == ValueAddress::Kind::cell &&
                             column.input.row == 0 && column.input.row_name.empty();
      if (!is_column) {
        formula.refuse(node.position,
                       fmt::format("{0} takes a column of a table with many rows, as in "
                                   "{0}(beads.x). Over time there is smooth, and for two values "
                                   "min and max",
                                   node.function->name));
      }
      step.input = column.input;
    }
    return add(std::move(step), std::string(node.function->name));
  }

  const std::string_view owner_;
  const ParamMap& formulas_;
  const TableSpecs& earlier_;
  FormulaSteps compiled_;
  std::map<std::string, std::size_t> results_;
  std::set<std::string> entered_;  // The formulas that wait for another's result.
};
// NOLINTEND(misc-no-recursion)

}  // namespace

bool is_formula_keyword(std::string_view word) {
  return word == kIntervalName || word == kMissingName || word == "pi";
}

FormulaSteps compile_formulas(std::string_view owner, const ParamMap& formulas,
                              const TableSpecs& earlier) {
  return FormulaCompiler(owner, formulas, earlier).compile();
}

}  // namespace fovea
