// The linker's recorded state. Layout 1 has only each track's place, id and missed frames.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/linking/linker.hpp"

namespace fovea::linking {
namespace {

constexpr int kLayout = 2;
constexpr double kLargestId = 0x1p53;
constexpr double kLargest = 1e15;
constexpr double kLargestPixels = 1e8;
constexpr double kLargestCount = 1e9;
constexpr double kLargestLogarithm = 100;

// These two call visit(field, min, max).
template <typename AnyTrack, typename Visit>
void for_each_first_field(AnyTrack& track, int memory, const Visit& visit) {
  visit(track.place.x, -kLargestPixels, kLargestPixels);
  visit(track.place.y, -kLargestPixels, kLargestPixels);
  visit(track.id, 1, kLargestId);
  visit(track.missed_frames, 0, memory);
}

template <typename AnyTrack, typename Visit>
void for_each_later_field(AnyTrack& track, const Visit& visit) {
  visit(track.velocity.x, -kLargestPixels, kLargestPixels);
  visit(track.velocity.y, -kLargestPixels, kLargestPixels);
  visit(track.parent, 0, kLargestId);
  visit(track.class_index, std::numeric_limits<int>::min(), std::numeric_limits<int>::max());
  visit(track.links, 0, Track::kMaxLinks);
  visit(track.merged_frames, 0, kLargestCount);
  visit(track.hidden_frames, 0, kLargestCount);
  for (auto* size : {&track.step_variance, &track.turn_variance, &track.a, &track.b, &track.speed,
                     &track.forward_speed}) {
    visit(*size, 0, kLargest);
  }
  for (auto& feature : track.features) visit(feature, -kLargestLogarithm, kLargestLogarithm);
  visit(track.angle, -kLargest, kLargest);
  visit(track.spin, -kLargest, kLargest);
}

}  // namespace

void Linker::save_state(std::vector<double>& state) const {
  state.insert(state.end(), {double{kLayout}, static_cast<double>(*last_id_)});
  motion_.save(state);
  appearance_.save(state);
  turnover_.save(state);
  const auto save = [&](auto field, double, double) {
    state.push_back(static_cast<double>(field));
  };
  for (const Track& track : frame_.tracks) {
    for_each_first_field(track, memory_, save);
    for_each_later_field(track, save);
  }
}

void Linker::load_state(StateReader state) {
  const int layout = state.take<int>(1, kLayout);
  *last_id_ = state.take<std::uint64_t>(0, kLargestId);
  motion_ = MotionModel(scene_);
  appearance_ = {};
  turnover_ = TurnoverModel(scene_);
  if (layout > 1) {
    motion_.load(state);
    appearance_.load(state);
    turnover_.load(state);
  }
  const auto load = [&](auto& field, double min, double max) {
    field = state.take<std::remove_reference_t<decltype(field)>>(min, max);
  };
  frame_.tracks.clear();
  while (!state.at_end()) {
    Track track;
    for_each_first_field(track, memory_, load);
    if (layout > 1) for_each_later_field(track, load);
    frame_.tracks.push_back(track);
  }
}

}  // namespace fovea::linking
