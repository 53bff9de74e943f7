// Carries out a Probe: samples the rays, bridges reflections, and finds each ray's best edges. The
// steps are written for one ray, and every ray must finish a step before any starts the next.
// Samples are negated for a bright pupil, so that here a pupil is always dark.

// A reflection is brighter than the surround by this many times the pupil's contrast.
#define GLINT_CONTRASTS 1.3f
// Around a bright pupil, a reflection is below the pupil's level by this many.
#define SUNKEN_GLINT_CONTRASTS 0.5f
#define GLINT_SPREAD_SAMPLES 3
#define OUTER_SLOPE_WEIGHT 1.0f
// How much an edge loses if its inside is brighter than the pupil, as with the iris's own edge.
#define BRIGHT_INSIDE_COST 3.0f
#define BRIGHT_INSIDE_ALLOWANCE 0.3f
#define RAY_ANGLE (6.2831853f / RAYS)
// An edge needs the rise on either side of it, and a rise three samples on either side.
#define FIRST_EDGE 4
#define END_EDGE (RAY_SAMPLES - FIRST_EDGE)
#define LEAST_RISE 1e-15f
#define INNER_CIRCLES 16  // At least any Probe::rim_end.

typedef struct {
  float samples[RAYS][RAY_SAMPLES + 1];  // The odd length keeps rays on separate banks.
  float smooth[RAYS][RAY_SAMPLES + 1];
  float rings[RAYS];
  float rims[RAYS];
  float circle_levels[INNER_CIRCLES];
  uint outside[RAYS];  // A bit for each sample.
  uint glints[RAYS];
  uint bridged[RAYS];
  float median_ring;
  float median_rim;
} Polar;

DEVICE int neighbour(int ray, int offset) { return (ray + offset + RAYS) % RAYS; }

DEVICE float mean_of(LOCAL const float* samples, int from, int end) {
  float sum = 0.0f;
  for (int i = from; i < end; ++i) sum += samples[i];
  return sum / (float)(end - from);
}

// In the source's own pixels, sample i lies at (x, y) + t (along_x, along_y).
typedef struct {
  float x;
  float y;
  float along_x;
  float along_y;
} RayPath;

DEVICE RayPath path_of(Probe probe, int ray, GLOBAL const float* directions, RaySource source) {
  const float scale = 1.0f / source.pixel;
  const float cosine = direction_x(directions, ray);
  const float sine = direction_y(directions, ray);
  const RayPath path = {(probe.x - source.left) * scale, (probe.y - source.top) * scale,
                        (probe.m_xx * cosine + probe.m_xy * sine) * scale,
                        (probe.m_xy * cosine + probe.m_yy * sine) * scale};
  return path;
}

DEVICE void average_bands(LOCAL Polar* polar, Probe probe, int ray) {
  polar->rims[ray] = mean_of(polar->samples[ray], probe.core_end, probe.rim_end);
  polar->rings[ray] = mean_of(polar->samples[ray], probe.ring_from, probe.ring_end);
}

DEVICE bool is_median(LOCAL const float* values, int ray) {
  int below = 0;
  for (int other = 0; other < RAYS; ++other) {
    below += (int)(values[other] < values[ray]) +
             ((int)(values[other] == values[ray]) & (int)(other < ray));
  }
  return below == RAYS / 2;
}

DEVICE void find_medians(LOCAL Polar* polar, int ray, bool negated) {
  if (is_median(polar->rings, ray)) polar->median_ring = polar->rings[ray];
  if (negated && is_median(polar->rims, ray)) polar->median_rim = polar->rims[ray];
}

// The mean of the darker part of a circle: the i-th sample of every ray.
DEVICE float circle_level(LOCAL const Polar* polar, int i) {
  float mean = 0.0f;
  UNROLL for (int ray = 0; ray < RAYS; ++ray) mean += polar->samples[ray][i];
  mean /= RAYS;
  float shortfall = 0.0f;
  float count = 0.0f;
  UNROLL for (int ray = 0; ray < RAYS; ++ray) {
    shortfall += fmax(mean - polar->samples[ray][i], 0.0f);
    count += polar->samples[ray][i] < mean ? 1.0f : 0.0f;
  }
  return mean - shortfall / fmax(count, 1.0f);
}

// The pupil's level. A reflection may fill some circles, but not all; when samples are negated it
// would be the darkest, so the median serves instead.
DEVICE float dark_level(LOCAL const Polar* polar, Probe probe, bool negated) {
  if (negated) return polar->median_rim;
  float dark = polar->circle_levels[0];
  for (int i = 1; i < probe.rim_end; ++i) dark = fmin(dark, polar->circle_levels[i]);
  return dark;
}

