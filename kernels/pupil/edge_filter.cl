// Turns a probe's samples into rises. Noise and soft edges need a broad filter, and only a narrow
// one tells a wide pupil's edge from the iris's.

// With a contrast of this many times the noise, the rays need little smoothing across them.
#define CLEAR_CONTRAST 15.0f
// The narrow filter is for a close probe with samples this many pixels apart, and for sharp edges.
#define NARROW_SPACING 0.7f
// Edges are sharp if the squares of their second differences are this share of those of their
// first. It is about 1 / (8 s²) for a blur of s samples.
#define SHARP_SHARE 0.06f
// Among clear edges, a rise below this many times the noise is none.
#define LEAST_RISE_NOISES 3.0f
#define LEAST_RISE 1e-15f
#define FIRST_SLOPE 10  // SLOPES samples from here span the edges of a close probe.

// Weights by distance: across the rays, and then along each.
typedef struct {
  float across[3];
  float along[3];
  float slope_per_rise;  // At an edge of the usual blur, for each sample.
  float least_rise;
} EdgeFilter;

// Above 0 if the changes around sample i are those of sharp edges.
DEVICE float sharpness_at(LOCAL const Polar* polar, float noise, int i) {
  const float from_noise = 6.0f * noise * noise;
  float sum = 0.0f;
  PARTLY_UNROLL for (int ray = 0; ray < RAYS; ray += SECTOR_RAYS) {
    LOCAL const float* s = polar->samples[ray];
    const float first = s[i + 1] - s[i - 1];
    const float second = (s[i + 1] - s[i]) - (s[i] - s[i - 1]);
    sum += polar->in_sight[ray] * (second * second - from_noise - SHARP_SHARE * (first * first));
  }
  return sum;
}

// A ray stands in for both its neighbours if one is hidden, so that no edge is shifted.
DEVICE void choose_neighbours(LOCAL Polar* polar, Probe probe, int ray) {
  UNROLL for (int distance = 1; distance <= 2; ++distance) {
    const bool both = probe.hidden == 0 || (is_in_sight(probe, neighbour(ray, -distance)) &&
                                            is_in_sight(probe, neighbour(ray, distance)));
    const int offset = both ? distance : 0;
    polar->before[distance - 1][ray] = neighbour(ray, -offset);
    polar->after[distance - 1][ray] = neighbour(ray, offset);
  }
}

DEVICE EdgeFilter choose_filter(LOCAL Polar* polar, Probe probe, ProbeLevels levels) {
  const bool clear = levels.contrast >= CLEAR_CONTRAST * levels.noise;
  const bool may_be_narrow =
      clear && probe.reach == REACH_CLOSE && probe.step * probe.radius >= NARROW_SPACING;
  EACH(i, may_be_narrow ? SLOPES : 0) {
    polar->slopes[i] = sharpness_at(polar, levels.noise, FIRST_SLOPE + i);
  }
  EACH_BESIDE(ray, RAYS) choose_neighbours(polar, probe, ray);
  group_barrier();
  const float least = fmax(LEAST_RISE_NOISES * levels.noise, LEAST_RISE);
  const float third = 1.0f / 3.0f;
  const EdgeFilter for_noise = {
      {third, 2.0f / 9.0f, 1.0f / 9.0f}, {third, third, third}, 0.25f, LEAST_RISE};
  const EdgeFilter broad = {{0.7f, 0.15f, 0.0f}, {third, third, third}, 0.25f, least};
  const EdgeFilter narrow = {{0.7f, 0.15f, 0.0f}, {1.7f, -0.35f, 0.0f}, 0.3f, least};
  if (may_be_narrow && sum_of(polar->slopes, SLOPES) > 0.0f) return narrow;
  if (clear) return broad;
  return for_noise;
}

DEVICE float smooth_across_rays(LOCAL const Polar* polar, EdgeFilter filter, int ray, int i) {
  float sum = filter.across[0] * polar->samples[ray][i];
  UNROLL for (int distance = 1; distance <= 2; ++distance) {
    sum += filter.across[distance] * (polar->samples[polar->before[distance - 1][ray]][i] +
                                      polar->samples[polar->after[distance - 1][ray]][i]);
  }
  return sum;
}

// The height of a sharp step at sample i.
DEVICE float rise_at(LOCAL const float* s, EdgeFilter filter, int i) {
  return filter.along[0] * (s[i + 1] - s[i - 1]) + filter.along[1] * (s[i + 2] - s[i - 2]) +
         filter.along[2] * (s[i + 3] - s[i - 3]);
}
