#include "kernels/pupil/candidate.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::pupil {
namespace {

// A first estimate with lower odds of a pupil is not worth a second.
constexpr float kHopeless = -3;
// An estimate with lower odds of being accurate is mostly a part of the iris in a closing eye.
constexpr float kLeastAccuracy = -1.2F;
constexpr float kRadiusMinSlack = 0.8F;
constexpr float kRadiusMaxSlack = 1.05F;

// A fit to edges is taken if it has this much support, and is within this many expected errors of
// the estimate. One with clear support may be as far off as a close look reaches.
constexpr float kLeastSupport = 0.5F;
constexpr float kClearSupport = 0.9F;
constexpr float kAllowedErrors = 4;
constexpr float kLeastAllowedMismatch = 0.12F;
// Unless the outline is clear, the fit and the estimate are about equally good.
constexpr float kClearOutlineSupport = 0.7F;
constexpr float kClearOutlineShare = 0.75F;
constexpr float kFitShare = 0.65F;
// The fine fit is for a sharp edge, and is taken if it keeps this share of the support.
constexpr float kFineSharpness = 0.52F;
constexpr float kFineSupportShare = 0.75F;

// The refiner's odds hold for drawn eyes. For real ones, they rise with the edges' support, and
// fall with the share of the outline that had to be guessed.
constexpr float kSupportWeight = 3;
constexpr float kNeutralSupport = 0.65F;
constexpr float kUnfittedSupport = 0.5F;
constexpr float kHarmlessGap = 0.05F;

float chance(float log_odds) { return 1 / (1 + std::exp(-log_odds)); }

// Of the estimates from a crop and from its mirror image, whose errors differ.
Refinement mean_of(const Refinement& plain, Refinement mirrored) {
  for (const int odd : {dialect::REFINED_X, dialect::REFINED_SINE}) mirrored.outputs[odd] *= -1;
  Refinement mean;
  for (int output = 0; output < dialect::REFINED_OUTPUTS; ++output) {
    const int sector = output - dialect::REFINED_SECTORS;
    const int twin =
        sector < 0 ? output : dialect::REFINED_SECTORS + (SECTORS * 3 / 2 - sector) % SECTORS;
    mean.outputs[output] = (plain.outputs[output] + mirrored.outputs[twin]) / 2;
  }
  return mean;
}

bool is_bright(const Refinement& refinement, Polarity polarity) {
  if (polarity != Polarity::automatic) return polarity == Polarity::bright;
  return refinement.outputs[dialect::REFINED_BRIGHT] > refinement.outputs[dialect::REFINED_DARK];
}

float presence_in(const Refinement& refinement, Polarity polarity) {
  return refinement
      .outputs[is_bright(refinement, polarity) ? dialect::REFINED_BRIGHT : dialect::REFINED_DARK];
}

Ellipse ellipse_in(const Crop& crop, const Refinement& refinement) {
  const Crop circle = next_crop(crop, refinement, false);
  const float cosine = refinement.outputs[dialect::REFINED_COSINE];
  const float sine = refinement.outputs[dialect::REFINED_SINE];
  const float stretch = std::hypot(cosine, sine);
  const float factor = dialect::growth(stretch);
  return Outline{circle.x,
                 circle.y,
                 circle.radius * factor,
                 circle.radius / factor,
                 stretch > 0 ? cosine / stretch : 1,
                 stretch > 0 ? sine / stretch : 0};
}

// `share` of the way from one to the other.
Ellipse between(const Ellipse& from, const Ellipse& to, float share) {
  const auto mix = [&](auto measure) { return std::lerp(measure(from), measure(to), share); };
  const float mean_axis = mix([](const Ellipse& one) { return (one.a + one.b) / 2; });
  const float cosine = mix([](const Ellipse& one) { return (one.a - one.b) / 2 * one.cosine; });
  const float sine = mix([](const Ellipse& one) { return (one.a - one.b) / 2 * one.sine; });
  const float excess = std::hypot(cosine, sine);
  return Outline{std::lerp(from.x, to.x, share),
                 std::lerp(from.y, to.y, share),
                 mean_axis + excess,
                 mean_axis - excess,
                 excess > 0 ? cosine / excess : 1,
                 excess > 0 ? sine / excess : 0};
}

}  // namespace