// A reflection is very bright, and unlike a lid it has darker samples beyond it.
DEVICE void mark_glints(LOCAL Polar* polar, int ray, float dark, bool negated) {
  const float contrast = fmax(polar->median_ring - dark, 0.0f);
  const float ceiling = polar->median_ring + GLINT_CONTRASTS * contrast;
  const float bottom = dark - SUNKEN_GLINT_CONTRASTS * contrast;
  int bright = 0;
  for (int i = 0; i < RAY_SAMPLES; ++i) bright += polar->samples[ray][i] > ceiling ? 1 : 0;
  float beyond = ceiling;
  uint glints = 0;
  for (int i = RAY_SAMPLES - 1; i >= 0 && (bright > 0 || negated); --i) {
    const float level = polar->samples[ray][i];
    beyond = fmin(beyond, level);
    if (level > ceiling && beyond < fmin(ceiling, 0.5f * (level + dark))) glints |= 1u << i;
    if (negated && level < bottom) glints |= 1u << i;
  }
  polar->glints[ray] = glints;
}

// Replaces each reflection and its halo by a ramp between the levels on either side.
DEVICE void bridge_glints(LOCAL Polar* polar, int ray, float dark) {
  uint mask =
      polar->glints[neighbour(ray, -1)] | polar->glints[ray] | polar->glints[neighbour(ray, 1)];
  for (int i = 0; i < GLINT_SPREAD_SAMPLES; ++i) mask |= (mask << 1) | (mask >> 1);
  mask &= ~(1u << (RAY_SAMPLES - 1));
  polar->bridged[ray] = mask;

  LOCAL float* samples = polar->samples[ray];
  for (int first = 0; first < RAY_SAMPLES && (mask >> first) != 0; ++first) {
    if (((mask >> first) & 1) == 0) continue;
    int end = first;
    while (((mask >> end) & 1) != 0) ++end;
    const float before = first > 1 ? fmin(samples[first - 2], samples[first - 1]) : dark;
    const float after = samples[end];
    const float slope = fmax(after - before, 0.0f) / (float)(end - first + 1);
    for (int i = first; i < end; ++i)
      samples[i] = fmin(before, after) + slope * (float)(i - first + 1);
    first = end;
  }
}

DEVICE void smooth_across_rays(LOCAL Polar* polar, int ray) {
  for (int i = 0; i < RAY_SAMPLES; ++i) {
    const float close_by =
        polar->samples[neighbour(ray, -1)][i] + polar->samples[neighbour(ray, 1)][i];
    const float further =
        polar->samples[neighbour(ray, -2)][i] + polar->samples[neighbour(ray, 2)][i];
    polar->smooth[ray][i] =
        (1.5f * polar->samples[ray][i] + close_by + 0.5f * further) * (1.0f / 4.5f);
  }
}

// The height of a sharp step at sample i.
DEVICE float rise_at(LOCAL const float* s, int i) {
  return ((s[i + 1] - s[i - 1]) + (s[i + 2] - s[i - 2]) +
          OUTER_SLOPE_WEIGHT * (s[i + 3] - s[i - 3])) *
         (1.0f / (2.0f + OUTER_SLOPE_WEIGHT));
}

DEVICE signed char tilt_at(LOCAL const Polar* polar, Probe probe, int ray, int i, float rise) {
  LOCAL const float* before = polar->smooth[neighbour(ray, -1)] + i;
  LOCAL const float* after = polar->smooth[neighbour(ray, 1)] + i;
  const float change =
      (after[-1] + 2.0f * after[0] + after[1]) - (before[-1] + 2.0f * before[0] + before[1]);
  const float across = change / (8.0f * RAY_ANGLE * (probe.first + probe.step * (float)i));
  const float along =
      rise * ((2.0f + OUTER_SLOPE_WEIGHT) / (6.0f + 6.0f * OUTER_SLOPE_WEIGHT)) / probe.step;
  return (signed char)((int)(clamp(across / along * TILT_STEPS, -127.0f, 127.0f) + 128.5f) - 128);
}

DEVICE ushort upper_half(float value) { return (ushort)((as_uint(value) + 0x8000u) >> 16); }

// For each sample: 0 unless an edge is there, else its weight's bits with the sample's number in
// the lowest five. The largest of these is the best edge.
DEVICE void rate_edges(LOCAL const float* smooth, const float* rises, uint allowed,
                       float allowed_inside, int* RESTRICT ratings) {
  for (int i = FIRST_EDGE; i < END_EDGE; ++i) {
    const float rise = rises[i];
    const float excess = fmax(fmin(smooth[i - 2], smooth[i - 3]) - allowed_inside, 0.0f);
    const float weight = rise * (rise / (fmax(rise, LEAST_RISE) + BRIGHT_INSIDE_COST * excess));
    const int is_edge = (int)(rise > LEAST_RISE) & (int)(rise >= rises[i - 1]) &
                        (int)(rise > rises[i + 1]) & (int)(allowed >> i);
    ratings[i] = (((int)as_uint(weight) & -RAY_SAMPLES) | i) & -is_edge;
  }
}

