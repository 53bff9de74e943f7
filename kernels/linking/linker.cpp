#include "kernels/linking/linker.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/core/random.hpp"
#include "kernels/linking/body_fit.hpp"
#include "kernels/linking/quick_log.hpp"
#include "kernels/linking/step_estimate.hpp"

namespace fovea::linking {
namespace {

// A normal step is longer once in 270,000, so the cut does not bias a diffusion coefficient.
constexpr double kRangeDeviations = 5;
// The most that a step is taken to be before any is known, as a share of the frame's longer side.
constexpr double kFirstRangeShare = 0.25;
constexpr int kFirstFitRounds = 3;
// The nearest detection is often nearer than the right one.
constexpr double kNearestVarianceFactor = 2;
// Fewer objects say nothing about the scene as a whole.
constexpr std::size_t kMinCrowd = 8;
constexpr double kShakeSignificance = 4;
constexpr double kMinShakeDeviations = 0.5;
// Faster objects are linked only while they are far apart, compared with their steps.
constexpr double kMaxChanceOfFaster = 0.1;
// If only one track and one detection are left over, they are linked within this many pixels.
constexpr double kLoneRange = 10;
// The number of links by chance that a given limit may let through in a frame by growing over gaps.
constexpr double kChanceLinks = 0.25;
// A link over a gap must be 150 times as likely as the next best. Those odds are too hopeful, since
// a spot often goes missing by overlapping that very neighbour.
constexpr double kMinGapMargin = 5;
constexpr std::size_t kSamplesPerFrame = 512;
// Missing tracks are kept up to these many, besides as many as a frame can have detections.
constexpr std::size_t kMissingPerDetection = 3;
constexpr std::size_t kMinMissing = 4096;
constexpr std::size_t kMaxMissing = 300000;

}  // namespace

Linker::Linker(const Scene& scene, double max_step, int memory)
    : scene_(scene),
      max_step_(max_step > 0 ? max_step : std::numeric_limits<double>::infinity()),
      memory_(memory),
      max_tracks_(scene.max_detections + std::clamp(kMissingPerDetection * scene.max_detections,
                                                    kMinMissing, kMaxMissing)),
      motion_(scene),
      turnover_(scene),
      frame_(max_tracks_, scene.max_detections),
      all_detections_(scene.max_detections),
      unlinked_detections_(scene.max_detections),
      assignment_(max_tracks_, scene.max_detections) {
  if (scene.objects_merge) merges_.emplace(max_tracks_);
  birth_costs_.reserve(scene.max_detections);
}

void Linker::link(std::span<Detection> detections) {
  frame_.detections = detections;
  frame_.features.resize(detections.size());
  std::ranges::transform(detections, frame_.features.begin(), features_of);
  frame_.unlink_all();
  all_detections_.index(detections, frame_.unlinked_detections);
  predict();

  if (frame_.can_link_more()) {
    if (motion_.has_learned()) link_as_predicted();
    if (!motion_.has_learned() || has_lost_most()) link_afresh();
  }
  if (merges_) merges_->link_covered(frame_, all_detections_, max_step_);
  link_faster_objects();
  link_within_limit();

  if (merges_) {
    merges_->find_parents(frame_, all_detections_);
    merges_->follow(frame_);
  }
  learn();
  follow_tracks();
  forget_tracks();
  start_tracks();
}

// Where an object was within a merged blob is known only to about its own size.
bool Linker::is_within_limit(const Track& track, Point place) const {
  const double limit =
      max_step_ * track.elapsed_frames() + (track.merged_frames > 0 ? body_range(track) : 0);
  return squared(place - track.place) <= limit * limit;
}

void Linker::predict() { motion_.predict(frame_.tracks, frame_.predictions); }

// Links the unlinked. add_candidates(track) offers that track's detections to the assignment.
template <typename AddCandidates>
void Linker::assign(const AddCandidates& add_candidates) {
  assignment_.begin(frame_.unlinked_tracks.size(), frame_.detections.size());
  for (const int track : frame_.unlinked_tracks) {
    if (frame_.tracks[track].missed_frames != Track::kEnded) add_candidates(track);
    assignment_.end_row();
  }
  const std::span<const int> detections = assignment_.solve();
  // A box that comes back from behind another always has that one close by.
  const bool may_doubt = !merges_ && !std::isfinite(max_step_) && scene_.place_jitter == 0;
  for (std::size_t row = 0; row < detections.size(); ++row) {
    if (detections[row] == kNone) continue;
    const int track = frame_.unlinked_tracks[row];
    frame_.link(track, detections[row]);
    frame_.predictions[track].is_doubtful =
        may_doubt && frame_.tracks[track].missed_frames > 0 &&
        assignment_.margin(static_cast<int>(row)) < kMinGapMargin;
  }
  frame_.list_unlinked();
}

void Linker::add_likely_candidates(int index) {
  const Track& track = frame_.tracks[index];
  Prediction prediction = frame_.predictions[index];
  if (scene_.place_jitter > 0) {
    prediction.variance +=
        scene_.place_jitter * scene_.place_jitter * std::exp(track.features[kLogArea]);
  }
  double range = kRangeDeviations * std::sqrt(prediction.variance);
  if (merges_) range = std::max(range, body_range(track));
  const std::span<const Neighbour> neighbours =
      search_->nearest(prediction.place, track.class_index, range, assignment_.max_candidates());
  if (neighbours.empty()) return;
  const double gain_at_prediction =
      quick_log(static_cast<float>(turnover_.odds_of_detection(track, prediction) /
                                   (2 * std::numbers::pi * prediction.variance)));
  const double cost_per_squared_pixel = 0.5 / prediction.variance;
  for (const auto& [detection, squared_distance] : neighbours) {
    if (std::isfinite(max_step_) && !is_within_limit(track, frame_.place_of(detection))) continue;
    const Features& features = frame_.features[detection];
    double gain =
        gain_at_prediction + birth_costs_[detection] - cost_per_squared_pixel * squared_distance;
    if (merges_) {
      gain = body_gain(track, prediction.place, frame_.detections[detection], features, gain);
    }
    assignment_.add_candidate(detection, gain + appearance_.evidence(track.features, features));
  }
}

void Linker::link_likely(double usual_variance) {
  const bool is_first = frame_.unlinked_detections.size() == frame_.detections.size();
  search_ = is_first ? &all_detections_ : &unlinked_detections_;
  turnover_.begin_frame(frame_.detections.size(), usual_variance);
  birth_costs_.resize(frame_.detections.size());
  for (const int detection : frame_.unlinked_detections) {
    birth_costs_[detection] =
        static_cast<float>(turnover_.cost_of_birth(frame_.place_of(detection)));
  }
  assign([&](int track) { add_likely_candidates(track); });
}

Linker::Residuals Linker::residuals() const {
  Residuals sums;
  const std::size_t stride = frame_.tracks.size() / kSamplesPerFrame + 1;
  for (std::size_t track = 0; track < frame_.tracks.size(); track += stride) {
    const int detection = frame_.detection_of_track[track];
    if (detection == kNone) continue;
    const Point residual = frame_.place_of(detection) - frame_.predictions[track].place;
    sums.count += 1;
    sums.mean = sums.mean + residual;
    sums.variance += squared(residual) / 2;
  }
  if (sums.count == 0) return sums;
  const Point mean = (1 / sums.count) * sums.mean;
  return {sums.count, mean, sums.variance / sums.count - squared(mean) / 2};
}

// If all are off in one direction, the camera or the stage has moved, and they are linked again.
void Linker::link_as_predicted() {
  const double variance = motion_.usual_variance();
  link_likely(variance);
  const Residuals found = residuals();
  const double noise =
      std::max(kShakeSignificance / std::sqrt(found.count + 1), kMinShakeDeviations);
  if (found.count < kMinCrowd || squared(found.mean) < noise * noise * variance) return;
  for (Prediction& prediction : frame_.predictions)
    prediction.place = prediction.place + found.mean;
  frame_.unlink_all();
  link_likely(variance);
}

bool Linker::has_lost_most() const {
  if (2 * frame_.unlinked_detections.size() <= frame_.detections.size()) return false;
  const auto recent =
      static_cast<std::size_t>(std::ranges::count(frame_.tracks, 0, &Track::missed_frames));
  const std::size_t possible = std::min(recent, frame_.detections.size());
  const std::size_t linked = frame_.detections.size() - frame_.unlinked_detections.size();
  return possible >= kMinCrowd && 2 * linked < possible;
}

// For the first pair of frames, and when the motion is no longer what was learned. The steps'
// mean and variance are estimated without links, and then refined in turn with the links.
void Linker::link_afresh() {
  const double range = std::isfinite(max_step_)
                           ? max_step_
                           : kFirstRangeShare * std::max(scene_.width, scene_.height);
  const auto expect = [&](Point drift, double variance) {
    frame_.unlink_all();
    for (std::size_t index = 0; index < frame_.tracks.size(); ++index) {
      const Track& track = frame_.tracks[index];
      const double frames = track.elapsed_frames();
      frame_.predictions[index] = {track.place + frames * drift, frames * variance};
    }
  };
  expect({}, 1);
  Point drift = estimate_shift(frame_, all_detections_, area(), range);
  expect(drift, 1);
  const StepEstimate steps = estimate_steps(frame_, all_detections_, area(), range);
  if (steps.variance == 0 || (motion_.has_learned() && !steps.is_significant)) {
    predict();
    if (motion_.has_learned()) link_as_predicted();
    return;
  }
  double variance = std::max(kNearestVarianceFactor * steps.variance, MotionModel::kMinVariance);
  for (int round = 1;; ++round) {
    expect(drift, variance);
    link_likely(variance);
    const Residuals found = residuals();
    if (round == kFirstFitRounds || found.count < kMinCrowd) break;
    drift = drift + found.mean;
    variance = std::max(found.variance, MotionModel::kMinVariance);
  }
  motion_.restart(drift, variance);
}

// Those left over may be a population with longer steps, or one object that has darted off.
void Linker::link_faster_objects() {
  if (!frame_.can_link_more() || !motion_.has_learned()) return;
  unlinked_detections_.index(frame_.detections, frame_.unlinked_detections);
  const StepEstimate steps = estimate_steps(frame_, unlinked_detections_, area(), max_step_);
  if (!steps.is_significant || steps.chance > kMaxChanceOfFaster) return;
  const double variance = std::max(steps.variance, MotionModel::kMinVariance);
  std::erase_if(frame_.unlinked_tracks, [&](int track) {
    return frame_.tracks[track].missed_frames > 0 && !steps.is_of_missing_tracks;
  });
  for (const int track : frame_.unlinked_tracks) {
    frame_.predictions[track].variance = variance * frame_.tracks[track].elapsed_frames();
    frame_.predictions[track].is_widened = true;
  }
  link_likely(variance);
}

// A given limit is also a promise: what is left over within it is linked, the nearest first.
void Linker::link_within_limit() {
  if (!frame_.can_link_more()) return;
  const double pairs = static_cast<double>(frame_.unlinked_tracks.size()) *
                       static_cast<double>(frame_.unlinked_detections.size());
  if (!std::isfinite(max_step_) && (pairs > 1 || frame_.detections.size() >= kMinCrowd)) return;
  const double step = std::isfinite(max_step_) ? max_step_ : kLoneRange;
  const double chance_range = std::sqrt(kChanceLinks * area() / (std::numbers::pi * pairs));
  unlinked_detections_.index(frame_.detections, frame_.unlinked_detections);
  assign([&](int index) {
    const Track& track = frame_.tracks[index];
    const double range = std::clamp(chance_range, step, step * track.elapsed_frames());
    for (const auto& [detection, squared_distance] : unlinked_detections_.nearest(
             track.place, track.class_index, range, assignment_.max_candidates())) {
      if (!is_within_limit(track, frame_.place_of(detection))) continue;
      const double gain = 2 - std::min(1.0, squared_distance / (range * range));
      assignment_.add_candidate(detection, gain / track.elapsed_frames());
    }
    frame_.predictions[index].is_widened = true;
  });
}

void Linker::learn() {
  if (!motion_.has_learned()) return;
  turnover_.begin_frame(frame_.detections.size(), motion_.usual_variance());
  const auto is_single = [&](int detection) { return !merges_ || !merges_->is_merged(detection); };
  const int detections = static_cast<int>(frame_.detections.size());
  const std::size_t stride = frame_.tracks.size() / kSamplesPerFrame + 1;
  for (std::size_t index = 0; index < frame_.tracks.size(); index += stride) {
    const Track& track = frame_.tracks[index];
    const int detection = frame_.detection_of_track[index];
    turnover_.learn_from_track(track, frame_.predictions[index], detection != kNone);
    if (detection == kNone || !is_single(detection)) continue;
    // Detections may come sorted by a feature, so the other one is not a neighbour in the list.
    const Features* other = nullptr;
    if (detections > 1) {
      const auto offset = static_cast<int>(Random(track.id, track.links).below(detections - 1));
      other = &frame_.features[(detection + 1 + offset) % detections];
    }
    appearance_.learn(track.features, frame_.features[detection], other);
  }
  for (int detection = 0; detection < detections; detection += static_cast<int>(stride)) {
    turnover_.learn_from_detection(frame_.place_of(detection),
                                   frame_.track_of_detection[detection] == kNone);
  }
  turnover_.end_frame();
  appearance_.end_frame();
}

void Linker::follow_tracks() {
  for (int index = 0; index < std::ssize(frame_.tracks); ++index) {
    Track& track = frame_.tracks[index];
    const int linked = frame_.detection_of_track[index];
    if (linked == kNone) {
      ++track.missed_frames;
      continue;
    }
    Detection& detection = frame_.detections[linked];
    // A broken track does less harm than one that goes on with another object.
    if (frame_.predictions[index].is_doubtful) track.id = ++*last_id_;
    if (frame_.track_of_detection[linked] == index) detection.id = track.id;
    if (!merges_ || !merges_->is_merged(linked)) {
      if (track.merged_frames > 0) {
        // It comes from an estimated place, so this is no step to learn from.
        track.place = detection.shape.centre;
      } else {
        motion_.follow(track, detection.shape.centre, frame_.predictions[index].is_widened);
      }
      AppearanceModel::follow(track, frame_.features[linked]);
      if (merges_) follow_shape(track, detection.shape, frame_.features[linked][kLogArea]);
      track.merged_frames = track.hidden_frames = 0;
    }
    track.links = std::min(track.links + 1, Track::kMaxLinks);
    track.missed_frames = 0;
  }
  motion_.end_frame();
}

// If there is no room for all, those go that have been missing for longest.
void Linker::forget_tracks() {
  const std::size_t room = max_tracks_ - std::min(max_tracks_, frame_.unlinked_detections.size());
  int memory = memory_;
  do {
    std::erase_if(frame_.tracks, [&](const Track& track) { return track.missed_frames > memory; });
    memory = memory > 0 ? memory * 3 / 4 : -1;
  } while (frame_.tracks.size() > room);
}

void Linker::start_tracks() {
  for (const int index : frame_.unlinked_detections) {
    Detection& detection = frame_.detections[index];
    detection.id = ++*last_id_;
    Track& track = frame_.tracks.emplace_back(Track{.place = detection.shape.centre,
                                                    .id = detection.id,
                                                    .class_index = detection.class_index,
                                                    .features = frame_.features[index]});
    if (!merges_) continue;
    track.parent = merges_->parent_of(index);
    follow_shape(track, detection.shape, track.features[kLogArea]);
  }
}

}  // namespace fovea::linking
