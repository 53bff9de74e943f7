// Carries out a Probe, once its levels are measured: bridges reflections, and finds each ray's best
// edges.

// A reflection is brighter than the surround by this many times the pupil's contrast, plus this
// many times the noise.
#define GLINT_CONTRASTS 0.4f
#define GLINT_NOISES 5.0f
// Around a bright pupil, a reflection is below the pupil's level by this many.
#define SUNKEN_GLINT_CONTRASTS 0.5f
#define GLINT_SPREAD_SAMPLES 3
// How much an edge loses if its inside is brighter than the pupil, as with the iris's own edge.
#define BRIGHT_INSIDE_COST 3.0f
#define BRIGHT_INSIDE_ALLOWANCE 0.3f
// An edge needs the rise on either side of it, and a rise three samples on either side.
#define FIRST_EDGE 4
#define END_EDGE (RAY_SAMPLES - FIRST_EDGE)
#define STEEPEST_TILT 2.0f
#define RAY_EDGES 2
#define EDGES (RAYS * RAY_EDGES)

// What the rays found. Edge e is on ray e % RAYS, and the better edges come first.
typedef struct {
  float position[EDGES];  // As the probe's t.
  float weight[EDGES];    // 0 when there is none.
  float tilt[EDGES];      // The gradient across the ray over that along it.
  float core[RAYS];       // Mean levels above the pupil's: in the middle, just in and outside.
  float rim[RAYS];
  float ring[RAYS];
  int blocked[RAYS];  // Whether a lid, a reflection or the frame's edge hides the outline.
  ProbeLevels levels;
} Rays;

DEVICE bool is_sample_inside(Probe probe, RayPath path, Plane plane, int i) {
  const float t = probe.first + probe.step * (float)i;
  return is_inside(plane, path.x + t * path.along_x, path.y + t * path.along_y);
}

// A bit for each sample that lies outside.
DEVICE uint samples_outside(Probe probe, RayPath path, Plane plane) {
  if (is_sample_inside(probe, path, plane, 0) &&
      is_sample_inside(probe, path, plane, RAY_SAMPLES - 1)) {
    return 0;
  }
  uint outside = 0;
  NO_UNROLL for (int i = 0; i < RAY_SAMPLES; ++i)
    outside |= is_sample_inside(probe, path, plane, i) ? 0u : 1u << i;
  return outside;
}

// A reflection is very bright, and unlike a lid it has darker samples beyond it.
DEVICE void mark_glints(LOCAL Polar* polar, int ray, ProbeLevels levels, bool negated) {
  const float dark = levels.dark;
  const float noise = GLINT_NOISES * levels.noise;
  const float ceiling = dark + (1.0f + GLINT_CONTRASTS) * levels.contrast + noise;
  const float bottom = dark - SUNKEN_GLINT_CONTRASTS * levels.contrast - noise;
  int bright = 0;
  for (int i = 0; i < RAY_SAMPLES; ++i) bright += polar->samples[ray][i] > ceiling ? 1 : 0;
  uint glints = 0;
  if (bright > 0) {
    float beyond = ceiling;
    PARTLY_UNROLL for (int i = RAY_SAMPLES - 1; i >= 0; --i) {
      const float level = polar->samples[ray][i];
      beyond = fmin(beyond, level);
      const bool falls_again = beyond < fmin(ceiling, 0.5f * (level + dark));
      glints |= ((uint)(level > ceiling) & (uint)falls_again) << i;
    }
  }
  if (negated) {
    PARTLY_UNROLL for (int i = 0; i < RAY_SAMPLES; ++i) {
      glints |= (uint)(polar->samples[ray][i] < bottom) << i;
    }
  }
  polar->glints[ray] = polar->in_sight[ray] > 0.0f ? glints : 0u;
}

// The number of the lowest bit that is set, from its exponent as a float.
DEVICE int lowest_bit(uint bits) { return (int)(as_uint((float)(bits & (0u - bits))) >> 23) - 127; }

// Replaces each reflection and its halo by a ramp between the levels on either side.
DEVICE void bridge_glints(LOCAL Polar* polar, int ray, float dark) {
  uint mask =
      polar->glints[neighbour(ray, -1)] | polar->glints[ray] | polar->glints[neighbour(ray, 1)];
  for (int i = 0; i < GLINT_SPREAD_SAMPLES; ++i) mask |= (mask << 1) | (mask >> 1);
  mask &= ~(1u << (RAY_SAMPLES - 1));
  polar->barred[ray] |= mask;

  LOCAL float* samples = polar->samples[ray];
  while (mask != 0) {
    const int first = lowest_bit(mask);
    // The carry clears a run of bits, and sets the one after it.
    const uint carried = mask + (1u << first);
    const int end = lowest_bit(carried);
    mask &= carried;
    const float before = first > 1 ? fmin(samples[first - 2], samples[first - 1]) : dark;
    const float after = samples[end];
    const float slope = fmax(after - before, 0.0f) * reciprocal((float)(end - first + 1));
    for (int i = first; i < end; ++i)
      samples[i] = fmin(before, after) + slope * (float)(i - first + 1);
  }
}

