// A measured number, and the goal that it is held to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fovea::eval {

enum class Unit : std::uint8_t { count, share, pixels, ratio, milliseconds, degrees };

struct Goal {
  enum class Relation : std::uint8_t { at_least, at_most, exactly };

  Relation relation = Relation::exactly;
  double limit = 0;
};

inline Goal at_least(double limit) { return {Goal::Relation::at_least, limit}; }
inline Goal at_most(double limit) { return {Goal::Relation::at_most, limit}; }
inline Goal exactly(double limit) { return {Goal::Relation::exactly, limit}; }

struct Figure {
  std::string name;
  double value = 0;  // NaN when there was nothing to measure, which is short of any goal.
  Unit unit = Unit::count;
  std::optional<Goal> goal;  // None for a figure that only informs.
  std::string note;

  bool is_short() const;
  // "97.4%"
  std::string value_text() const;
  // ">= 97%", or empty.
  std::string goal_text() const;
};

// `part` of `whole`, with both in the note.
Figure share_figure(std::string name, std::size_t part, std::size_t whole,
                    std::optional<Goal> goal);

}  // namespace fovea::eval
