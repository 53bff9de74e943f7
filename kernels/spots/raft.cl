// Finds a disc inside a close-packed raft. There the Laplacian sees only small bumps beside the
// gaps, so a disc is taken to be a level circle with gaps all round it. The CPU compiles this file
// too.

#define RAFT_RAYS 32
#define RAFT_STEP 0.5f
#define RAFT_ITERATIONS 5
#define RAFT_SETTLED 0.15f
// The middle of the window, in which a peak is compared with its surroundings.
#define RAFT_QUARTER 10
#define RAFT_SIDE_COLUMNS 4
#define RAFT_MARGIN (WINDOW / 2 - RAFT_QUARTER)
// A peak may lie in a raft if its surroundings fall this much further than it is high, and rise by
// little of that.
#define RAFT_MIN_EXCESS 1.35f
#define RAFT_MAX_RISE 0.5f
// A ray ends where it has fallen by this many deviations of the noise, or by the peak's response.
#define RAFT_END_DEVIATIONS 2.5f
// Gaps are this share of the threshold deep, and this many times the fall that ends a ray.
#define RAFT_GAP_SHARE 0.8f
#define RAFT_GAP_FALLS 1.8f
// A gap lies in each arc of this many rays, which is a little more than a sixth of the circle.
#define RAFT_ARC 7
// From where a ray ends to the middle of a gap, in samples and in radii.
#define RAFT_GAP_SAMPLES 0.9f
#define RAFT_GAP_RADII 0.1f
// The ends of rays lie on one circle within so many samples and radii.
#define RAFT_SPREAD_SAMPLES 0.7f
#define RAFT_SPREAD_RADII 0.15f
// So many rays meet a neighbour, whose level is within this share of the gaps' depth.
#define RAFT_NEIGHBOUR_RAYS 8
#define RAFT_NEIGHBOUR_FALL 0.5f
#define RAFT_MIN_RADIUS 1.5f
#define RAFT_NO_END 100.0f
// From where rays end to the disc's edge, in samples.
#define RAFT_EDGE_SAMPLES 0.4f

// What the threads share. It is indexed by ray, or by the window's column.
typedef struct {
  float highest[4 * RAFT_QUARTER];
  float lowest[4 * RAFT_QUARTER];
  float ends[RAFT_RAYS];
} RaftMemory;

// In a window's own coordinates. It has a depth of 0 if there is none.
typedef struct {
  float x;
  float y;
  float radius;
  float top;
  float depth;  // Of the gaps.
} Disc;

DEVICE float ray_cosine(int ray) {
  const float quarter[RAFT_RAYS / 4 + 1] = {1.0f,   0.981f, 0.924f, 0.831f, 0.707f,
                                            0.556f, 0.383f, 0.195f, 0.0f};
  const int folded = min(ray % RAFT_RAYS, RAFT_RAYS - ray % RAFT_RAYS);
  return folded <= RAFT_RAYS / 4 ? quarter[folded] : -quarter[RAFT_RAYS / 2 - folded];
}

DEVICE float ray_sine(int ray) { return ray_cosine(ray + 3 * RAFT_RAYS / 4); }

// Bilinear. Beyond the window, its edge is repeated.
DEVICE float window_at(LOCAL const float* window, float x, float y) {
  x = clamp(x, 0.0f, (float)(WINDOW - 1));
  y = clamp(y, 0.0f, (float)(WINDOW - 1));
  const int left = min((int)x, WINDOW - 2);
  const int top = min((int)y, WINDOW - 2);
  LOCAL const float* from = window + top * WINDOW + left;
  const float above = from[0] + (x - (float)left) * (from[1] - from[0]);
  const float below = from[WINDOW] + (x - (float)left) * (from[WINDOW + 1] - from[WINDOW]);
  return above + (y - (float)top) * (below - above);
}

DEVICE float top_of(LOCAL const float* window, Disc disc) {
  float sum = 0.0f;
  UNROLL for (int i = 0; i < 4; ++i) {
    sum += window_at(window, disc.x + (float)(i % 2) - 0.5f, disc.y + (float)(i / 2) - 0.5f);
  }
  return 0.25f * sum;
}

