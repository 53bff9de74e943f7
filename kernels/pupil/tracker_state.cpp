// The tracker's memory, to and from a list of numbers.

#include <limits>

#include "kernels/pupil/tracker.hpp"

namespace fovea::pupil {
namespace {

constexpr double kLayout = 1;
constexpr double kLargestCount = std::numeric_limits<int>::max();
constexpr double kLargestFloat = std::numeric_limits<float>::max();
constexpr double kFarthest = 4.0 * kMaxImageSide;
constexpr double kThinnest = 1e-3;
constexpr double kLargestTurn = 1.01;  // Rounding may take a cosine past 1.

// `visit` gets each number and its limits, in the order of the layout.
template <typename Visit>
void visit_numbers(Ellipse& ellipse, Visit& visit) {
  for (float* place : {&ellipse.x, &ellipse.y}) visit(*place, -kFarthest, kFarthest);
  for (float* axis : {&ellipse.a, &ellipse.b}) visit(*axis, kThinnest, kFarthest);
  for (float* turn : {&ellipse.cosine, &ellipse.sine}) visit(*turn, -kLargestTurn, kLargestTurn);
}

template <typename Visit>
void visit_numbers(Candidate& candidate, Visit& visit) {
  visit_numbers(candidate.ellipse, visit);
  for (Evidence* on : {&candidate.on_level, &candidate.on_frame}) {
    for (float* measure : {&on->support, &on->closure, &on->evenness, &on->sharpness,
                           &on->roughness, &on->depth, &on->level, &on->contrast}) {
      visit(*measure, -kLargestFloat, kLargestFloat);
    }
  }
  for (float* measure : {&candidate.within_iris, &candidate.holds_pupil, &candidate.prominence,
                         &candidate.ample_radius}) {
    visit(*measure, -kLargestFloat, kLargestFloat);
  }
}

template <typename Thing, typename Visit>
void visit_numbers(std::optional<Thing>& thing, Visit& visit) {
  int present = thing ? 1 : 0;
  visit(present, 0, 1);
  if (present == 0) return thing.reset();
  visit_numbers(thing ? *thing : thing.emplace(), visit);
}

}  // namespace

template <typename Visit>
void Tracker::visit_state(Visit visit) {
  double layout = kLayout;
  visit(layout, kLayout, kLayout);
  for (int* count : {&followed_frames_, &memory_age_, &steady_frames_}) {
    visit(*count, 0, kLargestCount - 1);
  }
  visit(depth_when_found_, -kLargestFloat, kLargestFloat);
  visit_numbers(previous_, visit);
  visit_numbers(memory_, visit);
  visit_numbers(last_offer_, visit);
}

void Tracker::save_state(std::vector<double>& state) const {
  Tracker(*this).visit_state(
      [&](auto number, double /*min*/, double /*max*/) { state.push_back(number); });
}

void Tracker::load_state(StateReader state) {
  Tracker loaded(settings_);
  loaded.visit_state([&]<typename Number>(Number& number, double min, double max) {
    number = state.take<Number>(min, max);
  });
  *this = loaded;
}

}  // namespace fovea::pupil