bool Candidate::is_clear() const {
  return evidence.support >= kClearOutlineSupport && visible >= kClearOutlineShare;
}

float Candidate::confidence() const {
  const float support = std::max(evidence.support, kUnfittedSupport);
  return chance(accuracy + kSupportWeight * (support - kNeutralSupport)) *
         std::min(visible + kHarmlessGap, 1.F);
}

bool is_allowed(const Ellipse& ellipse, const Settings& settings) {
  const Region& region = settings.region;
  const float x = ellipse.x - static_cast<float>(region.left) + 0.5F;
  const float y = ellipse.y - static_cast<float>(region.top) + 0.5F;
  return ellipse.radius() >= kRadiusMinSlack * settings.radius_min &&
         ellipse.radius() <= kRadiusMaxSlack * settings.radius_max && x >= 0 && y >= 0 &&
         x <= static_cast<float>(region.width) && y <= static_cast<float>(region.height);
}

std::optional<Candidate> estimate(Networks& networks, const Crop& crop, const Settings& settings) {
  const bool inverted = (crop.flags & dialect::INVERTED) != 0;
  const Polarity polarity = inverted ? Polarity::dark : settings.polarity;
  const Refinement first = networks.refine(crop);
  if (presence_in(first, polarity) < kHopeless) return std::nullopt;
  const Crop centred = next_crop(crop, first, false);
  const Refinement plain = networks.refine(centred);
  const Refinement second = mean_of(plain, networks.refine(next_crop(crop, first, true)));
  Candidate candidate{.ellipse = ellipse_in(centred, second),
                      .bright = inverted || is_bright(second, polarity) ? 1 : 0,
                      .inverted = inverted ? 1 : 0,
                      .presence = presence_in(second, polarity),
                      .accuracy = second.outputs[dialect::REFINED_ACCURATE],
                      .error = dialect::growth(second.outputs[dialect::REFINED_ERROR])};
  for (int sector = 0; sector < SECTORS; ++sector) {
    const float in_sight = second.outputs[dialect::REFINED_SECTORS + sector];
    candidate.visible += chance(in_sight) / SECTORS;
    if (in_sight < 0) candidate.hidden |= 1 << sector;
  }
  if (candidate.presence < 0 || candidate.accuracy < kLeastAccuracy ||
      !is_allowed(candidate.ellipse, settings))
    return std::nullopt;
  return candidate;
}

void fit_edges(FrameView& frame, Candidate& candidate) {
  const Sighting seen = frame.look(candidate.ellipse, candidate.step(REACH_CLOSE));
  if (seen.found == 0 || seen.evidence.support < kLeastSupport) return;
  const bool agrees = candidate.ellipse.mismatch(seen.outline) <
                      std::max(kAllowedErrors * candidate.error, kLeastAllowedMismatch);
  if (!agrees && seen.evidence.support * candidate.visible < kClearSupport) return;
  candidate.evidence = seen.evidence;
  candidate.ellipse = candidate.is_clear() ? Ellipse(seen.outline)
                                           : between(candidate.ellipse, seen.outline, kFitShare);
}

Ellipse sharpened(FrameView& frame, const Candidate& candidate) {
  if (!candidate.is_clear() || candidate.evidence.sharpness < kFineSharpness)
    return candidate.ellipse;
  const Sighting fine = frame.look(candidate.ellipse, candidate.step(REACH_FINE));
  const bool holds =
      fine.found != 0 && fine.evidence.support >= kFineSupportShare * candidate.evidence.support;
  return holds ? Ellipse(fine.outline) : candidate.ellipse;
}

}  // namespace fovea::pupil
