#include "eval/figure.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace fovea::eval {
namespace {

struct Notation {
  double factor;
  int decimals;
  const char* suffix;
};

const Notation& notation(Unit unit) {
  static constexpr std::array<Notation, 6> kByUnit{
      {{1, 0, ""}, {100, 1, "%"}, {1, 3, " px"}, {1, 3, ""}, {1, 3, " ms"}, {1, 3, " deg"}}};
  return kByUnit.at(static_cast<std::size_t>(unit));
}

}  // namespace

bool Figure::is_short() const {
  if (!goal) return false;
  if (std::isnan(value)) return true;
  return (value < goal->limit && goal->relation != Goal::Relation::at_most) ||
         (value > goal->limit && goal->relation != Goal::Relation::at_least);
}

std::string Figure::value_text() const {
  if (std::isnan(value)) return "none";
  const auto& [factor, decimals, suffix] = notation(unit);
  return fmt::format("{:.{}f}{}", value * factor, decimals, suffix);
}

std::string Figure::goal_text() const {
  if (!goal) return "";
  static constexpr std::array kSigns{">= ", "<= ", ""};
  return fmt::format("{}{:g}{}", kSigns.at(static_cast<std::size_t>(goal->relation)),
                     goal->limit * notation(unit).factor, notation(unit).suffix);
}

Figure share_figure(std::string name, std::size_t part, std::size_t whole,
                    std::optional<Goal> goal) {
  return {std::move(name), static_cast<double>(part) / static_cast<double>(whole), Unit::share,
          goal, fmt::format("{} of {}", part, whole)};
}

}  // namespace fovea::eval
