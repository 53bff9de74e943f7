// Where the rays of one look go.

// The rays of a fine probe have samples this far apart, in pixels, where its step allows.
#define FINE_SPACING 0.5f
#define FINEST_STEP 0.016f
#define COARSEST_FINE_STEP 0.048f
#define CLOSE_STEP 0.036f
#define WIDE_STEP 0.065f
#define RAY_ANGLE (6.2831853f / RAYS)

// Sample i of the ray with unit direction d lies at (x, y) + t M d, where t = first + i * step and
// M is the symmetric matrix that takes the unit circle to the expected outline.
typedef struct {
  int edges_from;  // Sample numbers; an `_end` is one past the last.
  int edges_end;
  int outline;
  int core_end;
  int rim_end;
  int ring_from;
  int ring_end;
  float first;
  float step;
  int reach;
  int hidden;     // As in Step.
  int rays_in_sight;
  float sign;  // Samples are multiplied by it, so that a pupil is always dark.
  float x;
  float y;
  float radius;
  float m_xx;
  float m_xy;
  float m_yy;
} Probe;

DEVICE Probe rays_for(int reach, float radius) {
  const float fine_step = clamp(FINE_SPACING * reciprocal(radius), FINEST_STEP, COARSEST_FINE_STEP);
  const Probe wide = {4, 28, 14, 6, 11, 17, 22, 0.1f, WIDE_STEP};
  const Probe close_by = {11, 26, 18, 7, 14, 23, 30, 1.0f - 18.0f * CLOSE_STEP, CLOSE_STEP};
  const Probe fine = {9, 24, 16, 4, 10, 23, 32, 1.0f - 16.0f * fine_step, fine_step};
  if (reach == REACH_WIDE) return wide;
  if (reach == REACH_CLOSE) return close_by;
  return fine;
}

// Of the lowest 16.
DEVICE int count_bits(int bits) {
  const int pairs = (bits & 0x5555) + ((bits >> 1) & 0x5555);
  const int fours = (pairs & 0x3333) + ((pairs >> 2) & 0x3333);
  return ((((fours + (fours >> 4)) & 0x0f0f) * 0x0101) >> 8) & 0xff;
}

DEVICE Probe make_probe(Outline around, Step step) {
  const float a = around.a;
  const float b = around.b;
  const float radius = root(a * b);
  Probe probe = rays_for(step.reach, radius);
  probe.reach = step.reach;
  probe.hidden = step.hidden;
  probe.rays_in_sight = SECTOR_RAYS * count_bits(~step.hidden);
  probe.sign = step.bright != 0 ? -1.0f : 1.0f;
  probe.x = around.x;
  probe.y = around.y;
  probe.radius = radius;
  probe.m_xx = 0.5f * ((a + b) + (a - b) * around.cosine);
  probe.m_xy = 0.5f * (a - b) * around.sine;
  probe.m_yy = 0.5f * ((a + b) - (a - b) * around.cosine);
  return probe;
}

DEVICE int neighbour(int ray, int offset) {
  return ray + offset + (ray + offset < 0 ? RAYS : ray + offset >= RAYS ? -RAYS : 0);
}

DEVICE int sector_of(int ray) { return neighbour(ray, SECTOR_RAYS / 2) / SECTOR_RAYS; }

DEVICE bool is_in_sight(Probe probe, int ray) {
  return ((probe.hidden >> sector_of(ray)) & 1) == 0;
}

// Sample i lies at (x, y) + t (along_x, along_y).
typedef struct {
  float x;
  float y;
  float along_x;
  float along_y;
} RayPath;

DEVICE RayPath path_of(Probe probe, int ray, GLOBAL const float* directions) {
  const float cosine = direction_x(directions, ray);
  const float sine = direction_y(directions, ray);
  const RayPath path = {probe.x, probe.y, probe.m_xx * cosine + probe.m_xy * sine,
                        probe.m_xy * cosine + probe.m_yy * sine};
  return path;
}

// In a noisy frame each sample is the mean of an even number of taps, which are spread over the
// space between it and its neighbours. The rays of a small outline leave no such space.
#define RADIUS_PER_TAP_PAIR 12.0f
#define MAX_TAP_PAIRS 4.0f

DEVICE int taps_in_noise(Probe probe) {
  return max(2 * (int)fmin(probe.radius * (1.0f / RADIUS_PER_TAP_PAIR), MAX_TAP_PAIRS), 1);
}

// A short arc must fix the whole ellipse, so it needs every pixel even without much noise.
DEVICE int first_taps(Probe probe) {
  return probe.reach == REACH_FINE && probe.rays_in_sight < 3 * RAYS / 4 ? taps_in_noise(probe) : 1;
}

// The probe whose samples are one of `taps` taps.
DEVICE Probe probe_of_tap(Probe probe, int tap, int taps) {
  if (taps > 1) probe.first += (tap % 2 == 0 ? -0.25f : 0.25f) * probe.step;
  return probe;
}

DEVICE RayPath path_of_tap(Probe probe, int ray, GLOBAL const float* directions, int tap,
                           int taps) {
  const float turn = (float)(2 * tap + 1 - taps) * (0.5f * RAY_ANGLE) * reciprocal((float)taps);
  const float cosine = 1.0f - 0.5f * turn * turn;
  const RayPath across = path_of(probe, ray + RAYS / 4, directions);
  RayPath path = path_of(probe, ray, directions);
  path.along_x = cosine * path.along_x + turn * across.along_x;
  path.along_y = cosine * path.along_y + turn * across.along_y;
  return path;
}
