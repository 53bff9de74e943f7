#include "eval/scoring.hpp"

#include <algorithm>
#include <cassert>
#include <limits>
#include <numbers>
#include <utility>

namespace fovea::eval {
namespace {

constexpr double kNothing = std::numeric_limits<double>::quiet_NaN();

}  // namespace

bool is_right(const Pupil& found, const Pupil& label) {
  constexpr double kMinDistancePx = 2;
  constexpr double kMaxRadiusError = 0.2;
  const double radius = radius_of(label);
  return centre_distance(found, label) <= std::max(radius / 4, kMinDistancePx) &&
         std::abs(radius_of(found) - radius) <= kMaxRadiusError * radius;
}

void HitCounts::add(const std::optional<Pupil>& pupil, const Pupil& label, double max_distance) {
  ++frames;
  if (!pupil) return;
  ++found;
  if (centre_distance(*pupil, label) <= max_distance) ++near;
  if (is_right(*pupil, label)) ++right;
  if (pupil->confidence < kConfident) return;
  ++confident;
  if (is_right(*pupil, label)) ++confident_right;
}

HitCounts count_hits(const PupilTrack& found, std::span<const Pupil> labels, double max_distance) {
  assert(found.size() == labels.size());
  HitCounts counts;
  for (std::size_t frame = 0; frame < found.size(); ++frame) {
    counts.add(found[frame], labels[frame], max_distance);
  }
  return counts;
}

void add_to_bins(std::span<ConfidenceBin> bins, const PupilTrack& found,
                 std::span<const Pupil> labels) {
  assert(found.size() == labels.size());
  for (std::size_t frame = 0; frame < found.size(); ++frame) {
    const std::optional<Pupil>& pupil = found[frame];
    if (!pupil) continue;
    std::size_t index = bins.size() - 1;
    while (index > 0 && pupil->confidence < bins[index].lowest) --index;
    ++bins[index].results;
    bins[index].confidence_sum += pupil->confidence;
    if (is_right(*pupil, labels[frame])) ++bins[index].right;
  }
}

std::size_t count_pupils(std::span<const std::optional<Pupil>> track) {
  return std::ranges::count_if(track, &std::optional<Pupil>::has_value);
}

std::size_t count_crossings(const PupilTrack& track, double x) {
  std::size_t crossings = 0;
  std::optional<bool> was_left;
  for (const std::optional<Pupil>& pupil : track) {
    if (!pupil) continue;
    const bool is_left = pupil->x < x;
    if (was_left.value_or(is_left) != is_left) ++crossings;
    was_left = is_left;
  }
  return crossings;
}

std::vector<FrameRange> find_gaps(const PupilTrack& track) {
  std::vector<FrameRange> gaps;
  for (int frame = 0; frame < std::ssize(track); ++frame) {
    if (track[frame]) continue;
    if (frame == 0 || track[frame - 1]) gaps.push_back({frame, frame});
    gaps.back().last = frame;
  }
  return gaps;
}

bool Blink::explains(FrameRange gap) const {
  return gap.contains(hidden.first) && gap.contains(hidden.last) && touched.contains(gap.first) &&
         touched.contains(gap.last);
}

double largest_step(const PupilTrack& track, FrameRange range) {
  double largest = kNothing;
  const int last = std::min(range.last, static_cast<int>(track.size()) - 1);
  for (int frame = std::max(range.first, 0); frame < last; ++frame) {
    if (!track[frame] || !track[frame + 1]) continue;
    largest = std::fmax(largest, centre_distance(*track[frame], *track[frame + 1]));
  }
  return largest;
}

double move_across(const PupilTrack& track, FrameRange gap) {
  if (gap.first == 0 || gap.last + 1 == std::ssize(track)) return kNothing;
  return centre_distance(track[gap.first - 1].value(), track[gap.last + 1].value());
}

std::vector<Match> match_spots(std::span<const Spot> truth, std::span<const Spot> found) {
  std::vector<std::pair<double, Match>> candidates;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    for (std::size_t j = 0; j < found.size(); ++j) {
      const double distance = centre_distance(truth[i], found[j]);
      if (distance <= truth[i].radius) candidates.push_back({distance, {i, j}});
    }
  }
  std::ranges::stable_sort(candidates, {}, &std::pair<double, Match>::first);

  std::vector<Match> matches;
  std::vector<bool> truth_taken(truth.size());
  std::vector<bool> found_taken(found.size());
  for (const auto& [distance, match] : candidates) {
    if (truth_taken[match.truth] || found_taken[match.found]) continue;
    truth_taken[match.truth] = true;
    found_taken[match.found] = true;
    matches.push_back(match);
  }
  return matches;
}

double f1_score(std::size_t matches, std::size_t truth, std::size_t found) {
  return 2.0 * static_cast<double>(matches) / static_cast<double>(truth + found);
}

double cramer_rao_bound(const Spot& spot, double noise) {
  constexpr double kRoundingVariance = 1.0 / 12;
  constexpr double kReachSigmas = 5;
  const double sigma = spot.radius / std::numbers::sqrt2;
  const int reach = static_cast<int>(std::ceil(kReachSigmas * sigma));

  // The squared derivative of a pixel with respect to x is a function of dx times one of dy.
  double along = 0;
  double across = 0;
  for (int step = -reach; step <= reach; ++step) {
    const double u = (std::round(spot.x) + step - spot.x) / sigma;
    const double v = (std::round(spot.y) + step - spot.y) / sigma;
    along += u * u * std::exp(-u * u);
    across += std::exp(-v * v);
  }
  return sigma / spot.score * std::sqrt((noise * noise + kRoundingVariance) / (along * across));
}

bool pupils_agree(const std::optional<Pupil>& one, const std::optional<Pupil>& other,
                  double tolerance) {
  if (!one || !other) return !one && !other;
  return centre_distance(*one, *other) <= tolerance && std::abs(one->a - other->a) <= tolerance &&
         std::abs(one->b - other->b) <= tolerance;
}

bool spots_agree(std::vector<Spot> one, const std::vector<Spot>& other, double tolerance) {
  for (Spot& spot : one) spot.radius = tolerance;
  return one.size() == other.size() && match_spots(one, other).size() == one.size();
}

}  // namespace fovea::eval
