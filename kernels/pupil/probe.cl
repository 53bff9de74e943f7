// Where the rays of one look go.

// The rays of a fine probe have samples this far apart, in pixels, where its step allows.
#define FINE_SPACING 0.5f
#define FINEST_STEP 0.016f
#define CLOSE_STEP 0.048f
#define WIDE_STEP 0.065f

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
  float x;
  float y;
  float radius;
  float m_xx;
  float m_xy;
  float m_yy;
} Probe;

DEVICE Probe rays_for(int reach, float radius) {
  const float fine_step = clamp(FINE_SPACING * reciprocal(radius), FINEST_STEP, CLOSE_STEP);
  const Probe wide = {4, 28, 14, 6, 11, 17, 22, 0.1f, WIDE_STEP};
  const Probe close_by = {13, 27, 19, 8, 15, 23, 30, 1.0f - 19.0f * CLOSE_STEP, CLOSE_STEP};
  const Probe fine = {9, 24, 16, 4, 10, 23, 32, 1.0f - 16.0f * fine_step, fine_step};
  if (reach == REACH_WIDE) return wide;
  if (reach == REACH_CLOSE) return close_by;
  return fine;
}

DEVICE Probe make_probe(Outline around, Step step) {
  const float a = around.a * step.scale;
  const float b = around.b * step.scale;
  const float radius = root(a * b);
  Probe probe = rays_for(step.reach, radius);
  probe.reach = step.reach;
  probe.x = around.x;
  probe.y = around.y;
  probe.radius = radius;
  probe.m_xx = 0.5f * ((a + b) + (a - b) * around.cosine);
  probe.m_xy = 0.5f * (a - b) * around.sine;
  probe.m_yy = 0.5f * ((a + b) - (a - b) * around.cosine);
  return probe;
}

// In the source's own pixels, sample i lies at (x, y) + t (along_x, along_y).
typedef struct {
  float x;
  float y;
  float along_x;
  float along_y;
} RayPath;

DEVICE RayPath path_of(Probe probe, int ray, GLOBAL const float* directions, RaySource source) {
  const float scale = reciprocal(source.pixel);
  const float cosine = direction_x(directions, ray);
  const float sine = direction_y(directions, ray);
  const RayPath path = {(probe.x - source.left) * scale, (probe.y - source.top) * scale,
                        (probe.m_xx * cosine + probe.m_xy * sine) * scale,
                        (probe.m_xy * cosine + probe.m_yy * sine) * scale};
  return path;
}
