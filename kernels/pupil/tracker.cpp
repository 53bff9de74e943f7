#include "kernels/pupil/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/pupil/reflections.hpp"

namespace fovea::pupil {
namespace {

constexpr float kConfident = 0.8F;
// There is a search after this many frames in any case, which may correct a mistake.
constexpr int kSearchInterval = 240;
// Edges alone cannot tell when a lid uncovers the outline, so the refiner is asked this often.
constexpr int kOccludedCheckInterval = 8;
constexpr int kFramesToRemember = 3;

// Edges alone follow a pupil while it stays this much like the one that the refiner last checked.
// A lid, a change of light and a cut to another scene each end that.
constexpr float kFollowSupport = 0.65F;
constexpr float kLargestSupportLoss = 0.1F;
constexpr float kLargestMajorChange = 0.07F;
constexpr float kLargestMinorChange = 0.1F;
constexpr float kLargestLevelChange = 0.3F;  // In contrasts.
constexpr float kSupportNoise = 0.04F;
// A look's levels hold only if the outline was within this of where it expected.
constexpr float kSettledMismatch = 0.1F;
constexpr int kFollowAttempts = 3;

// The refiner alone follows it while that is this sure, as the log of the odds.
constexpr float kFollowPresence = 4;
constexpr float kFollowAccuracy = 0.5F;
constexpr float kLargestSizeStep = 0.15F;

bool is_within(float share, float value, float reference) {
  return std::abs(value - reference) <= share * reference;
}

bool is_unchanged(const Sighting& seen, const Candidate& checked) {
  const Evidence& before = checked.evidence;
  return seen.evidence.support >= before.support - kLargestSupportLoss &&
         is_within(kLargestMajorChange, seen.outline.a, checked.ellipse.a) &&
         is_within(kLargestMinorChange, seen.outline.b, checked.ellipse.b) &&
         is_within(kLargestLevelChange, seen.evidence.contrast, before.contrast) &&
         std::abs(seen.evidence.level - before.level) <= kLargestLevelChange * before.contrast;
}

bool continues(const Ellipse& now, const Ellipse& before) {
  return is_within(kLargestSizeStep, now.radius(), before.radius()) &&
         now.distance_to(before) < before.radius();
}

bool is_same_pupil(const Candidate& now, const Candidate& before) {
  return now.presence >= kFollowPresence && now.accuracy >= kFollowAccuracy &&
         now.bright == before.bright && continues(now.ellipse, before.ellipse);
}

}  // namespace

void Tracker::process(FrameView& frame, Networks& networks, Eye& eye) {
  bool is_lost = false;
  std::optional<Candidate> found = follow_edges(frame, networks, is_lost);
  if (!found) found = ask_networks(frame, networks, is_lost);
  eye.pupil.reset();
  eye.reflections.clear();
  if (found) {
    found->ellipse = sharpened(frame, *found);
    const Ellipse& ellipse = found->ellipse;
    const double angle_deg = std::fmod(ellipse.angle() * 180 / std::numbers::pi + 180, 180);
    eye.pupil = {ellipse.x, ellipse.y,           ellipse.a,     ellipse.b,
                 angle_deg, found->confidence(), found->visible};
    find_reflections(frame, ellipse, found->evidence, found->bright != 0, settings_,
                     eye.reflections);
  }
  remember(found);
}

// From the last outline. If that has moved far, a starburst catches up with it.
std::optional<Candidate> Tracker::follow_edges(FrameView& frame, Networks& networks,
                                               bool& is_lost) const {
  const bool is_due = frames_since_search_ >= kSearchInterval ||
                      (checked_.hidden != 0 && frames_since_check_ >= kOccludedCheckInterval);
  if (!previous_ || is_due || !checked_.is_clear() || checked_.confidence() < kConfident) {
    return std::nullopt;
  }
  Ellipse around = previous_->ellipse;
  for (int attempt = 0; attempt < kFollowAttempts; ++attempt) {
    Sighting seen = frame.look(around, checked_.step(REACH_CLOSE));
    const bool holds = seen.found != 0 && seen.evidence.support >= kFollowSupport;
    if (holds && Ellipse(seen.outline).mismatch(around) < kSettledMismatch) {
      if (!is_unchanged(seen, checked_) || !is_allowed(seen.outline, settings_)) break;
      Candidate followed = checked_;
      followed.ellipse = seen.outline;
      followed.evidence = seen.evidence;
      followed.visible *=
          std::min(seen.evidence.support / checked_.evidence.support + kSupportNoise, 1.F);
      return followed;
    }
    if (!holds) {
      is_lost = true;
      networks.expect_search();
      seen = attempt == 0 ? frame.look(around, checked_.step(REACH_WIDE)) : Sighting{};
    }
    if (seen.found == 0) break;
    around = seen.outline;
  }
  return std::nullopt;
}

// The refiner from the last outline, and unless that is plainly the same pupil, a search. Where the
// edges have lost the outline, as in a saccade, the search comes first.
std::optional<Candidate> Tracker::ask_networks(FrameView& frame, Networks& networks, bool is_lost) {
  std::optional<Candidate> found;
  if (is_lost) found = search(networks, settings_, std::nullopt, history_);
  if (previous_ && !found) {
    found = estimate(networks, previous_->crop(), settings_);
    if (found && is_lost && !is_same_pupil(*found, *previous_)) found.reset();
  }
  const bool is_same = found && previous_ && is_same_pupil(*found, *previous_);
  const bool searches = !is_lost && (!is_same || frames_since_search_ >= kSearchInterval);
  if (searches) found = search(networks, settings_, found, history_);
  if (searches || is_lost) frames_since_search_ = 0;
  if (found) fit_edges(frame, *found);
  checked_ = found.value_or(Candidate{});
  frames_since_check_ = 0;
  return found;
}

void Tracker::remember(const std::optional<Candidate>& found) {
  if (!settings_.track) return;
  static constexpr int kLongestCount = 1 << 20;
  const auto count = [](int& frames) { frames = std::min(frames + 1, kLongestCount); };
  count(frames_since_check_);
  count(frames_since_search_);
  count(steady_frames_);
  const bool is_confident = found && found->confidence() >= kConfident;
  if (!is_confident || !previous_ || !continues(found->ellipse, previous_->ellipse))
    steady_frames_ = 0;
  previous_ = found;

  std::optional<Memory>& memory = history_.memory;
  if (found && (memory ? is_confident : steady_frames_ >= kFramesToRemember)) {
    memory = {found->crop(), found->bright};
  } else if (memory) {
    count(memory->age);
  }
}

}  // namespace fovea::pupil