// A quick test, which spares most peaks the rays: each quarter of the window's middle must hold a
// gap, and one of its sides a neighbour. `height` is the peak's candidate's.
DEVICE bool may_lie_in_raft(LOCAL RaftMemory* memory, LOCAL const float* window, Disc disc,
                            float height, float least_depth) {
  UNROLL for (int part = 0; part < 2; ++part) {
    LOCAL const float* corner = window + (RAFT_MARGIN + part * RAFT_QUARTER) * WINDOW + RAFT_MARGIN;
    FOR_SHARE(x, 2 * RAFT_QUARTER) {
      float highest = corner[x];
      float lowest = corner[x];
      UNROLL for (int y = 1; y < RAFT_QUARTER; ++y) {
        const float sample = corner[y * WINDOW + x];
        highest = sample > highest ? sample : highest;
        lowest = sample < lowest ? sample : lowest;
      }
      memory->highest[part * 2 * RAFT_QUARTER + x] = highest;
      memory->lowest[part * 2 * RAFT_QUARTER + x] = lowest;
    }
  }
  SHARES_DONE();
  float rise = 0.0f;
  float deepest = 0.0f;
  float shallowest = LARGEST_SAMPLE;
  UNROLL for (int quarter = 0; quarter < 4; ++quarter) {
    float depth = 0.0f;
    UNROLL for (int x = 0; x < RAFT_QUARTER; ++x) {
      rise = fmax(rise, memory->highest[quarter * RAFT_QUARTER + x] - disc.top);
      depth = fmax(depth, disc.top - memory->lowest[quarter * RAFT_QUARTER + x]);
    }
    deepest = fmax(deepest, depth);
    shallowest = fmin(shallowest, depth);
  }
  float side_fall = LARGEST_SAMPLE;
  UNROLL for (int i = 0; i < 4 * RAFT_QUARTER; ++i) {
    const int x = i % (2 * RAFT_QUARTER);
    if (min(x, 2 * RAFT_QUARTER - 1 - x) >= RAFT_SIDE_COLUMNS) continue;
    side_fall = fmin(side_fall, disc.top - memory->highest[i]);
  }
  SHARES_DONE();
  return side_fall < RAFT_NEIGHBOUR_FALL * deepest && shallowest > least_depth &&
         deepest > RAFT_MIN_EXCESS * fmax(height, least_depth) && rise < RAFT_MAX_RISE * deepest;
}

// How far a ray goes before it has fallen by `fall`.
DEVICE float ray_end(LOCAL const float* window, Disc disc, int ray, float fall) {
  const float cosine = ray_cosine(ray);
  const float sine = ray_sine(ray);
  float spare = fall;
  NO_UNROLL for (float along = RAFT_STEP; along < 0.5f * WINDOW; along += RAFT_STEP) {
    const float level = window_at(window, disc.x + along * cosine, disc.y + along * sine);
    const float next = level - disc.top + fall;
    if (next < 0.0f) return along + RAFT_STEP * next / (spare - next);
    spare = next;
  }
  return RAFT_NO_END;
}

// The least of `values` in the arc that starts at a ray.
DEVICE float least_in_arc(LOCAL const float* values, int first) {
  float found = values[first];
  UNROLL for (int i = 1; i < RAFT_ARC; ++i) found = fmin(found, values[(first + i) % RAFT_RAYS]);
  return found;
}

// Moves a disc towards the middle of the nearest ends, which leave out the rays that pass into a
// neighbour. Its radius becomes their mean distance, and `spread` their range.
DEVICE Disc centre_among_gaps(LOCAL RaftMemory* memory, LOCAL const float* window, Disc disc,
                              float fall, float* spread) {
  FOR_SHARE(ray, RAFT_RAYS) memory->ends[ray] = ray_end(window, disc, ray, fall);
  SHARES_DONE();
  FOR_SHARE(ray, RAFT_RAYS) {
    memory->lowest[ray] = least_in_arc(memory->ends, (ray + RAFT_RAYS - RAFT_ARC / 2) % RAFT_RAYS);
  }
  SHARES_DONE();
  float nearest = RAFT_NO_END;
  float farthest = 0.0f;
  disc.radius = 0.0f;
  NO_UNROLL for (int ray = 0; ray < RAFT_RAYS; ++ray) {
    const float end = memory->lowest[ray];
    nearest = fmin(nearest, end);
    farthest = fmax(farthest, end);
    disc.x += end * (ray_cosine(ray) * (2.0f / RAFT_RAYS));
    disc.y += end * (ray_sine(ray) * (2.0f / RAFT_RAYS));
    disc.radius += end * (1.0f / RAFT_RAYS);
  }
  SHARES_DONE();
  *spread = farthest < RAFT_NO_END ? farthest - nearest : RAFT_NO_END;
  return disc;
}

