// Weighs the Evidence for a fitted ellipse, from the rays that it was fitted to.

#define LEAST_INLIER_AGREEMENT 0.3f
// An edge weaker than this share of the typical one counts for less.
#define FULL_WEIGHT_SHARE 0.25f
// Where a reflection or the frame's edge hides the outline, this much of the loss is forgiven.
#define BLOCKED_ALLOWANCE 0.8f
// Lids and lashes disturb some rays, so the typical contrast and level lean to the low side.
#define LOW_QUANTILE 0.4f
// A fit to noise has a contrast of less than this many times the noise, and no support. From the
// second figure up, its support counts in full.
#define CHANCE_CONTRAST 0.4f
#define SURE_CONTRAST 1.2f
// A shorter arc has no full support, since some ellipse fits any.
#define LEAST_RAYS_IN_SIGHT (RAYS / 4)

enum { CONTRAST, LEVEL, WEIGHT, MEASURES };
enum { SUPPORT, EVENNESS, BLOCKED, SHARES };

typedef struct {
  float agreement[RAYS];  // Of the ray's edge that fits better, as is the weight.
  float weight[RAYS];
  float values[MEASURES][RAYS];  // NO_VALUE for a ray that does not fit.
  float typical[MEASURES];
  float terms[SHARES][RAYS];
  float shares[SHARES];
} Tally;

DEVICE float unit_clamp(float value) { return clamp(value, 0.0f, 1.0f); }

// 1 up to a fifth of the contrast, and 0 from three fifths.
DEVICE float as_dark(float difference, float per_contrast) {
  return unit_clamp(1.5f - 2.5f * fabs(difference) * per_contrast);
}

DEVICE void take_better_edge(LOCAL Tally* tally, LOCAL const Rays* rays,
                             LOCAL const float* agreement, int ray) {
  const float first = rays->weight[ray] > 0.0f ? agreement[ray] : 0.0f;
  const float second = rays->weight[ray + RAYS] > 0.0f ? agreement[ray + RAYS] : 0.0f;
  tally->agreement[ray] = fmax(first, second);
  tally->weight[ray] = second > first ? rays->weight[ray + RAYS] : rays->weight[ray];
}

DEVICE void measure_ray(LOCAL Tally* tally, LOCAL const Rays* rays, int ray) {
  const bool fits = tally->agreement[ray] > LEAST_INLIER_AGREEMENT;
  tally->values[CONTRAST][ray] = fits ? rays->ring[ray] - rays->rim[ray] : NO_VALUE;
  tally->values[LEVEL][ray] = fits ? rays->rim[ray] : NO_VALUE;
  tally->values[WEIGHT][ray] = fits ? tally->weight[ray] : NO_VALUE;
}

DEVICE void find_typical(LOCAL Tally* tally, int measure) {
  int count = 0;
  for (int ray = 0; ray < RAYS; ++ray) count += (int)(tally->values[measure][ray] < NO_VALUE);
  const float share = measure == CONTRAST || measure == LEVEL ? LOW_QUANTILE : 0.5f;
  select_rank(tally->values[measure], (int)(share * (float)(count - 1)), &tally->typical[measure]);
}

DEVICE float typical(LOCAL const Tally* tally, int measure) {
  return tally->typical[measure] < NO_VALUE ? tally->typical[measure] : 0.0f;
}

DEVICE void judge_ray(LOCAL Tally* tally, LOCAL const Rays* rays, Probe probe, int ray,
                      Evidence evidence, float weight) {
  const float level = evidence.level;
  const float per_contrast = reciprocal(evidence.contrast);
  const float strength = unit_clamp(tally->weight[ray] * reciprocal(FULL_WEIGHT_SHARE * weight));
  const float support = tally->agreement[ray] * strength;
  const float evenness = 0.5f * (as_dark(rays->rim[ray] - level, per_contrast) +
                                 as_dark(rays->core[ray] - level, per_contrast));
  const float in_sight = is_in_sight(probe, ray) ? 1.0f : 0.0f;
  tally->terms[SUPPORT][ray] = support;
  tally->terms[EVENNESS][ray] = in_sight * evenness;
  tally->terms[BLOCKED][ray] = rays->blocked[ray] != 0 ? in_sight * (1.0f - support) : 0.0f;
}

// From 0 for what noise alone would give, to 1.
DEVICE float significance(float contrast, float noise) {
  const float above_chance = contrast - CHANCE_CONTRAST * noise;
  const float sure = (SURE_CONTRAST - CHANCE_CONTRAST) * noise;
  return above_chance >= sure ? 1.0f : unit_clamp(above_chance * reciprocal(sure));
}

// Every thread of a group passes the barriers either way.
DEVICE Evidence weigh_evidence(LOCAL Tally* tally, LOCAL const Rays* rays, Probe probe,
                               LOCAL const float* agreement, bool found) {
  const bool wanted = found && probe.reach != REACH_WIDE;
  EACH(ray, wanted ? RAYS : 0) take_better_edge(tally, rays, agreement, ray);
  group_barrier();
  EACH(ray, wanted ? RAYS : 0) measure_ray(tally, rays, ray);
  group_barrier();
  EACH_SELECTION(measure, wanted ? MEASURES : 0) find_typical(tally, measure);
  group_barrier();
  const Evidence none = {0.0f};
  Evidence evidence = none;
  const float weight = wanted ? typical(tally, WEIGHT) : 0.0f;
  const bool stands_out = weight > 0.0f && typical(tally, CONTRAST) > 0.0f;
  if (stands_out) {
    evidence.contrast = typical(tally, CONTRAST);
    evidence.level = typical(tally, LEVEL);
  }
  EACH(ray, stands_out ? RAYS : 0) judge_ray(tally, rays, probe, ray, evidence, weight);
  group_barrier();
  EACH(share, stands_out ? SHARES : 0) {
    tally->shares[share] = sum_of(tally->terms[share], RAYS) *
                           reciprocal((float)max(probe.rays_in_sight, LEAST_RAYS_IN_SIGHT));
  }
  group_barrier();
  if (probe.reach == REACH_WIDE) return none;
  evidence.noise = rays->levels.tap_noise;
  evidence.level += rays->levels.dark;
  if (!stands_out) {
    evidence.contrast = rays->levels.contrast;
    return evidence;
  }
  evidence.support =
      tally->shares[SUPPORT] * reciprocal(1.0f - BLOCKED_ALLOWANCE * tally->shares[BLOCKED]);
  evidence.support *= significance(evidence.contrast, rays->levels.noise);
  evidence.evenness = tally->shares[EVENNESS];
  evidence.sharpness = weight * reciprocal(evidence.contrast);
  return evidence;
}
