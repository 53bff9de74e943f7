#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/linking/frame_links.hpp"
#include "kernels/linking/neighbour_search.hpp"

namespace fovea::linking {

// What overlap, size and orientation say for a link between blobs, as a logarithm of odds.
// `motion_gain` is what the step alone says, which means little when a blob merges, parts or
// breaks.
double body_gain(const Track& track, Point predicted, const Detection& blob,
                 const Features& features, double motion_gain);
// How far from its prediction a track may find a blob with a gain from overlap.
double body_range(const Track& track);

// Keeps the tracks of objects that share a blob, and ends those of fragments that have rejoined
// their blob. `search` holds all the frame's detections. It allocates only when it is made.
class Merges {
 public:
  explicit Merges(std::size_t max_tracks);

  // Links each unlinked track that a blob covers, if the blob has room for it.
  void link_covered(FrameLinks& frame, NeighbourSearch& search, double max_step);
  // Moves the tracks that share a blob on.
  void follow(FrameLinks& frame);
  bool is_merged(int detection) const { return is_merged_[detection]; }

  // The id of the blob that a new one has broken off from, or 0, for each unlinked detection.
  void find_parents(const FrameLinks& frame, NeighbourSearch& search);
  std::uint64_t parent_of(int detection) const { return parents_[detection]; }

 private:
  void drop_misfits(const FrameLinks& frame, int detection);
  void settle_group(FrameLinks& frame, int detection);

  std::vector<std::pair<int, int>> covered_;  // A detection and a track, sorted.
  std::vector<Track*> group_;
  std::vector<bool> is_merged_;
  std::vector<std::uint64_t> parents_;
};

}  // namespace fovea::linking