DEVICE Ray find_edges(LOCAL const Polar* polar, Probe probe, int ray, float dark) {
  const uint barred = polar->bridged[ray] | (polar->outside[ray] >> 1);
  const uint allowed = ((1u << probe.edges_end) - (1u << probe.edges_from)) & ~barred;
  float rises[RAY_SAMPLES];
  int ratings[RAY_SAMPLES];
  for (int i = FIRST_EDGE - 1; i <= END_EDGE; ++i) rises[i] = rise_at(polar->smooth[ray], i);
  rate_edges(polar->smooth[ray], rises, allowed,
             dark + BRIGHT_INSIDE_ALLOWANCE * (polar->median_ring - dark), ratings);

  Ray found;
  int below = 0x7fffffff;
  UNROLL for (int edge = 0; edge < RAY_EDGES; ++edge) {
    int best = 0;
    for (int i = FIRST_EDGE; i < END_EDGE; ++i)
      best = max(best, ratings[i] & -(int)(ratings[i] < below));
    below = best;
    found.weight[edge] = upper_half(as_float((uint)best));
    found.position[edge] = 0;
    found.tilt[edge] = 0;
    if (best == 0) continue;
    const int at = best % RAY_SAMPLES;
    const float before = rises[at] - rises[at - 1];
    const float after = rises[at] - rises[at + 1];
    const float offset = 0.5f * (before - after) / (before + after);
    found.position[edge] = (ushort)(((float)at + offset) * POSITION_STEPS + 0.5f);
    found.tilt[edge] = tilt_at(polar, probe, ray, at, rises[at]);
  }
  found.core = upper_half(mean_of(polar->samples[ray], 0, probe.core_end) - dark);
  found.rim = upper_half(mean_of(polar->samples[ray], probe.core_end, probe.rim_end) - dark);
  found.ring = upper_half(polar->rings[ray] - dark);
  found.hidden = (ushort)((barred >> probe.outline) & 1);
  return found;
}

#ifndef FOVEA_HOST

// The CPU has its own, with gathers and the same arithmetic.
DEVICE void sample_ray(LOCAL Polar* polar, Probe probe, int ray, GLOBAL const float* directions,
                       GLOBAL const uchar* pixels, RaySource source, int bytes) {
  const RayPath path = path_of(probe, ray, directions, source);
  uint outside = 0;
  for (int i = 0; i < RAY_SAMPLES; ++i) {
    const float t = probe.first + probe.step * (float)i;
    const float x = path.x + t * path.along_x;
    const float y = path.y + t * path.along_y;
    polar->samples[ray][i] = source.sign * read_between(pixels, source.plane, bytes, x, y);
    outside |= is_inside(source.plane, x, y) ? 0u : 1u << i;
  }
  polar->outside[ray] = outside;
}

// A group for each probe. `level` is level 0, whose samples already have their sign.
KERNEL(RAYS, 1)
void cast_rays(GLOBAL const uchar* RESTRICT frame, RaySource frame_source,
               GLOBAL const uchar* RESTRICT level, RaySource level_source,
               GLOBAL const float* RESTRICT directions, GLOBAL const Probe* RESTRICT probes,
               GLOBAL ProbeResult* RESTRICT results) {
  SHARED Polar polar;
  const Probe probe = probes[group_x()];
  const int ray = local_x();
  const bool negated = frame_source.sign < 0.0f;
  if (probe.active == 0) return;

  if (probe.on_level != 0) {
    sample_ray(&polar, probe, ray, directions, level, level_source, 4);
  } else {
    sample_ray(&polar, probe, ray, directions, frame, frame_source, SAMPLE_BYTES);
  }
  average_bands(&polar, probe, ray);
  group_barrier();
  find_medians(&polar, ray, negated);
  if (ray < INNER_CIRCLES) polar.circle_levels[ray] = circle_level(&polar, ray);
  group_barrier();
  const float dark = dark_level(&polar, probe, negated);
  mark_glints(&polar, ray, dark, negated);
  group_barrier();
  bridge_glints(&polar, ray, dark);
  group_barrier();
  smooth_across_rays(&polar, ray);
  group_barrier();
  results[group_x()].rays[ray] = find_edges(&polar, probe, ray, dark);
  if (ray == 0) results[group_x()].dark = dark;
}

#endif
