#include "kernels/pupil/tracker.hpp"

#include <algorithm>
#include <numbers>

namespace fovea::pupil {
namespace {

constexpr float kLeastPresence = 0.5F;
constexpr float kSurePresence = 0.9F;
// An outline with this much support is the whole pupil, whatever was seen before.
constexpr float kClearSupport = 0.85F;
// Following goes on while the outline has this much support, and an even inside.
constexpr float kFollowSupport = 0.65F;
constexpr float kFollowEvenness = 0.6F;
// A probe's levels hold only if the outline was within this of where it expected.
constexpr float kSettledMismatch = 0.1F;
constexpr int kFollowAttempts = 3;
// Pupils change size slowly. An unclear one whose minor axis is off by more than this factor is
// the sliver under a lid, or something else.
constexpr float kLargestSizeChange = 1.15F;
constexpr float kSizeChangePerFrame = 0.005F;
// Longer than a blink at 120 frames a second.
constexpr int kMemoryFrames = 60;
// The fine fit is for a sharp edge, and is taken if it keeps this share of the support.
constexpr float kFineSharpness = 0.6F;
constexpr float kFineSupportShare = 0.75F;

// Reflections are sought this far from the pupil's centre: in major semi-axes, or as a share of the
// region's shorter side if that is more, since a narrow pupil does not bring them closer.
constexpr float kGlintReachRadii = 2.5F;
constexpr float kGlintReachShare = 0.15F;
constexpr float kLargestGlintShare = 0.2F;  // Of the reach.
constexpr float kLeastGlintContrasts = 1;
// Lamps are alike, so a much dimmer or smaller glint than the rest is a sparkle on a wet lid.
constexpr float kDimmestGlintShare = 0.5F;
constexpr float kSmallestGlintShare = 0.4F;

bool is_similar_size(const Ellipse& one, const Ellipse& other, int frames_between) {
  const auto [smaller, larger] = std::minmax(one.b, other.b);
  return larger <=
         (kLargestSizeChange + kSizeChangePerFrame * static_cast<float>(frames_between)) * smaller;
}

struct Sighting {
  Fit fit;
  Evidence evidence;
};

std::optional<Sighting> look(FrameView& frame, const Ellipse& around, Reach reach) {
  const Probe probe = make_probe(around, reach, Reading::frame);
  const ProbeResult& result = frame.cast({&probe, 1})[0];
  const auto fit = fit_outline(probe, result, reach);
  if (!fit) return std::nullopt;
  return Sighting{*fit, weigh_evidence(*fit, result)};
}

Ellipse sharpen(FrameView& frame, const Candidate& candidate) {
  if (candidate.on_frame.sharpness < kFineSharpness) return candidate.ellipse;
  const auto fine = look(frame, candidate.ellipse, Reach::fine);
  return fine && fine->evidence.support >= kFineSupportShare * candidate.support()
             ? fine->fit.ellipse
             : candidate.ellipse;
}

void find_reflections(FrameView& frame, const Candidate& pupil, const Settings& settings,
                      std::vector<Spot>& reflections) {
  const Ellipse& ellipse = pupil.ellipse;
  const Evidence& evidence = pupil.on_frame;
  const auto side = static_cast<float>(std::min(settings.region.width, settings.region.height));
  const float reach = std::max(kGlintReachRadii * ellipse.a, kGlintReachShare * side);
  const int cell = static_cast<int>(std::ceil(2 * reach / GLINT_GRID));
  // A bright pupil's level is negated, and is itself what a reflection must stand out from.
  const float surround = settings.bright ? -evidence.level : evidence.level + evidence.contrast;
  const float least_height =
      kLeastGlintContrasts * evidence.contrast / (settings.bright ? 4.F : 1.F);
  const auto glints =
      frame.find_glints({static_cast<int>(ellipse.x) - cell * GLINT_GRID / 2,
                         static_cast<int>(ellipse.y) - cell * GLINT_GRID / 2, cell, surround,
                         surround + least_height, kLargestGlintShare * reach});
  for (const Glint& glint : glints) {
    if (glint.peak <= 0 || glint.peak < kDimmestGlintShare * glints[0].peak) break;
    if (std::hypot(glint.x - ellipse.x, glint.y - ellipse.y) > reach) continue;
    reflections.push_back({glint.x, glint.y, glint.radius, glint.peak});
  }
  if (reflections.empty()) return;
  const double largest = std::ranges::max(reflections, {}, &Spot::radius).radius;
  std::erase_if(reflections,
                [&](const Spot& spot) { return spot.radius < kSmallestGlintShare * largest; });
  std::ranges::sort(reflections, {}, [&](const Spot& spot) {
    return std::hypot(spot.x - ellipse.x, spot.y - ellipse.y);
  });
}

}  // namespace

void Tracker::process(FrameView& frame, Findings& findings) {
  std::optional<Candidate> found = follow(frame);
  if (!found) found = search(frame, settings_);
  if (found && !is_credible(*found)) found.reset();
  findings.pupil.reset();
  findings.reflections.clear();
  if (found) {
    const float confidence = found->confidence();
    found->ellipse = sharpen(frame, *found);
    const Ellipse& ellipse = found->ellipse;
    const double angle_deg = std::fmod(ellipse.angle * 180 / std::numbers::pi + 180, 180);
    findings.pupil = {ellipse.x, ellipse.y, ellipse.a, ellipse.b, angle_deg, confidence};
    find_reflections(frame, *found, settings_, findings.reflections);
  }
  if (settings_.track) remember(found);
}

// Rays alone, from the last outline. If that has moved far, a starburst catches up with it.
std::optional<Candidate> Tracker::follow(FrameView& frame) const {
  if (!previous_) return std::nullopt;
  Ellipse around = previous_->ellipse;
  for (int attempt = 0; attempt < kFollowAttempts; ++attempt) {
    auto seen = look(frame, around, Reach::close);
    const bool holds = seen && seen->evidence.support >= kFollowSupport;
    if (holds && seen->fit.ellipse.mismatch(around) < kSettledMismatch) {
      Candidate followed = *previous_;
      followed.ellipse = seen->fit.ellipse;
      followed.on_level = followed.on_frame = seen->evidence;
      const bool same = is_similar_size(followed.ellipse, previous_->ellipse, 0) &&
                        followed.on_frame.evenness >= kFollowEvenness &&
                        followed.presence() >= kSurePresence &&
                        is_allowed(followed.ellipse, settings_);
      return same ? std::optional(followed) : std::nullopt;
    }
    if (!holds) seen = attempt == 0 ? look(frame, around, Reach::wide) : std::nullopt;
    if (!seen) break;
    around = seen->fit.ellipse;
  }
  return std::nullopt;
}

bool Tracker::is_credible(const Candidate& candidate) const {
  if (candidate.presence() < kLeastPresence) return false;
  return !last_clear_ || candidate.on_frame.support >= kClearSupport ||
         is_similar_size(candidate.ellipse, *last_clear_, frames_since_clear_);
}

void Tracker::remember(const std::optional<Candidate>& found) {
  const bool sure = found && found->presence() >= kSurePresence;
  previous_ = sure ? found : std::nullopt;
  if (sure && found->on_frame.support >= kFollowSupport) {
    last_clear_ = found->ellipse;
    frames_since_clear_ = 0;
  } else if (last_clear_ && ++frames_since_clear_ > kMemoryFrames) {
    last_clear_.reset();
  }
}

}  // namespace fovea::pupil
