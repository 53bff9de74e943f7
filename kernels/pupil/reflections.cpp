#include "kernels/pupil/reflections.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::pupil {
namespace {

// Reflections are sought this far from the pupil's centre: in major semi-axes, or as a share of the
// region's shorter side if that is more, since a narrow pupil does not bring them closer.
constexpr float kGlintReachRadii = 2.5F;
constexpr float kGlintReachShare = 0.15F;
constexpr float kLargestGlintShare = 0.2F;  // Of the reach.
// If there is none, they are sought as far as the iris of a narrow pupil may go, within both
// limits.
constexpr float kFarReachRadii = 6;
constexpr float kFarReachShare = 0.25F;
constexpr float kLeastFarGain = 1.25F;
// How far a reflection must rise above its surround, in units of the pupil's contrast.
constexpr float kMinGlintContrasts = 1;
constexpr float kFaintestGlintContrasts = 0.1F;
// And in units of the noise, which decides for a faint pupil.
constexpr float kMinGlintNoises = 9;
constexpr float kHighestNoiseShare = 0.9F;  // Of the room up to white.
// Lamps are alike, so a much dimmer or smaller glint than the rest is a sparkle on a wet lid.
constexpr float kDimmestGlintShare = 0.5F;
constexpr float kSmallestGlintShare = 0.4F;
// One that is this much further out than the largest, where the lids are, must be more like it.
constexpr float kOutlyingDistance = 1.5F;
constexpr float kSmallestOutlyingShare = 0.65F;

// All but its grid.
GlintQuery query_for(const Evidence& evidence, bool bright, float white, float largest_radius) {
  // A bright pupil's level is negated, and is itself what a reflection must stand out from.
  const float surround = bright ? -evidence.level : evidence.level + evidence.contrast;
  // A saturated reflection stands no higher than white, however light its surround.
  const float headroom = std::abs(white - surround);
  const float least_height =
      std::max(std::clamp(headroom / 2, kFaintestGlintContrasts * evidence.contrast,
                          kMinGlintContrasts * evidence.contrast),
               std::min(kMinGlintNoises * evidence.noise, kHighestNoiseShare * headroom));
  return {.surround = surround,
          .least_peak = surround + least_height,
          .largest_radius = largest_radius,
          .max_rough_rays = PLAIN_ROUGH_RAYS};
}

void add_glints(FrameView& frame, const Ellipse& ellipse, GlintQuery query, float reach,
                std::vector<Spot>& reflections) {
  query.cell = static_cast<int>(std::ceil(2 * reach / GLINT_GRID));
  query.left = static_cast<int>(ellipse.x) - query.cell * GLINT_GRID / 2;
  query.top = static_cast<int>(ellipse.y) - query.cell * GLINT_GRID / 2;
  const Glints glints = frame.find_glints(query);
  for (const Glint& glint : glints) {
    if (glint.peak <= 0 || glint.peak < kDimmestGlintShare * glints[0].peak) break;
    if (std::hypot(glint.x - ellipse.x, glint.y - ellipse.y) > reach) continue;
    reflections.push_back({glint.x, glint.y, glint.radius, glint.peak});
  }
}

void drop_sparkles_and_sort(const Ellipse& ellipse, std::vector<Spot>& reflections) {
  const auto distance = [&](const Spot& spot) {
    return std::hypot(spot.x - ellipse.x, spot.y - ellipse.y);
  };
  const Spot largest = std::ranges::max(reflections, {}, &Spot::radius);
  std::erase_if(reflections, [&](const Spot& spot) {
    const bool is_outlying = distance(spot) > kOutlyingDistance * distance(largest);
    return spot.radius <
           (is_outlying ? kSmallestOutlyingShare : kSmallestGlintShare) * largest.radius;
  });
  std::ranges::sort(reflections, {}, distance);
}

}  // namespace

void find_reflections(FrameView& frame, const Ellipse& ellipse, const Evidence& evidence,
                      bool bright, const Settings& settings, std::vector<Spot>& reflections) {
  const auto side = static_cast<float>(std::min(settings.region.width, settings.region.height));
  const float reach = std::max(kGlintReachRadii * ellipse.a, kGlintReachShare * side);
  const float far_reach = std::min(kFarReachRadii * ellipse.a, kFarReachShare * side);
  // A look gives the levels even where it fits nothing.
  const Evidence levels = evidence.contrast > 0
                              ? evidence
                              : frame.look(ellipse, {REACH_CLOSE, bright ? 1 : 0, 0}).evidence;
  GlintQuery query = query_for(levels, bright, settings.input.white(), kLargestGlintShare * reach);
  add_glints(frame, ellipse, query, reach, reflections);
  if (reflections.empty() && far_reach > kLeastFarGain * reach) {
    query.max_rough_rays = SMOOTH_ROUGH_RAYS;  // Lids and fur are within this reach.
    add_glints(frame, ellipse, query, far_reach, reflections);
  }
  if (!reflections.empty()) drop_sparkles_and_sort(ellipse, reflections);
}

}  // namespace fovea::pupil
