#include "kernels/gaze/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fovea::gaze {
namespace {

constexpr std::string_view kFitWord = "fit";
constexpr std::string_view kValidationWord = "validation";
constexpr std::size_t kLeadingNumbers = 5;  // The target, the pupil and its radius.
constexpr double kMaxCoordinate = 1e6;

std::vector<std::string_view> split_at_any(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (const std::string_view part = trim(text.substr(0, end)); !part.empty()) {
      parts.push_back(part);
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

[[noreturn]] void refuse_entry(std::size_t index, std::string_view reason) {
  throw SettingError("calibration",
                     fmt::format("gaze: target {} of 'calibration' {}", index + 1, reason));
}

Target parse_target(std::string_view entry, std::size_t index) {
  const std::vector<std::string_view> words = split_at_any(entry, " \t,");
  if (words.empty() || (words.front() != kFitWord && words.front() != kValidationWord)) {
    refuse_entry(index, "must begin with 'fit' or 'validation'");
  }
  std::vector<double> numbers;
  for (const std::string_view word : std::span(words).subspan(1)) {
    const auto number = parse_number<double>(word);
    if (!number || std::isnan(*number) || std::abs(*number) > kMaxCoordinate) {
      refuse_entry(index, fmt::format("has '{:.40}', which is not a number from {} to {}", word,
                                      -kMaxCoordinate, kMaxCoordinate));
    }
    numbers.push_back(*number);
  }
  if (numbers.size() < kLeadingNumbers || (numbers.size() - kLeadingNumbers) % 2 != 0 ||
      numbers.size() > kLeadingNumbers + 2 * kMaxReflections) {
    refuse_entry(index, fmt::format("has {} numbers. It needs the target's x and y, the pupil's x, "
                                    "y and radius, and x and y of up to {} reflections",
                                    numbers.size(), kMaxReflections));
  }
  Target target{.place = {numbers[0], numbers[1]},
                .is_validation = words.front() == kValidationWord,
                .eye = {.pupil = {numbers[2], numbers[3]}, .radius = numbers[4]}};
  for (std::size_t at = kLeadingNumbers; at < numbers.size(); at += 2) {
    target.eye.reflections.add({numbers[at], numbers[at + 1]});
  }
  return target;
}

}  // namespace

std::vector<Target> parse_targets(std::string_view text) {
  std::vector<Target> targets;
  for (const std::string_view entry : split_at_any(text, ";\r\n")) {
    const std::size_t index = targets.size();
    if (index == kMaxTargets) refuse_entry(index, "is one more than a calibration may have");
    const Target target = parse_target(entry, index);
    if (std::ranges::any_of(targets, [&](const Target& other) { return target.replaces(other); })) {
      refuse_entry(index, "repeats an earlier one");
    }
    targets.push_back(target);
  }
  return targets;
}

void write_target(const Target& target, std::string& text) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "{}{} {},{} {:.3f},{:.3f},{:.2f}", text.empty() ? "" : "; ",
                 target.is_validation ? kValidationWord : kFitWord, target.place.x, target.place.y,
                 target.eye.pupil.x, target.eye.pupil.y, target.eye.radius);
  for (const Point& at : target.eye.reflections.all()) {
    fmt::format_to(out, " {:.3f},{:.3f}", at.x, at.y);
  }
}

void write_targets(const std::vector<Target>& targets, std::string& text) {
  for (const Target& target : targets) write_target(target, text);
}

}  // namespace fovea::gaze
