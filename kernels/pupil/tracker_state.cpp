// The tracker's memory, to and from a list of numbers.

#include <limits>

#include "kernels/pupil/tracker.hpp"

namespace fovea::pupil {
namespace {

constexpr int kLayout = 2;
constexpr double kLargestCount = std::numeric_limits<int>::max() - 1;
constexpr double kLargestFloat = std::numeric_limits<float>::max();
constexpr double kFarthest = 4.0 * kMaxImageSide;
constexpr double kThinnest = 1e-3;
constexpr double kLargestShare = 1.01;  // Rounding may take a cosine or a sum of shares past 1.

// `visit` gets each number and its limits, in the order of the layout.
template <typename Visit>
void visit_numbers(Crop& circle, Visit& visit) {
  for (float* length : {&circle.x, &circle.y, &circle.radius})
    visit(*length, -kLargestFloat, kLargestFloat);
}

template <typename Visit>
void visit_numbers(Candidate& candidate, Visit& visit) {
  Ellipse& ellipse = candidate.ellipse;
  for (float* place : {&ellipse.x, &ellipse.y}) visit(*place, -kFarthest, kFarthest);
  for (float* axis : {&ellipse.a, &ellipse.b}) visit(*axis, kThinnest, kFarthest);
  for (float* share : {&ellipse.cosine, &ellipse.sine, &candidate.visible})
    visit(*share, -kLargestShare, kLargestShare);
  for (int* flag : {&candidate.bright, &candidate.inverted}) visit(*flag, 0, 1);
  visit(candidate.hidden, 0, (1 << SECTORS) - 1);
  Evidence& evidence = candidate.evidence;
  for (float* measure :
       {&candidate.presence, &candidate.accuracy, &candidate.error, &evidence.support,
        &evidence.sharpness, &evidence.level, &evidence.contrast}) {
    visit(*measure, -kLargestFloat, kLargestFloat);
  }
}

template <typename Visit>
void visit_numbers(Memory& memory, Visit& visit) {
  visit_numbers(memory.pupil, visit);
  visit(memory.bright, 0, 1);
  visit(memory.age, 0, kLargestCount);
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
  for (int* count : {&frames_since_check_, &frames_since_search_, &steady_frames_}) {
    visit(*count, 0, kLargestCount);
  }
  visit_numbers(previous_, visit);
  if (previous_) visit_numbers(checked_, visit);
  visit_numbers(history_.memory, visit);
  for (dialect::Proposal& rival : history_.view.proposals) {
    visit_numbers(rival.crop, visit);
    visit(rival.score, -kLargestFloat, kLargestFloat);
  }
  for (int& total : history_.view.thumbnail) visit(total, 0, kLargestCount);
}

void Tracker::save_state(std::vector<double>& state) const {
  state.push_back(kLayout);
  Tracker(*this).visit_state(
      [&](auto number, double /*min*/, double /*max*/) { state.push_back(number); });
}

void Tracker::load_state(StateReader state) {
  // Layout 1 is from a method without networks. It begins with a count, and nothing in it applies.
  if (state.take<int>(1, kLayout) == 1) {
    state.take<int>(0, kLargestCount);
    return;
  }
  Tracker loaded(settings_);
  loaded.visit_state([&]<typename Number>(Number& number, double min, double max) {
    number = state.take<Number>(min, max);
  });
  *this = loaded;
}

}  // namespace fovea::pupil
