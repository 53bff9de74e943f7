// The arithmetic that turns results and truth into figures.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "kernels/pupil/tables.hpp"

namespace fovea::eval {

template <typename A, typename B>
double centre_distance(const A& a, const B& b) {
  return std::hypot(a.x - b.x, a.y - b.y);
}

class RootMeanSquare {
 public:
  void add(double value) {
    squares_ += value * value;
    ++count_;
  }
  // NaN if nothing was added.
  double value() const { return std::sqrt(squares_ / count_); }

 private:
  double squares_ = 0;
  int count_ = 0;
};

// One entry for each frame.
using PupilTrack = std::vector<std::optional<Pupil>>;

constexpr double kConfident = 0.8;

inline double radius_of(const Pupil& pupil) { return std::sqrt(pupil.a * pupil.b); }

// Whether the centre is within a quarter of the label's radius, or 2 px if that is more, and the
// radius within 20%.
bool is_right(const Pupil& found, const Pupil& label);

struct HitCounts {
  std::size_t frames = 0;
  std::size_t found = 0;
  std::size_t near = 0;  // The centre is within a given distance of the label's.
  std::size_t right = 0;
  std::size_t confident = 0;
  std::size_t confident_right = 0;

  void add(const std::optional<Pupil>& pupil, const Pupil& label, double max_distance = 0);
};

// Against the label of the same frame.
HitCounts count_hits(const PupilTrack& found, std::span<const Pupil> labels, double max_distance);

// The results with a confidence from `lowest` up to the next bin's.
struct ConfidenceBin {
  double lowest = 0;
  std::size_t results = 0;
  std::size_t right = 0;
  double confidence_sum = 0;
};

// `bins` rise from 0.
void add_to_bins(std::span<ConfidenceBin> bins, const PupilTrack& found,
                 std::span<const Pupil> labels);

std::size_t count_pupils(std::span<const std::optional<Pupil>> track);
// How often a pupil lies on the other side of `x` than the last one that was found.
std::size_t count_crossings(const PupilTrack& track, double x);

// Both ends belong to it.
struct FrameRange {
  int first = 0;
  int last = 0;

  bool operator==(const FrameRange&) const = default;
  bool contains(int frame) const { return first <= frame && frame <= last; }
};

// The runs of frames without a pupil, in order.
std::vector<FrameRange> find_gaps(const PupilTrack& track);

struct Blink {
  FrameRange touched;  // The lid covers some of the pupil.
  FrameRange hidden;   // It covers all of it.

  // Whether `gap` holds all the hidden frames, and no frame in which the pupil is clear.
  bool explains(FrameRange gap) const;
};

// The centre's largest move between two neighbouring frames of `range`; NaN if no two have a pupil.
double largest_step(const PupilTrack& track, FrameRange range);
// From the frame before a gap to the one after it; NaN at either end of the track.
double move_across(const PupilTrack& track, FrameRange gap);

// Indices into the two lists.
struct Match {
  std::size_t truth = 0;
  std::size_t found = 0;

  bool operator==(const Match&) const = default;
};

// Pairs spots one to one, the closest first. A found centre must be within the true `radius`.
std::vector<Match> match_spots(std::span<const Spot> truth, std::span<const Spot> found);

double f1_score(std::size_t matches, std::size_t truth, std::size_t found);

// The least standard deviation of an unbiased estimate of a Gaussian spot's x. The spot is sampled
// at pixel centres, given Gaussian `noise`, and rounded to whole levels. Its `radius` is sigma
// times the square root of 2, and its `score` is the peak.
double cramer_rao_bound(const Spot& spot, double noise);

// Whether both lack a pupil, or have the same centre and semi-axes.
bool pupils_agree(const std::optional<Pupil>& one, const std::optional<Pupil>& other,
                  double tolerance);
// Whether their centres pair up.
bool spots_agree(std::vector<Spot> one, const std::vector<Spot>& other, double tolerance);

}  // namespace fovea::eval
