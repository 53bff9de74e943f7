// The collected targets, and their text in the parameter `calibration`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/gaze/eye_sample.hpp"

namespace fovea::gaze {

constexpr std::size_t kMaxTargets = 100;

struct Target {
  Point place;  // In the stage's unit.
  bool is_validation = false;
  EyeSample eye;  // The mean while it looked there.

  // Collecting such a target again replaces it.
  bool replaces(const Target& other) const {
    return is_same(place, other.place) && is_validation == other.is_validation;
  }
};

// Throws SettingError.
std::vector<Target> parse_targets(std::string_view text);
// These append to `text`.
void write_target(const Target& target, std::string& text);
void write_targets(const std::vector<Target>& targets, std::string& text);

}  // namespace fovea::gaze
