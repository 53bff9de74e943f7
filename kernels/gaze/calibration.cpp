#include "kernels/gaze/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace fovea::gaze {
namespace {

// With fewer targets to spare, a fit that leaves one out would follow the noise.
constexpr std::size_t kSpareTargets = 2;
// Less movement between targets than this is noise.
constexpr double kMinTravelPx = 0.5;

// The eye's vectors, and the places that it looked at.
struct Pairs {
  std::vector<Point> vectors;
  std::vector<Point> places;

  Pairs without(std::size_t index) const {
    Pairs rest = *this;
    rest.vectors.erase(rest.vectors.begin() + static_cast<std::ptrdiff_t>(index));
    rest.places.erase(rest.places.begin() + static_cast<std::ptrdiff_t>(index));
    return rest;
  }
  // Noise would hide a degenerate layout in the vectors, so the places are tested too.
  std::optional<Polynomial> fit(int order) const {
    if (!Polynomial::fit(places, places, order)) return std::nullopt;
    return Polynomial::fit(vectors, places, order);
  }
};

std::optional<Point> vector_of(const Target& target, const LampPattern& pattern) {
  const LampMatches matches = pattern.match(target.eye.reflections.all());
  if (matches.count != 1) return std::nullopt;
  return matches.found.front().vector_to(target.eye.pupil);
}

// The reflections of one target that the most targets share. Validation targets have no say.
void choose_pattern(const std::vector<Target>& targets, Calibration& calibration) {
  for (const Target& candidate : targets) {
    if (candidate.is_validation || candidate.eye.reflections.size() == 0) continue;
    const LampPattern pattern(candidate.eye.reflections.all());
    const auto shared = static_cast<int>(std::ranges::count_if(targets, [&](const Target& target) {
      return !target.is_validation && vector_of(target, pattern);
    }));
    if (std::pair(shared, pattern.lamps()) >
        std::pair(calibration.pattern_targets, calibration.pattern.lamps())) {
      calibration.pattern = pattern;
      calibration.pattern_targets = shared;
    }
  }
}

// The highest that stays determined when any one target is left out.
int choose_order(const Pairs& pairs) {
  for (int order = kMaxOrder; order > 1; --order) {
    bool suits = pairs.places.size() >= term_count(order) + kSpareTargets && pairs.fit(order);
    for (std::size_t index = 0; suits && index < pairs.places.size(); ++index) {
      suits = pairs.without(index).fit(order).has_value();
    }
    if (suits) return order;
  }
  return 1;
}

std::string layout_problem(const Pairs& pairs) {
  if (pairs.places.size() < term_count(1)) {
    return fmt::format("a calibration needs at least {} targets, and has {}", term_count(1),
                       pairs.places.size());
  }
  if (!Polynomial::fit(pairs.places, pairs.places, 1)) {
    return "the targets lie on one line; add one away from it";
  }
  const Point centre = centroid(pairs.vectors);
  const auto is_near = [&](Point vector) { return length(vector - centre) < kMinTravelPx; };
  if (std::ranges::all_of(pairs.vectors, is_near) || !pairs.fit(1)) {
    return "the eye did not follow the targets in both directions; collect them again";
  }
  return {};
}

double mean_error(const std::vector<TargetReport>& reports, bool of_validation) {
  double sum = 0;
  int count = 0;
  for (const TargetReport& report : reports) {
    if (report.is_validation != of_validation || std::isnan(report.error())) continue;
    sum += report.error();
    ++count;
  }
  return count > 0 ? sum / count : Table::kMissing;
}

void measure_errors(const std::vector<Target>& targets, const Pairs& pairs,
                    const Polynomial& mapping, Calibration& calibration) {
  std::size_t fitted = 0;
  for (std::size_t index = 0; index < targets.size(); ++index) {
    TargetReport& report = calibration.reports[index];
    const std::optional<Point> vector = vector_of(targets[index], calibration.pattern);
    if (!vector) continue;
    if (report.is_validation) {
      report.gaze = mapping(*vector);
      continue;
    }
    if (const auto others = pairs.without(fitted++).fit(calibration.order)) {
      report.gaze = (*others)(*vector);
    }
    calibration.max_error = std::fmax(calibration.max_error, report.error());
    calibration.extent = std::max(calibration.extent, mapping.distance_from_centre(*vector));
  }
  calibration.error = mean_error(calibration.reports, false);
  calibration.validation_error = mean_error(calibration.reports, true);
}

}  // namespace

Calibration calibrate(const std::vector<Target>& targets, bool uses_reflections) {
  Calibration calibration;
  if (uses_reflections) choose_pattern(targets, calibration);
  const bool lacks_lamps = uses_reflections && calibration.pattern.lamps() == 0;
  Pairs pairs;
  std::string unusable;
  for (const Target& target : targets) {
    const auto vector = lacks_lamps ? std::nullopt : vector_of(target, calibration.pattern);
    calibration.reports.push_back({target.place, target.is_validation});
    if (vector && !target.is_validation) {
      pairs.vectors.push_back(*vector);
      pairs.places.push_back(target.place);
    } else if (!vector && !(lacks_lamps && target.is_validation)) {
      unusable = fmt::format("target ({}, {}) lacks the lamps' reflections; collect it again",
                             target.place.x, target.place.y);
    }
  }
  calibration.fitted_targets = static_cast<int>(pairs.places.size());
  const std::string layout = layout_problem(pairs);
  calibration.problem = layout + (layout.empty() || unusable.empty() ? "" : "; ") + unusable;
  if (!layout.empty()) return calibration;

  calibration.order = choose_order(pairs);
  calibration.mapping = pairs.fit(calibration.order);
  if (const auto mapping = calibration.mapping) {
    measure_errors(targets, pairs, *mapping, calibration);
  }
  return calibration;
}

}  // namespace fovea::gaze
