#include "kernels/pupil/evidence.hpp"

#include <algorithm>

namespace fovea::pupil {
namespace {

constexpr float kLeastInlierAgreement = 0.3F;
// An edge weaker than this share of the typical one counts for less.
constexpr float kFullWeightShare = 0.25F;
// Where a reflection or the frame's edge hides the outline, this much of the loss is forgiven.
constexpr float kHiddenAllowance = 0.8F;
// Rays that are compared for roughness are this far apart, so that they share no samples.
constexpr int kRoughnessSpacing = 2;

class Values {
 public:
  void add(float value) { values_[count_++] = value; }
  float quantile(float share) {
    if (count_ == 0) return 0;
    const auto rank = static_cast<int>(share * static_cast<float>(count_ - 1));
    std::nth_element(values_.begin(), values_.begin() + rank, values_.begin() + count_);
    return values_[rank];
  }

 private:
  std::array<float, RAYS> values_{};
  int count_ = 0;
};

float unit_clamp(float value) { return std::clamp(value, 0.F, 1.F); }

// 1 up to a fifth of the contrast, and 0 from three fifths.
float as_dark(float difference, float contrast) {
  return unit_clamp(1.5F - 2.5F * std::abs(difference) / contrast);
}

}  // namespace

Evidence weigh_evidence(const Fit& fit, const ProbeResult& result) {
  const auto ring = [&](int ray) { return from_upper_half(result.rays[ray].ring); };
  const auto rim = [&](int ray) { return from_upper_half(result.rays[ray].rim); };
  Values contrasts;
  Values rims;
  Values weights;
  Values changes;
  for (int ray = 0; ray < RAYS; ++ray) {
    if (fit.agreement[ray] <= kLeastInlierAgreement) continue;
    contrasts.add(ring(ray) - rim(ray));
    rims.add(rim(ray));
    weights.add(fit.weight[ray]);
    const int next = (ray + kRoughnessSpacing) % RAYS;
    if (fit.agreement[next] > kLeastInlierAgreement) changes.add(std::abs(ring(next) - ring(ray)));
  }
  // Lids and lashes spoil some rays, so these lean to the low side.
  const float contrast = contrasts.quantile(0.4F);
  const float level = rims.quantile(0.4F);
  const float weight = weights.quantile(0.5F);
  if (!(contrast > 0 && weight > 0)) return {};

  Evidence evidence{.sharpness = weight / contrast,
                    .roughness = changes.quantile(0.5F) / contrast,
                    .depth = level / contrast,
                    .level = result.dark + level,
                    .contrast = contrast};
  float hidden = 0;
  for (int ray = 0; ray < RAYS; ++ray) {
    const float support =
        fit.agreement[ray] * unit_clamp(fit.weight[ray] / (kFullWeightShare * weight));
    const float core = from_upper_half(result.rays[ray].core);
    evidence.support += support / RAYS;
    evidence.closure += unit_clamp(2 * (ring(ray) - level) / contrast) / RAYS;
    evidence.evenness +=
        (as_dark(rim(ray) - level, contrast) + as_dark(core - level, contrast)) / (2 * RAYS);
    if (result.rays[ray].hidden != 0) hidden += (1 - support) / RAYS;
  }
  evidence.support /= 1 - kHiddenAllowance * hidden;
  return evidence;
}

}  // namespace fovea::pupil