DEVICE float tilt_at(LOCAL const Polar* polar, Probe probe, int ray, int i, float slope) {
  LOCAL const float* before = polar->smooth[neighbour(ray, -1)] + i;
  LOCAL const float* after = polar->smooth[neighbour(ray, 1)] + i;
  const float change =
      (after[-1] + 2.0f * after[0] + after[1]) - (before[-1] + 2.0f * before[0] + before[1]);
  const float across = 8.0f * RAY_ANGLE * (probe.first + probe.step * (float)i);
  return clamp(change * probe.step * reciprocal(across * slope), -STEEPEST_TILT, STEEPEST_TILT);
}

// 0 unless an edge is at sample i, else its weight's bits with i in the lowest five. The largest of
// these is the best edge.
DEVICE int rate_edge(LOCAL const Polar* polar, int ray, int i, uint allowed, float allowed_inside,
                     float least_rise) {
  const float rise = polar->rises[ray][i];
  const float inside = fmin(polar->smooth[ray][i - 2], polar->smooth[ray][i - 3]);
  const float excess = fmax(inside - allowed_inside, 0.0f);
  const float weight =
      rise * (rise * reciprocal(fmax(rise, LEAST_RISE) + BRIGHT_INSIDE_COST * excess));
  const int is_edge = (int)(rise > least_rise) & (int)(rise >= polar->rises[ray][i - 1]) &
                      (int)(rise > polar->rises[ray][i + 1]) & (int)(allowed >> i);
  return (((int)as_uint(weight) & -RAY_SAMPLES) | i) & -is_edge;
}

DEVICE void describe_edge(LOCAL const Polar* polar, Probe probe, int rank, int ray,
                          EdgeFilter filter,                          LOCAL Rays* rays) {
  const int edge = rank * RAYS + ray;
  const int rating = largest_key(polar->ratings[ray] + FIRST_EDGE, END_EDGE - FIRST_EDGE, rank);
  rays->weight[edge] = as_float((uint)(rating & -RAY_SAMPLES));
  rays->position[edge] = probe.first;
  rays->tilt[edge] = 0.0f;
  if (rating == 0) return;
  const int at = rating & (RAY_SAMPLES - 1);
  const float rise = polar->rises[ray][at];
  const float before = rise - polar->rises[ray][at - 1];
  const float after = rise - polar->rises[ray][at + 1];
  const float offset = 0.5f * (before - after) * reciprocal(before + after);
  rays->position[edge] = probe.first + probe.step * ((float)at + offset);
  rays->tilt[edge] = tilt_at(polar, probe, ray, at, rise * filter.slope_per_rise);
}

DEVICE void find_edges(LOCAL Polar* polar, Probe probe, ProbeLevels levels, LOCAL Rays* rays) {
  const EdgeFilter filter = choose_filter(polar, probe, levels);
  EACH_SAMPLE(ray, i, 0, RAY_SAMPLES) {
    polar->smooth[ray][i] = smooth_across_rays(polar, filter, ray, i);
  }
  group_barrier();
  EACH_SAMPLE(ray, i, FIRST_EDGE - 1, END_EDGE + 1) {
    polar->rises[ray][i] = rise_at(polar->smooth[ray], filter, i);
  }
  group_barrier();
  const uint in_reach = (1u << probe.edges_end) - (1u << probe.edges_from);
  const float allowed_inside = levels.dark + BRIGHT_INSIDE_ALLOWANCE * levels.contrast;
  EACH_SAMPLE(ray, i, FIRST_EDGE, END_EDGE) {
    polar->ratings[ray][i] =
        rate_edge(polar, ray, i, in_reach & ~polar->barred[ray], allowed_inside, filter.least_rise);
  }
  group_barrier();
  EACH_PAIR(rank, RAY_EDGES, ray, RAYS) describe_edge(polar, probe, rank, ray, filter, rays);
}

DEVICE void read_rays(LOCAL Polar* polar, Probe probe, GLOBAL const float* directions, Plane plane,
                      ProbeLevels levels, LOCAL Rays* rays) {
  EACH_BESIDE(ray, RAYS) {
    const uint outside = samples_outside(probe, path_of(probe, ray, directions), plane) >> 1;
    polar->barred[ray] = polar->in_sight[ray] > 0.0f ? outside : ~0u;
  }
  EACH(ray, RAYS) mark_glints(polar, ray, levels, probe.sign < 0.0f);
  group_barrier();
  EACH(ray, RAYS) bridge_glints(polar, ray, levels.dark);
  group_barrier();
  find_edges(polar, probe, levels, rays);
  EACH_BESIDE(ray, RAYS) {
    rays->core[ray] = mean_of(polar->samples[ray], 0, probe.core_end) - levels.dark;
    rays->rim[ray] = mean_of(polar->samples[ray], probe.core_end, probe.rim_end) - levels.dark;
    rays->ring[ray] = polar->bands[RING_BAND][ray] - levels.dark;
    rays->blocked[ray] = (int)((polar->barred[ray] >> probe.outline) & 1);
  }
  ONCE rays->levels = levels;
  group_barrier();
}
