#include "kernels/linking/step_estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace fovea::linking {
namespace {

constexpr std::size_t kMaxSamples = 512;
constexpr double kMinSurprise = 4.6;  // A chance of 1%.
constexpr std::size_t kMinDetectionsForSpacing = 4;
constexpr std::size_t kSpacingSamples = 64;
constexpr double kDensityMargin = 1.5;  // For the error of a density from so few samples.
constexpr std::size_t kMinTracksForMedian = 8;
constexpr double kTiny = 1e-6;  // In square pixels.
constexpr std::size_t kMinTracksForShift = 8;
constexpr double kShiftRangeSpacings = 3;
constexpr std::size_t kVotesPerTrack = 48;
constexpr int kBins = 25;  // On each axis, with no shift in the middle one.
// Objects on a lattice fit many shifts, so a larger one needs more votes.
constexpr double kHandicapPerBin = 0.1;
constexpr double kVoteDeviations = 4;

// Minus the logarithm of the chance that `hits` of `trials` succeed: Chernoff's bound.
double surprise(double hits, double trials, double chance) {
  const double share = hits / trials;
  if (share <= chance) return 0;
  const double misses = trials - hits;
  return hits * std::log(share / chance) +
         (misses > 0 ? misses * std::log((1 - share) / (1 - chance)) : 0);
}

// Detections may crowd into a part of the frame, which their own spacing shows.
double density_of_unlinked(const FrameLinks& frame, NeighbourSearch& search, double area) {
  const std::vector<int>& unlinked = frame.unlinked_detections;
  const double even_density = static_cast<double>(unlinked.size()) / area;
  if (unlinked.size() < kMinDetectionsForSpacing) return even_density;
  std::array<float, kSpacingSamples> squared_spacings{};
  const std::size_t count = std::min(unlinked.size(), kSpacingSamples);
  for (std::size_t i = 0; i < count; ++i) {
    const Detection& detection = frame.detections[unlinked[i * unlinked.size() / count]];
    // The nearest is itself.
    const auto two = search.nearest(detection.shape.centre, detection.class_index, area, 2);
    squared_spacings[i] = two.size() < 2 ? static_cast<float>(area)
                                         : two[0].squared_distance + two[1].squared_distance;
  }
  std::nth_element(squared_spacings.begin(), squared_spacings.begin() + count / 2,
                   squared_spacings.begin() + count);
  const double median = std::max<double>(squared_spacings[count / 2], 1);
  return kDensityMargin * std::max(even_density, std::numbers::ln2 / (std::numbers::pi * median));
}

struct Bin {
  double votes = 0;
  Point sum;
};
using Histogram = std::array<std::array<Bin, kBins>, kBins>;

// Four bins, since a peak may lie on their border.
Bin block_at(const Histogram& bins, int x, int y) {
  Bin block;
  for (const Bin& bin : {bins[y][x], bins[y][x + 1], bins[y + 1][x], bins[y + 1][x + 1]}) {
    block = {block.votes + bin.votes, block.sum + bin.sum};
  }
  return block;
}

Point strongest_shift(const Histogram& bins) {
  constexpr int kMiddle = kBins / 2;
  Bin best;
  double best_score = 0;
  double votes_for_none = 0;
  for (int y = 0; y + 1 < kBins; ++y) {
    for (int x = 0; x + 1 < kBins; ++x) {
      const Bin block = block_at(bins, x, y);
      const double distance = std::hypot(x + 0.5 - kMiddle, y + 0.5 - kMiddle);
      if (distance < 1) votes_for_none = std::max(votes_for_none, block.votes);
      const double score = block.votes / (1 + kHandicapPerBin * distance);
      if (score <= best_score) continue;
      best = block;
      best_score = score;
    }
  }
  const double needed = votes_for_none + kVoteDeviations * std::sqrt(votes_for_none + 1);
  return best.votes > needed ? (1 / best.votes) * best.sum : Point{};
}

}  // namespace