DEVICE float on_ring(LOCAL const float* window, Disc disc, float ring, int ray) {
  return window_at(window, disc.x + ring * ray_cosine(ray), disc.y + ring * ray_sine(ray));
}

// Whether neighbours reach its level. A disc that touches nothing is left to the Laplacian.
DEVICE bool has_neighbours(LOCAL const float* window, Disc disc, float depth) {
  int rays = 0;
  NO_UNROLL for (int ray = 0; ray < RAFT_RAYS; ++ray) {
    const float level = on_ring(window, disc, 2.0f * (disc.radius + RAFT_EDGE_SAMPLES), ray);
    rays += fabs(level - disc.top) < RAFT_NEIGHBOUR_FALL * depth ? 1 : 0;
  }
  return rays >= RAFT_NEIGHBOUR_RAYS;
}

// The depth that is reached in every arc of the ring on which the gaps lie.
DEVICE float gap_depth(LOCAL const float* window, Disc disc) {
  const float ring = disc.radius + RAFT_GAP_SAMPLES + RAFT_GAP_RADII * disc.radius;
  float levels[RAFT_RAYS];
  NO_UNROLL for (int ray = 0; ray < RAFT_RAYS; ++ray) {
    levels[ray] = on_ring(window, disc, ring, ray);
  }
  float shallowest = -LARGEST_SAMPLE;
  NO_UNROLL for (int ray = 0; ray < RAFT_RAYS; ++ray) {
    float lowest = levels[ray];
    for (int i = 1; i < RAFT_ARC; ++i) lowest = fmin(lowest, levels[(ray + i) % RAFT_RAYS]);
    shallowest = fmax(shallowest, lowest);
  }
  return disc.top - shallowest;
}

// The disc on which a peak at (x, y) of the window lies. `height` is its candidate's, and `noise`
// the deviation of the window's samples. No branch skips a barrier here, since PoCL's time to
// compile doubles with each that does.
DEVICE Disc disc_in_raft(LOCAL RaftMemory* memory, LOCAL const float* window, float x, float y,
                         Peak peak, float height, float noise, Search search) {
  Disc disc = {x, y, 0.0f, 0.0f, 0.0f};
  disc.top = top_of(window, disc);
  const float fall = fmax(RAFT_END_DEVIATIONS * noise, peak.response);
  const float least_depth = fmax(RAFT_GAP_SHARE * search.threshold * noise, RAFT_GAP_FALLS * fall);
  int steps_left = may_lie_in_raft(memory, window, disc, height, least_depth) ? RAFT_ITERATIONS : 0;
  float spread = RAFT_NO_END;
  NO_UNROLL while (steps_left > 0) {
    const Disc before = disc;
    disc = centre_among_gaps(memory, window, disc, fall, &spread);
    disc.top = top_of(window, disc);
    const bool is_settled = fabs(disc.x - before.x) + fabs(disc.y - before.y) < RAFT_SETTLED;
    steps_left = is_settled || spread == RAFT_NO_END ? 0 : steps_left - 1;
  }
  if (disc.radius >= RAFT_MIN_RADIUS &&
      spread <= RAFT_SPREAD_SAMPLES + RAFT_SPREAD_RADII * disc.radius) {
    const float depth = gap_depth(window, disc);
    if (depth > least_depth && has_neighbours(window, disc, depth)) disc.depth = depth;
  }
  SHARES_DONE();
  return disc;
}
