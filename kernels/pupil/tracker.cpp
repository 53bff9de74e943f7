#include "kernels/pupil/tracker.hpp"

#include <algorithm>
#include <numbers>

#include "kernels/pupil/reflections.hpp"

namespace fovea::pupil {
namespace {

constexpr float kMinPresence = 0.5F;
constexpr float kSurePresence = 0.9F;
// An outline with this much support is the whole pupil, whatever was seen before.
constexpr float kClearSupport = 0.85F;
// Following goes on while the outline has this much support, and an even inside.
constexpr float kFollowSupport = 0.65F;
constexpr float kFollowEvenness = 0.6F;
// A probe's levels hold only if the outline was within this of where it expected.
constexpr float kSettledMismatch = 0.1F;
constexpr int kFollowAttempts = 3;
// It is searched for again if it has become this much darker inside: it may be the iris.
constexpr float kLargestDeepening = 0.15F;
// And in any case after this many frames, so that no mistake lasts.
constexpr int kLongestFollow = 240;
// A pupil that has been followed for this long is in a video, and is remembered through a blink,
// which takes under kMemoryFrames at 120 frames a second.
constexpr int kFramesToRemember = 3;
constexpr int kMemoryFrames = 60;
// Limits on the ratio of minor axes. Pupils change size slowly, and one that has shrunk at once is
// the sliver under a lid.
constexpr float kLargestStep = 1.15F;
constexpr float kLargestWaver = kLargestStep * kLargestStep;
constexpr float kShrinkingPerFrame = 0.005F;
constexpr float kLargestGrowth = 1.5F;
// A pupil of another size is believed once it has kept that size for a few frames.
constexpr float kSteadyStep = 1.04F;
constexpr int kFramesToBelieve = 3;
constexpr float kFarthestMove = 4;  // In radii, for a pupil of another size.
// The fine fit is for a sharp edge, and is taken if it keeps this share of the support.
constexpr float kFineSharpness = 0.6F;
constexpr float kFineSupportShare = 0.75F;

bool is_within(float ratio, const Ellipse& one, const Ellipse& other) {
  return one.b <= ratio * other.b && other.b <= ratio * one.b;
}

Ellipse sharpen(FrameView& frame, const Candidate& candidate) {
  if (candidate.on_frame.sharpness < kFineSharpness) return candidate.ellipse;
  const StreamSample fine = frame.look(candidate.ellipse, Reach::fine);
  return fine.found != 0 && fine.evidence.support >= kFineSupportShare * candidate.support()
             ? Ellipse(fine.outline)
             : candidate.ellipse;
}

}  // namespace

void Tracker::process(FrameView& frame, Eye& eye) {
  std::optional<Candidate> found = follow(frame);
  followed_frames_ = found ? followed_frames_ + 1 : 0;
  if (!found) found = search(frame, settings_);
  if (found && found->presence() < kMinPresence) found.reset();
  note_steadiness(found);
  if (found && followed_frames_ == 0 && !is_credible(*found)) found.reset();
  eye.pupil.reset();
  eye.reflections.clear();
  if (found) {
    const float confidence = found->confidence();
    found->ellipse = sharpen(frame, *found);
    const Ellipse& ellipse = found->ellipse;
    const double angle_deg = std::fmod(ellipse.angle() * 180 / std::numbers::pi + 180, 180);
    eye.pupil = {ellipse.x, ellipse.y,  ellipse.a,       ellipse.b,
                 angle_deg, confidence, found->support()};
    find_reflections(frame, *found, settings_, eye.reflections);
  }
  if (settings_.track) remember(found);
}

// Rays alone, from the last outline. If that has moved far, a starburst catches up with it.
std::optional<Candidate> Tracker::follow(FrameView& frame) const {
  if (!previous_ || followed_frames_ >= kLongestFollow) return std::nullopt;
  Ellipse around = previous_->ellipse;
  for (int attempt = 0; attempt < kFollowAttempts; ++attempt) {
    StreamSample seen = frame.look(around, Reach::close);
    const bool holds = seen.found != 0 && seen.evidence.support >= kFollowSupport;
    if (holds && Ellipse(seen.outline).mismatch(around) < kSettledMismatch) {
      Candidate followed = *previous_;
      followed.ellipse = seen.outline;
      followed.on_level = followed.on_frame = seen.evidence;
      const bool same = is_within(kLargestStep, followed.ellipse, previous_->ellipse) &&
                        followed.on_frame.depth <= depth_when_found_ + kLargestDeepening &&
                        followed.on_frame.evenness >= kFollowEvenness &&
                        followed.presence() >= kSurePresence &&
                        is_allowed(followed.ellipse, settings_);
      return same ? std::optional(followed) : std::nullopt;
    }
    if (!holds) frame.expect_search();
    if (!holds) seen = attempt == 0 ? frame.look(around, Reach::wide) : StreamSample{};
    if (seen.found == 0) break;
    around = seen.outline;
  }
  return std::nullopt;
}

void Tracker::note_steadiness(const std::optional<Candidate>& found) {
  const bool steady = found && last_offer_ && is_within(kSteadyStep, found->ellipse, *last_offer_);
  steady_frames_ = steady ? steady_frames_ + 1 : 1;
  last_offer_ = found ? std::optional(found->ellipse) : std::nullopt;
}

bool Tracker::has_remembered_size(const Ellipse& ellipse) const {
  const float shrinking = kLargestStep + kShrinkingPerFrame * static_cast<float>(memory_age_);
  return ellipse.b * shrinking >= memory_->ellipse.b &&
         ellipse.b <= kLargestGrowth * memory_->ellipse.b;
}

bool Tracker::is_near_memory(const Ellipse& ellipse) const {
  return ellipse.distance_to(memory_->ellipse) <= kFarthestMove * memory_->ellipse.radius();
}

// Under a moving lid the fitted size wavers. One frame's grace keeps the pupil from flickering.
bool Tracker::wavers_from_previous(const Ellipse& ellipse) const {
  return previous_ && has_remembered_size(previous_->ellipse) &&
         is_within(kLargestWaver, ellipse, previous_->ellipse) &&
         ellipse.distance_to(previous_->ellipse) < previous_->ellipse.b;
}

bool Tracker::is_credible(const Candidate& candidate) const {
  if (!memory_ || has_remembered_size(candidate.ellipse)) return true;
  if (wavers_from_previous(candidate.ellipse)) return true;
  const bool convincing =
      candidate.on_frame.support >= kClearSupport || steady_frames_ >= kFramesToBelieve;
  // Far away, it is a mole or a nostril unless it has as much of an iris as the pupil had.
  return convincing &&
         (is_near_memory(candidate.ellipse) || 2 * candidate.within_iris >= memory_->within_iris);
}

void Tracker::remember(const std::optional<Candidate>& found) {
  // Something unlike the remembered pupil is not followed, so that each frame looks for that again.
  const bool sure =
      found && found->presence() >= kSurePresence &&
      (!memory_ || has_remembered_size(found->ellipse) || is_near_memory(found->ellipse));
  previous_ = sure ? found : std::nullopt;
  if (sure && followed_frames_ == 0) depth_when_found_ = found->on_frame.depth;
  const bool established = memory_ || followed_frames_ >= kFramesToRemember;
  if (sure && established && found->on_frame.support >= kFollowSupport) {
    memory_ = found;
    memory_age_ = 0;
  } else if (memory_ && ++memory_age_ > kMemoryFrames) {
    memory_.reset();
  }
}

}  // namespace fovea::pupil
