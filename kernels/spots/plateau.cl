// Tells a spot from a bump on the outline of something wide. The CPU compiles this file too.

#define RAYS 16
#define RAY_SAMPLES 6
// The samples that lie before the far side of a neighbour.
#define SHORT_RAY_SAMPLES 3
// The image stays high along a ray unless it falls by a share of the candidate's height, and by a
// share of its deepest fall nearby. So many neighbouring rays that stay high are a plateau.
#define MIN_FALL 0.08f
#define MIN_FALL_ON_RIM 0.2f
#define MIN_SHARE_OF_DEEPEST 0.2f
#define PLATEAU_RAYS 3
// The gaps between beads that touch show this many levels below their own.
#define GAP_LEVELS 3

typedef struct {
  float nearby[RAYS];
  float anywhere[RAYS];
  float around[RAYS];  // The levels just outside the spot.
} Falls;

DEVICE Plane gap_plane(GLOBAL const Level* levels, Candidate own) {
  return levels[max(own.level - GAP_LEVELS, 0)].sharp;
}

// Nothing is known of what lies outside the frame, so a ray that leaves it counts as falling.
DEVICE void follow_ray(LOCAL Falls* falls, GLOBAL const float* planes, Plane plane, Candidate from,
                       float cosine, float sine, int ray, int samples) {
  const float distances[RAY_SAMPLES] = {1.1f, 1.5f, 1.9f, 2.4f, 3.3f, 4.2f};
  const float top = sample_near(planes, plane, from.x, from.y);
  float fall = 0.0f;
  UNROLL for (int i = 0; i < RAY_SAMPLES; ++i) {
    const float x = from.x + distances[i] * from.radius * cosine;
    const float y = from.y + distances[i] * from.radius * sine;
    const float level = sample_near(planes, plane, x, y);
    fall = fmax(fall, i < samples ? top - level : 0.0f);
    if (i == 2) falls->around[ray] = level;
    if (i == 1) falls->nearby[ray] = fall;
    const float outside = fmax(fmax(-x, x - (float)(plane.width * plane.pitch - 1)),
                               fmax(-y, y - (float)(plane.height * plane.pitch - 1)));
    if (i == 2 && outside > 0.0f) fall = LARGEST_SAMPLE;
  }
  falls->anywhere[ray] = fall;
}

// On the rim or in the corner of a plateau, such as the inside of a mask, the image stays high over
// a whole fan of directions. A bead on the rim of a cluster has gaps behind it. It casts no rays
// for a candidate that is rejected already, and its answer then means nothing.
DEVICE bool adjoins_plateau(LOCAL Falls* falls, GLOBAL const float* planes,
                            GLOBAL const Level* levels, Candidate own, bool on_rim) {
  const float cosines[RAYS + RAYS / 4] = {
      1.0f,    0.924f,  0.707f, 0.383f, 0.0f,   -0.383f, -0.707f, -0.924f, -1.0f,  -0.924f,
      -0.707f, -0.383f, 0.0f,   0.383f, 0.707f, 0.924f,  1.0f,    0.924f,  0.707f, 0.383f};
  const Plane plane = gap_plane(levels, own);
  FOR_SHARE(i, own.height > 0.0f ? RAYS : 0) {
    follow_ray(falls, planes, plane, own, cosines[i], cosines[i + RAYS / 4], i,
               on_rim ? SHORT_RAY_SAMPLES : RAY_SAMPLES);
  }
  SHARES_DONE();
  float least_fall = (on_rim ? MIN_FALL_ON_RIM : MIN_FALL) * own.height;
  UNROLL for (int i = 0; i < RAYS; ++i) {
    least_fall = fmax(least_fall, MIN_SHARE_OF_DEEPEST * falls->nearby[i]);
  }
  uint high = 0;
  UNROLL for (int i = 0; i < RAYS; ++i) high |= falls->anywhere[i] < least_fall ? 1u << i : 0u;
  SHARES_DONE();
  high |= high << RAYS;
  UNROLL for (int i = 1; i < PLATEAU_RAYS; ++i) high &= high >> 1;
  return high != 0;
}

// After adjoins_plateau().
DEVICE float median_around(LOCAL Falls* falls) {
  FOR_SHARE(i, RAYS) {
    int lower = 0;
    UNROLL for (int j = 0; j < RAYS; ++j) lower += falls->around[j] < falls->around[i] ? 1 : 0;
    falls->nearby[i] = lower < RAYS / 2 ? falls->around[i] : -LARGEST_SAMPLE;
  }
  SHARES_DONE();
  float median = -LARGEST_SAMPLE;
  UNROLL for (int i = 0; i < RAYS; ++i) median = fmax(median, falls->nearby[i]);
  SHARES_DONE();
  return median;
}
