#include "kernels/linking/merges.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/linking/appearance_model.hpp"
#include "kernels/linking/body_fit.hpp"

namespace fovea::linking {
namespace {

// The gain at the predicted place, and the number of major semi-axes at which it has fallen to 0.
// Two that part may have been confused within their blob, so their sizes must be able to overrule.
constexpr double kOverlapGain = 4;
constexpr double kOverlapRange = 2.5;
constexpr double kPartingGain = 8;
constexpr double kPartingRange = 4;
constexpr double kAreaChangeCost = 2;   // For each squared logarithm of the ratio of areas.
constexpr double kCrosswiseCost = 1.5;  // Of a right angle between two thin objects' axes.

// A blob covers a track within this many of its own semi-axes.
constexpr double kCoverRadius = 1.3;
constexpr double kCoverSearchRange = 8;  // In the track's major semi-axes.
constexpr std::size_t kCoverCandidates = 8;
// A briefer or much smaller thing is noise, and is not kept within another's blob.
constexpr int kMinLinksToMerge = 2;
constexpr double kMinAreaShare = 0.1;
// One that is smaller than this share of the largest does not give a blob its id.
constexpr double kMinOwnerShare = 0.85;
// For the error of a prediction, in a blob's semi-axes.
constexpr double kFitSlack = 0.4;
// A blob that takes in another object grows by at least this share of it.
constexpr double kMinGrowth = 0.3;
// If it is no larger than one object for so long, the others have gone.
constexpr int kMaxHiddenFrames = 150;
// One that was seen alone only briefly may have been a ghost. It has gone as soon as such a blob
// has moved by this many major semi-axes.
constexpr int kMaxGhostLinks = 30;
constexpr double kMaxGhostTravel = 2;
constexpr int kMaxMergedFrames = 1000000;
// A fragment that stays apart for longer is an object of its own.
constexpr int kMaxFragmentLinks = 30;
constexpr double kBrokenAreaShare = 0.9;
constexpr int kMaxFitsPerFrame = 64;

double area_of(const Track& track) { return std::exp(track.features[kLogArea]); }

int index_of(const FrameLinks& frame, const Track* track) {
  return static_cast<int>(track - frame.tracks.data());
}

int covering_blob(const FrameLinks& frame, NeighbourSearch& search, int index, double max_step) {
  const Track& track = frame.tracks[index];
  const Point place = frame.predictions[index].place;
  int best = kNone;
  double best_radius = kCoverRadius;
  for (const Neighbour& neighbour :
       search.nearest(place, track.class_index, kCoverSearchRange * track.a, kCoverCandidates)) {
    const Detection& blob = frame.detections[neighbour.index];
    if (neighbour.squared_distance > std::pow(kCoverRadius * blob.shape.a, 2)) continue;
    const double area = linking::area_of(blob);
    if (area < kMinGrowth * area_of(track)) continue;
    // Only a merge excuses a centroid beyond the limit.
    const bool is_alone = track.merged_frames == 0 && area < (1 + kMinGrowth) * area_of(track) &&
                          frame.track_of_detection[neighbour.index] == kNone;
    const double limit = max_step * track.elapsed_frames();
    if (is_alone && squared(blob.shape.centre - track.place) > limit * limit) continue;
    const double radius = radial_position(blob.shape, place);
    if (radius >= best_radius) continue;
    best = neighbour.index;
    best_radius = radius;
  }
  return best;
}

// A part with the share s of a blob's area has its centroid within sqrt(1 / s - 1) standard
// deviations of the blob's, and a semi-axis is two of those. A ghost that has faded fails this.
bool fits_within(const Detection& blob, const Track& track, Point place) {
  const double rest = std::max(linking::area_of(blob) / area_of(track) - 1, 0.0);
  return radial_position(blob.shape, place) <= std::sqrt(rest) / 2 + kFitSlack;
}

double largest_area(std::span<Track* const> group) {
  double largest = 0;
  for (const Track* track : group) largest = std::max(largest, area_of(*track));
  return largest;
}

// The group is sorted by id.
bool has_rejoined(const Track& track, std::span<Track* const> group) {
  return track.links < kMaxFragmentLinks &&
         std::ranges::binary_search(group, track.parent, {}, &Track::id);
}

// The one that gives the blob its id: the oldest of the large ones, fragments aside.
const Track& owner_of(std::span<Track* const> group) {
  double largest = 0;
  for (const Track* track : group) {
    if (!has_rejoined(*track, group)) largest = std::max(largest, area_of(*track));
  }
  const auto owner = std::ranges::find_if(group, [&](const Track* track) {
    return !has_rejoined(*track, group) && area_of(*track) >= kMinOwnerShare * largest;
  });
  return owner != group.end() ? **owner : *group[0];
}

// How many frames this one counts for, towards kMaxHiddenFrames.
int hidden_frames_for(const Track& track, const Track& owner) {
  if (track.links - track.merged_frames >= kMaxGhostLinks || track.links == Track::kMaxLinks)
    return 1;
  const double travel = std::sqrt(squared(owner.velocity)) / std::max<double>(owner.a, 1);
  return 1 + static_cast<int>(kMaxHiddenFrames * std::min(travel / kMaxGhostTravel, 1.0));
}

}  // namespace

double body_range(const Track& track) {
  return (track.merged_frames > 0 ? kPartingRange : kOverlapRange) * track.a;
}

double body_gain(const Track& track, Point predicted, const Detection& blob,
                 const Features& features, double motion_gain) {
  const double growth = features[kLogArea] - track.features[kLogArea];
  const double range = std::max(body_range(track), 1.0);
  const double nearness = 1 - squared(blob.shape.centre - predicted) / (range * range);
  double gain = kPartingGain * nearness;
  if (track.merged_frames == 0) {
    gain = std::max(kOverlapGain * nearness, motion_gain);
  } else if (track.a > 0 && blob.shape.a > 0) {
    const double thinness = 1 - std::max<double>(track.b / track.a, blob.shape.b / blob.shape.a);
    gain -= kCrosswiseCost * thinness * std::pow(std::sin(turn_to(track, blob.shape)), 2);
  }
  return gain - kAreaChangeCost * growth * growth;
}

Merges::Merges(std::size_t max_tracks) {
  covered_.reserve(max_tracks);
  group_.reserve(max_tracks);
  parents_.reserve(max_tracks);
  is_merged_.reserve(max_tracks);
}

void Merges::link_covered(FrameLinks& frame, NeighbourSearch& search, double max_step) {
  covered_.clear();
  for (const int index : frame.unlinked_tracks) {
    if (frame.tracks[index].links < kMinLinksToMerge) continue;
    const int blob = covering_blob(frame, search, index, max_step);
    if (blob != kNone) covered_.emplace_back(blob, index);
  }
  std::ranges::sort(covered_);
  for (std::size_t next = 0; next < covered_.size();) {
    const int blob = covered_[next].first;
    group_.clear();
    if (const int linked = frame.track_of_detection[blob]; linked != kNone) {
      group_.push_back(&frame.tracks[linked]);
    }
    for (; next < covered_.size() && covered_[next].first == blob; ++next) {
      group_.push_back(&frame.tracks[covered_[next].second]);
    }
    settle_group(frame, blob);
  }
  frame.list_unlinked();
}

// Leaves out of the group the young ones that the blob cannot hold where they are, unless that is
// all. An older one is more likely to be partly hidden than to be a ghost.
void Merges::drop_misfits(const FrameLinks& frame, int detection) {
  const auto is_misfit = [&](const Track* track) {
    const Point place = frame.predictions[index_of(frame, track)].place;
    return track->links - track->merged_frames < kMaxGhostLinks &&
           !fits_within(frame.detections[detection], *track, place);
  };
  if (!std::ranges::all_of(group_, is_misfit)) std::erase_if(group_, is_misfit);
}

// Of the tracks that could be in the blob, links those that are.
void Merges::settle_group(FrameLinks& frame, int detection) {
  for (const Track* track : group_) frame.detection_of_track[index_of(frame, track)] = kNone;
  drop_misfits(frame, detection);
  const double largest = largest_area(group_);
  std::erase_if(group_, [&](const Track* t) { return area_of(*t) < kMinAreaShare * largest; });
  std::ranges::sort(group_, {}, &Track::id);

  const double blob_area = linking::area_of(frame.detections[detection]);
  const Track& owner = owner_of(group_);
  frame.link(index_of(frame, &owner), detection);
  for (Track* track : group_) {
    if (track == &owner) continue;
    const double smaller = std::min(area_of(*track), area_of(owner));
    const bool has_room = blob_area > largest + kMinGrowth * smaller;
    track->hidden_frames = has_room ? 0 : track->hidden_frames + hidden_frames_for(*track, owner);
    const bool stays = track->merged_frames > 0 ? track->hidden_frames < kMaxHiddenFrames
                                                : has_room && track->links >= kMinLinksToMerge;
    if (has_rejoined(*track, group_)) {
      track->missed_frames = Track::kEnded;
    } else if (stays) {
      frame.detection_of_track[index_of(frame, track)] = detection;
    } else {
      track->hidden_frames = 0;
      if (track->merged_frames > 0) track->missed_frames = Track::kEnded;
    }
  }
}

void Merges::follow(FrameLinks& frame) {
  covered_.clear();
  for (int index = 0; index < std::ssize(frame.tracks); ++index) {
    const int blob = frame.detection_of_track[index];
    if (blob != kNone && frame.track_of_detection[blob] != index)
      covered_.emplace_back(blob, index);
  }
  std::ranges::sort(covered_);
  is_merged_.assign(frame.detections.size(), false);
  int fits = 0;
  for (std::size_t next = 0; next < covered_.size();) {
    const int blob = covered_[next].first;
    is_merged_[blob] = true;
    group_.assign(1, &frame.tracks[frame.track_of_detection[blob]]);
    for (; next < covered_.size() && covered_[next].first == blob; ++next) {
      group_.push_back(&frame.tracks[covered_[next].second]);
    }
    follow_within(frame.detections[blob], group_, ++fits <= kMaxFitsPerFrame);
    for (Track* track : group_) {
      track->merged_frames = std::min(track->merged_frames + 1, kMaxMergedFrames);
    }
  }
}

void Merges::find_parents(const FrameLinks& frame, NeighbourSearch& search) {
  parents_.assign(frame.detections.size(), 0);
  if (frame.unlinked_detections.empty()) return;
  for (std::size_t index = 0; index < frame.tracks.size(); ++index) {
    const Track& track = frame.tracks[index];
    const int blob = frame.detection_of_track[index];
    if (blob == kNone || track.links == 0) continue;
    if (linking::area_of(frame.detections[blob]) > kBrokenAreaShare * area_of(track)) continue;
    for (const Neighbour& neighbour :
         search.nearest(frame.predictions[index].place, track.class_index, kCoverRadius * track.a,
                        kCoverCandidates)) {
      parents_[neighbour.index] = track.id;
    }
  }
}

}  // namespace fovea::linking