StepEstimate estimate_steps(const FrameLinks& frame, NeighbourSearch& search, double area,
                            double range) {
  const auto is_recent = [&](int track) { return frame.tracks[track].missed_frames == 0; };
  const auto recent = std::ranges::count_if(frame.unlinked_tracks, is_recent);
  const std::size_t population = recent > 0 ? recent : frame.unlinked_tracks.size();
  const std::size_t stride = (population + kMaxSamples - 1) / kMaxSamples;

  struct Sample {
    double squared_distance;
    double frames;
  };
  std::array<Sample, kMaxSamples> samples;
  std::size_t count = 0;
  std::size_t passed = 0;
  for (const int index : frame.unlinked_tracks) {
    if ((recent > 0 && !is_recent(index)) || passed++ % stride != 0) continue;
    const Track& track = frame.tracks[index];
    const double frames = track.elapsed_frames();
    const auto found =
        search.nearest(frame.predictions[index].place, track.class_index, range * frames, 1);
    samples[count++] = {
        found.empty() ? std::numeric_limits<double>::infinity() : found[0].squared_distance,
        frames};
  }
  std::ranges::sort(std::span(samples).first(count), {}, [](const Sample& sample) {
    return std::pair(sample.squared_distance, sample.frames);
  });

  // No more tracks can go on than there are detections.
  const auto detections = static_cast<double>(frame.unlinked_detections.size());
  const double possible = std::min(1.0, detections / static_cast<double>(population));
  const auto middle = static_cast<std::size_t>(possible * static_cast<double>(count - 1) / 2);
  const Sample typical = samples[middle];
  if (std::isinf(typical.squared_distance)) return {};

  // Among many, a few that lie close prove nothing: a faint object may be found at several places.
  const std::size_t rank = count < kMinTracksForMedian ? middle : (count - 1) / 2;
  const double circle = std::numbers::pi * std::max(samples[rank].squared_distance, kTiny);
  const double chance = -std::expm1(-circle * density_of_unlinked(frame, search, area));
  // The more objects have moved as expected, the less likely is an exception.
  const auto linked = static_cast<double>(frame.detections.size()) - detections;
  const double needed = kMinSurprise + std::log(std::max(1.0, linked / kMinTracksForMedian)) / 2;
  return {.variance =
              std::max(typical.squared_distance, kTiny) / typical.frames / (2 * std::numbers::ln2),
          .chance = chance,
          .is_significant =
              surprise(static_cast<double>(rank + 1), static_cast<double>(count), chance) > needed,
          .is_of_missing_tracks = recent == 0};
}

Point estimate_shift(const FrameLinks& frame, NeighbourSearch& search, double area, double range) {
  const std::size_t tracks = frame.unlinked_tracks.size();
  if (tracks < kMinTracksForShift) return {};
  const double spacing = std::sqrt(area / static_cast<double>(frame.unlinked_detections.size()));
  range = std::min(range, kShiftRangeSpacings * spacing);
  const double bins_per_pixel = (kBins - 1) / (2 * range);
  const auto bin_of = [&](double shift) {
    return static_cast<int>(std::clamp(shift * bins_per_pixel + kBins / 2.0, 0.0, kBins - 1.0));
  };
  Histogram bins{};
  for (std::size_t i = 0; i < tracks; i += (tracks + kMaxSamples - 1) / kMaxSamples) {
    const int track = frame.unlinked_tracks[i];
    const Point from = frame.predictions[track].place;
    for (const Neighbour& neighbour :
         search.nearest(from, frame.tracks[track].class_index, range, kVotesPerTrack)) {
      const Point shift = frame.place_of(neighbour.index) - from;
      Bin& bin = bins[bin_of(shift.y)][bin_of(shift.x)];
      bin = {bin.votes + 1, bin.sum + shift};
    }
  }
  return strongest_shift(bins);
}

}  // namespace fovea::linking
