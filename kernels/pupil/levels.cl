// The levels in a probe's samples: of the pupil, of its surround and of the noise. Samples are
// negated for a bright pupil, so that here a pupil is always dark. Hidden rays count in none.

#define INNER_CIRCLES 16  // At least any Probe::rim_end.
#define LONGEST_BAND 9    // Of the core, the rim and the ring.
#define RAY_STRIDE (RAY_SAMPLES + 1)  // The odd length keeps rays on separate banks.
#define SLOPES 16
#define NO_VALUE 3e38f
// For normal noise, its standard deviation over what circle_noise() measures.
#define NOISE_SCALE 2.0f
// With a contrast below this many times the noise, samples are taken again with more taps.
#define NOISY_CONTRAST 6.0f

enum { RING_BAND, RIM_BAND, BANDS };

typedef struct {
  float samples[RAYS][RAY_STRIDE];
  float smooth[RAYS][RAY_STRIDE];
  float rises[RAYS][RAY_STRIDE];
  int ratings[RAYS][RAY_STRIDE];
  float in_sight[RAYS];      // 1 or 0.
  float bands[BANDS][RAYS];  // Mean levels, or NO_VALUE for a hidden ray.
  float medians[BANDS];
  float circle_levels[INNER_CIRCLES];
  float circle_noises[INNER_CIRCLES];
  float slopes[SLOPES];
  int before[2][RAYS];  // The rays that each is smoothed with, by distance.
  int after[2][RAYS];
  uint barred[RAYS];  // A bit for each sample where no edge may be.
  uint glints[RAYS];
} Polar;

typedef struct {
  float dark;      // The pupil's level.
  float contrast;  // Of the ring around it.
  float noise;     // The standard deviation of a sample, and of one of its taps.
  float tap_noise;
} ProbeLevels;

DEVICE float mean_of(LOCAL const float* samples, int from, int end) {
  float sum = 0.0f;
  UNROLL for (int i = 0; i < LONGEST_BAND; ++i) sum += from + i < end ? samples[from + i] : 0.0f;
  return sum * reciprocal((float)(end - from));
}

// The mean of the darker part of a circle: the i-th sample of every ray.
DEVICE float circle_level(LOCAL const Polar* polar, Probe probe, int i) {
  float mean = 0.0f;
  PARTLY_UNROLL for (int ray = 0; ray < RAYS; ++ray) {
    mean += polar->in_sight[ray] * polar->samples[ray][i];
  }
  mean *= reciprocal((float)probe.rays_in_sight);
  float shortfall = 0.0f;
  float count = 0.0f;
  PARTLY_UNROLL for (int ray = 0; ray < RAYS; ++ray) {
    const float below = polar->in_sight[ray] * fmax(mean - polar->samples[ray][i], 0.0f);
    shortfall += below;
    count += below > 0.0f ? 1.0f : 0.0f;
  }
  return mean - shortfall * reciprocal(fmax(count, 1.0f));
}

// The mean change from sector to sector along a circle. A second pass leaves out what is above the
// mean, as at a reflection or a lid.
DEVICE float circle_noise(LOCAL const Polar* polar, int i) {
  float limit = NO_VALUE;
  UNROLL for (int pass = 0; pass < 2; ++pass) {
    float sum = 0.0f;
    float count = 0.0f;
    PARTLY_UNROLL for (int ray = 0; ray < RAYS; ray += SECTOR_RAYS) {
      const int next = neighbour(ray, SECTOR_RAYS);
      const float change = fabs(polar->samples[next][i] - polar->samples[ray][i]);
      const float both_in_sight = polar->in_sight[ray] * polar->in_sight[next];
      const float weight = change <= limit ? both_in_sight : 0.0f;
      sum += weight * change;
      count += weight;
    }
    limit = sum * reciprocal(fmax(count, 1.0f));
  }
  return limit;
}

// A reflection may fill some circles, but not all; when samples are negated it would be the
// darkest, so the median serves instead.
DEVICE ProbeLevels levels_of(LOCAL const Polar* polar, Probe probe, int taps) {
  float darkest = polar->circle_levels[0];
  float noise = 0.0f;
  UNROLL for (int i = 0; i < INNER_CIRCLES; ++i) {
    const float level = polar->circle_levels[i];
    darkest = i < probe.rim_end ? fmin(darkest, level) : darkest;
    noise += i < probe.rim_end ? polar->circle_noises[i] : 0.0f;
  }
  const ProbeLevels none = {0.0f};
  if (probe.rays_in_sight == 0) return none;
  ProbeLevels levels;
  levels.dark = probe.sign < 0.0f ? polar->medians[RIM_BAND] : darkest;
  levels.contrast = fmax(polar->medians[RING_BAND] - levels.dark, 0.0f);
  levels.noise = NOISE_SCALE * noise * reciprocal((float)probe.rim_end);
  levels.tap_noise = levels.noise * root((float)taps);
  return levels;
}

// `polar` comes with its samples.
DEVICE ProbeLevels measure_levels(LOCAL Polar* polar, Probe probe, int taps) {
  const bool negated = probe.sign < 0.0f;
  EACH(ray, RAYS) {
    const bool in_sight = is_in_sight(probe, ray);
    polar->in_sight[ray] = in_sight ? 1.0f : 0.0f;
    const float ring = mean_of(polar->samples[ray], probe.ring_from, probe.ring_end);
    polar->bands[RING_BAND][ray] = in_sight ? ring : NO_VALUE;
    if (!negated) continue;
    const float rim = mean_of(polar->samples[ray], probe.core_end, probe.rim_end);
    polar->bands[RIM_BAND][ray] = in_sight ? rim : NO_VALUE;
  }
  group_barrier();
  EACH_BESIDE(i, INNER_CIRCLES) polar->circle_levels[i] = circle_level(polar, probe, i);
  EACH_LAST(i, INNER_CIRCLES) polar->circle_noises[i] = circle_noise(polar, i);
  EACH_SELECTION(band, negated ? BANDS : 1) {
    select_rank(polar->bands[band], probe.rays_in_sight / 2, &polar->medians[band]);
  }
  group_barrier();
  return levels_of(polar, probe, taps);
}

// How many taps each sample should have, judging by samples of one tap.
DEVICE int taps_for(Probe probe, ProbeLevels levels) {
  return levels.contrast < NOISY_CONTRAST * levels.noise ? taps_in_noise(probe) : 1;
}
