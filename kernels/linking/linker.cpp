#include "kernels/linking/linker.hpp"

#include <algorithm>
#include <cstddef>

namespace fovea::linking {
namespace {

// Bounds the list of links in a crowd.
constexpr std::ptrdiff_t kMaxLinksPerSpot = 4;
constexpr double kStateLayout = 1;
constexpr double kLargestId = 0x1p53;

}  // namespace

// A track that has been missing must be nearer to win against one that has not.
void Linker::list_links(std::span<const Detection> spots) {
  grid_.clear();
  for (const Track& track : tracks_) grid_.add(track.place);
  links_.clear();
  for (int spot = 0; spot < std::ssize(spots); ++spot) {
    const Point place = spots[spot].shape.centre;
    const std::ptrdiff_t first = std::ssize(links_);
    grid_.for_each_near(place, max_step_, [&](int track) {
      const double squared = squared_distance(place, tracks_[track].place);
      if (squared > max_step_ * max_step_) return;
      links_.push_back({squared * (1 + tracks_[track].missed_frames), spot, track});
    });
    if (std::ssize(links_) - first <= kMaxLinksPerSpot) continue;
    const auto end = links_.begin() + first + kMaxLinksPerSpot;
    std::nth_element(links_.begin() + first, end, links_.end());
    links_.erase(end, links_.end());
  }
}

// Cheapest first. Most links are the only one of their spot and of their track, and need no order.
void Linker::order_links(std::size_t spots) {
  links_of_spot_.assign(spots, 0);
  links_of_track_.assign(tracks_.size(), 0);
  for (const Link& link : links_) {
    ++links_of_spot_[link.spot];
    ++links_of_track_[link.track];
  }
  std::ranges::sort(std::ranges::partition(links_, [&](const Link& link) {
    return links_of_spot_[link.spot] == 1 && links_of_track_[link.track] == 1;
  }));
}

void Linker::link(std::span<Detection> spots) {
  list_links(spots);
  order_links(spots.size());
  for (const Link& link : links_) {
    Track& track = tracks_[link.track];
    if (track.continued || spots[link.spot].id != 0) continue;
    track.continued = true;
    spots[link.spot].id = track.id;
  }

  for (Track& track : tracks_) ++track.missed_frames;
  std::erase_if(tracks_, [&](const Track& track) {
    return track.continued || track.missed_frames > memory_;
  });
  for (Detection& spot : spots) {
    if (spot.id == 0) spot.id = ++*last_id_;
    tracks_.push_back({spot.shape.centre, spot.id});
  }
}

void Linker::save_state(std::vector<double>& state) const {
  state.insert(state.end(), {kStateLayout, static_cast<double>(*last_id_)});
  for (const Track& track : tracks_) {
    state.insert(state.end(), {track.place.x, track.place.y, static_cast<double>(track.id),
                               static_cast<double>(track.missed_frames)});
  }
}

void Linker::load_state(StateReader state) {
  state.take<int>(kStateLayout, kStateLayout);
  *last_id_ = state.take<std::uint64_t>(0, kLargestId);
  tracks_.clear();
  while (!state.at_end()) {
    tracks_.push_back({{state.take<double>(-0.5, width_), state.take<double>(-0.5, height_)},
                       state.take<std::uint64_t>(1, kLargestId),
                       state.take<int>(0, memory_)});
  }
}

}  // namespace fovea::linking
