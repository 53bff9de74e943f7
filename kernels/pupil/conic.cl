// Conics, and their least-squares fit. Nothing here branches, so that the CPU can work on a vector
// of conics at a time. Coordinates are relative to the probe's centre, in units of its radius.

#define FLATTEST 0.35f  // b / a
#define SHAPE_COST 0.5f
#define SMALLEST_RADIUS 0.45f
#define LARGEST_RADIUS 1.9f
#define FARTHEST_CENTRE 0.8f  // Of the ellipse's own radius.
#define SMALLEST_PIVOT 1e-7f
#define UNKNOWNS 5

// x² + y² + c[0] (x² - y²) + c[1] 2xy + c[2] x + c[3] y + c[4] = 0. Fixing the trace makes the
// fit independent of rotation and shift, and c[0] = c[1] = 0 is a circle. All zeros is no ellipse.
typedef struct {
  float c[UNKNOWNS];
} Conic;

// The normal equations: five coefficients, then the right side. Only the upper triangle is used.
typedef struct {
  float rows[UNKNOWNS][UNKNOWNS + 1];
} Equations;

DEVICE void add_equation(Equations* equations, const float* terms, float weight) {
  UNROLL for (int i = 0; i < UNKNOWNS; ++i) {
    UNROLL for (int j = 0; j <= UNKNOWNS; ++j) {
      if (j >= i) equations->rows[i][j] += (weight * terms[i]) * terms[j];
    }
  }
}

DEVICE void add_point(Equations* equations, float x, float y) {
  const float terms[] = {x * x - y * y, 2.0f * x * y, x, y, 1.0f, -(x * x + y * y)};
  add_equation(equations, terms, 1.0f);
}

// The conic's tangent at the point is (dx, dy).
DEVICE void add_direction(Equations* equations, float x, float y, float dx, float dy,
                          float weight) {
  const float terms[] = {2.0f * (x * dx - y * dy), 2.0f * (y * dx + x * dy), dx, dy, 0.0f,
                         -2.0f * (x * dx + y * dy)};
  add_equation(equations, terms, weight);
}

// The equations of many points follow from the weighted sums of these products of x, y,
// u = x² - y², v = 2xy and r = x² + y².
enum { UU, UV, UX, UY, UR, VV, VX, VY, VR, XX, XY, YY, X, Y, ONE, MOMENTS };

DEVICE Equations equations_of(LOCAL const float* m) {
  const Equations equations = {{{m[UU], m[UV], m[UX], m[UY], m[XX] - m[YY], -m[UR]},
                                {0.0f, m[VV], m[VX], m[VY], 2.0f * m[XY], -m[VR]},
                                {0.0f, 0.0f, m[XX], m[XY], m[X], -(m[UX] + m[VY])},
                                {0.0f, 0.0f, 0.0f, m[YY], m[Y], m[UY] - m[VX]},
                                {0.0f, 0.0f, 0.0f, 0.0f, m[ONE], -(m[XX] + m[YY])}}};
  return equations;
}

// `pull` draws its shape towards that of `expected`. All zeros unless `solvable`, and the equations
// are so too.
DEVICE Conic solve(Equations* equations, Conic expected, float pull, int solvable) {
  UNROLL for (int i = 0; i < 2; ++i) {
    equations->rows[i][i] += pull;
    equations->rows[i][UNKNOWNS] += pull * expected.c[i];
  }
  float inverses[UNKNOWNS];
  UNROLL for (int i = 0; i < UNKNOWNS; ++i) {
    solvable &= (int)(equations->rows[i][i] > SMALLEST_PIVOT);
    inverses[i] = reciprocal(equations->rows[i][i]);
    UNROLL for (int below = 0; below < UNKNOWNS; ++below) {
      const float factor = equations->rows[i][below] * inverses[i];
      UNROLL for (int j = 0; j <= UNKNOWNS; ++j) {
        if (below > i && j >= below) equations->rows[below][j] -= factor * equations->rows[i][j];
      }
    }
  }
  Conic conic;
  UNROLL for (int i = UNKNOWNS - 1; i >= 0; --i) {
    float rest = equations->rows[i][UNKNOWNS];
    UNROLL for (int j = UNKNOWNS - 1; j >= 0; --j) {
      if (j > i) rest -= equations->rows[i][j] * conic.c[j];
    }
    conic.c[i] = as_float(as_uint(rest * inverses[i]) & (uint)-solvable);
  }
  return conic;
}

typedef struct {
  float x;
  float y;
  float area;       // a b
  float roundness;  // b / a
  float skew;       // The length of (c[0], c[1]).
  float merit;      // Less for an unexpected shape; 0 unless the probe could see such an ellipse.
} Shape;

DEVICE Shape shape_of(Conic conic, Conic expected) {
  const float largest_skew = (1.0f - FLATTEST * FLATTEST) / (1.0f + FLATTEST * FLATTEST);
  const float* c = conic.c;
  const float skew_squared = c[0] * c[0] + c[1] * c[1];
  const float inverse = reciprocal(1.0f - skew_squared);
  const float stretch = root(inverse);
  Shape shape;
  shape.x = ((1.0f - c[0]) * c[2] - c[1] * c[3]) * (-0.5f * inverse);
  shape.y = ((1.0f + c[0]) * c[3] - c[1] * c[2]) * (-0.5f * inverse);
  shape.area = -(c[4] + 0.5f * (c[2] * shape.x + c[3] * shape.y)) * stretch;
  shape.skew = root(skew_squared);
  shape.roundness = fmin((1.0f - shape.skew) * stretch, 1.0f);
  const float off_centre = shape.x * shape.x + shape.y * shape.y;
  const int seen = (int)(skew_squared < largest_skew * largest_skew) &
                   (int)(shape.area >= SMALLEST_RADIUS * SMALLEST_RADIUS) &
                   (int)(shape.area <= LARGEST_RADIUS * LARGEST_RADIUS) &
                   (int)(off_centre <= FARTHEST_CENTRE * FARTHEST_CENTRE * shape.area);
  const float off_0 = c[0] - expected.c[0];
  const float off_1 = c[1] - expected.c[1];
  const float merit = 1.0f - SHAPE_COST * root(off_0 * off_0 + off_1 * off_1);
  shape.merit = seen != 0 ? merit : 0.0f;
  return shape;
}

// In the frame's pixels.
DEVICE Outline outline_of(Conic conic, Shape shape, Probe probe) {
  const float a = root(shape.area * reciprocal(shape.roundness)) * probe.radius;
  const Outline outline = {probe.x + shape.x * probe.radius,
                           probe.y + shape.y * probe.radius,
                           a,
                           a * shape.roundness,
                           -conic.c[0] * reciprocal(shape.skew),
                           -conic.c[1] * reciprocal(shape.skew)};
  return outline;
}

// The outline that the probe expected.
DEVICE Conic expected_conic(Probe probe) {
  const float xx = probe.m_yy * probe.m_yy + probe.m_xy * probe.m_xy;
  const float yy = probe.m_xx * probe.m_xx + probe.m_xy * probe.m_xy;
  const float xy = -probe.m_xy * (probe.m_xx + probe.m_yy);
  const float scale = 2.0f * reciprocal(xx + yy);
  const Conic conic = {
      {0.5f * (xx - yy) * scale, xy * scale, 0.0f, 0.0f, -probe.radius * probe.radius * scale}};
  return conic;
}
