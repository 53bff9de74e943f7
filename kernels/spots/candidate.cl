// What the steps from a peak to a spot have in common. The CPU compiles this file too.

// A group of threads works on one peak, and shares its loops out.
#ifdef FOVEA_HOST
#define FOR_SHARE(i, count) for (int i = 0; (i) < (count); ++(i))
#define FOR_EVERY(i, count) FOR_SHARE(i, count)
#define SHARES_DONE()
#else
// For a count that is not above PEAK_THREADS, and for any count.
#define FOR_SHARE(i, count) for (int i = local_x(); i < (count); i = (count))
#define FOR_EVERY(i, count) for (int i = local_x(); i < (count); i += PEAK_THREADS)
#define SHARES_DONE() group_barrier()
#endif

// The side of the square of samples in which a peak is measured.
#define WINDOW 24
// The sign, the exponent and the first 12 of a float's 24 binary digits.
#define SHORT_FLOAT_MASK 0xfffff000u
#define CELL_PIXELS 32
// A measured radius may lie outside the range by this factor, so that spots at its ends are steady.
#define RADIUS_LEEWAY 1.25f
// A candidate reads too small by up to this factor if others touch it.
#define CROWDED_SHRINKAGE 1.3f
// The flatness with which the fit of a disc in a raft starts.
#define RAFT_FLATNESS 6.0f

// A first estimate, in the frame's pixels and levels. A peak that was rejected has a height of 0.
typedef struct {
  float x;
  float y;
  float radius;
  float height;
  float flatness;  // See window.cl.
  float background;
  float noise;         // The deviation of the pixels around it.
  float smooth_noise;  // See smooth_noise().
  float strength;      // Its peak's response over the threshold.
  float roundness;
  int at;  // As in its Peak, and so unique.
  int level;
  int is_denoised;  // A codec has taken the noise around it, and left clutter.
  int at_border;
  int next;  // In its cell: an index plus 1, or 0.
} Candidate;

// A fitted spot, likewise.
typedef struct {
  float x;
  float y;
  float radius;
  float height;
  float mass;
  float eccentricity;
  float error;
  float strength;
} Blob;

DEVICE float square(float value) { return value * value; }

// exp(-u) for u >= 0, as a 32nd power. Libraries' versions differ between back ends.
DEVICE float decay(float u) {
  const float v = u * (1.0f / 32.0f);
  float power = 1.0f / (1.0f + v * (1.0f + v * (0.5f + v * (1.0f / 6.0f + v * (1.0f / 24.0f)))));
  UNROLL for (int i = 0; i < 5; ++i) power *= power;
  return power;
}

DEVICE bool in_range(float radius, Search search) {
  return radius * RADIUS_LEEWAY >= search.radius_min && radius <= RADIUS_LEEWAY * search.radius_max;
}

DEVICE bool may_be_in_range(float radius, Search search) {
  return in_range(radius, search) || in_range(CROWDED_SHRINKAGE * radius, search);
}

// The sample that is nearest to a place in the frame. A pitch is a power of two.
DEVICE float sample_near(GLOBAL const float* planes, Plane plane, float x, float y) {
  const float per_pixel = 1.0f / (float)plane.pitch;
  const int column = clamp((int)(x * per_pixel + 0.5f), 0, plane.width - 1);
  const int row = clamp((int)(y * per_pixel + 0.5f), 0, plane.height - 1);
  return planes[index_in(plane, column, row)];
}

DEVICE int cells_along(int pixels) { return (pixels + CELL_PIXELS - 1) / CELL_PIXELS; }

DEVICE int cell_at(float position, int pixels) {
  return clamp((int)position, 0, pixels - 1) / CELL_PIXELS;
}

DEVICE int cell_of(Candidate candidate, Plane frame) {
  return cell_at(candidate.y, frame.height) * cells_along(frame.width) +
         cell_at(candidate.x, frame.width);
}
