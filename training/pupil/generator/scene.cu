// All that is chosen for one picture. Levels run from 0 to about 1. Eye coordinates have the
// corners of the eye at (-1, 0) and (1, 0), and y points towards the lower lid.

constexpr int kCanvas = 320;  // A picture is a square in its top left corner.
constexpr int kSectors = 16;
constexpr int kMaxGlints = 12;
constexpr int kMaxPatches = 6;
constexpr int kMaxHairs = 8;
constexpr int kBlurSide = 7;
constexpr float kNowhere = 1e6F;

// A diagram is discs on a plain ground, like an artificial eye.
enum Kind { kHuman, kRodent, kDiagram, kNoEye };

// A reflection, a mole, a shadow or a bar.
struct Patch {
  Point centre, axis, radii;
  float softness;  // As a share of the smaller radius.
  float squareness, level, halo;
};

// A long, slightly bent line.
struct Hair {
  Point middle, axis;
  float half_length, bend, width, level, opacity;
};

struct Lashes {
  float spacing, width, length;  // A negative length hangs over the eye.
  float fan, lean, curl, scatter, level, opacity;
  float blur, veil;  // The veil is the share that is hidden between them, near their roots.
};

// At most one on each square of a grid.
struct Dots {
  float spacing, density, size, stretch, level;
};

// Each lid is an arc through both corners, with curvature * (x^2 + y^2 - 1) = y.
struct Lids {
  float upper, lower;
  float rounding, reach;  // Of the corners.
  float skew, tilt, ripple;
  float softness;
  float line_width, line_darkness;      // Along the margin.
  float lower_line;                     // The share of that darkness on the lower lid.
  float margin_width, margin_level;     // Bare skin around it.
  float liner_width, liner_darkness;    // The roots of the upper lashes, or make-up.
  float shadow_width, shadow_darkness;  // On the eye, from the upper lid.
  float rim_width, rim_darkness;        // On the eye, from all round.
  float crease_height, crease_darkness;
  float tear_level, tear_x, tear_length;
  Lashes above, below;
  Lashes curtain;  // Dense and out of focus, over the eye.
};

struct Eyeball {
  Point centre, axis;  // Of the pupil, in the picture's pixels; `axis` is the major one.
  float radius, elongation;
  float pupil_level, iris_level, sclera_level;
  float softness, raggedness, lobes;  // Of the pupil's edge, in its radii.
  Point slope;                        // Of the level across the pupil.
  Point iris_offset;                  // In the pupil's radii, as is the iris's size.
  float iris_radius, iris_softness;
  float fibres, mottling, collar_width, collar_level, limbus_darkness;
  float sheen, sheen_scale, sheen_softness;  // The room, mirrored in the cornea.
  float streaks;                             // Hairs, mirrored in it.
  Point ring_centre;                         // A lens, mirrored in it; in eye coordinates.
  float ring_radius, ring_width, ring_level;
  int glint_count;
  Patch glints[kMaxGlints];
};

struct Surround {
  float level, blotches, blotch_scale, grain, grain_scale;
  float clutter, clutter_scale;  // Irregular shapes with sharp edges, away from the eye.
  float fur, fur_scale, fur_length, fur_parting;
  Point fur_axis;
  float socket_width, socket_darkness;
  float brow_height, brow_width, brow_darkness;
  Dots dots;
  int patch_count;
  Patch patches[kMaxPatches];
};

// What lies before the face, in units of the picture's side.
struct Foreground {
  int hair_count, patch_count;
  Hair hairs[kMaxHairs];
  Patch patches[kMaxPatches];
  Point light_centre, light_slope;
  float vignette, unevenness;
  Point aperture_centre;
  float aperture_radius, border;
};

struct Camera {
  float gain, gamma, black, shoulder, highest;
  float blur[kBlurSide * kBlurSide];
  float noise, photon_noise, smooth_noise, row_noise;  // In levels of 255.
  float quantiser;                                     // Of the DCT; 0 for none.
  bool inverts;
};

struct Scene {
  unsigned seed;
  Kind kind;
  int side;
  Point origin, axis;  // Of the eye coordinates, in pixels.
  float unit;          // Pixels to half the eye's width.
  float mirror_x;      // Right of it, the picture is a second eye.
  Lids lids;
  Eyeball ball;
  Surround surround;
  Foreground foreground;
  Camera camera;
};

// In the picture's pixels, whose centres are at integers. generator.py names the same columns.
struct Truth {
  float side, kind, mirror_x;
  float x, y, radius, cosine, sine;  // As REFINED_COSINE and REFINED_SINE.
  float is_bright;
  float visible_area;
  float outer_x, outer_y, outer_radius;  // The iris or the eye opening.
  float sectors[kSectors];
};

FUNCTION Point to_eye(const Scene& scene, Point pixel) {
  return 1 / scene.unit * along(scene.axis, pixel - scene.origin);
}

FUNCTION float distance_above_arc(float curvature, Point p) {
  const float value = curvature * (p.x * p.x + p.y * p.y - 1) - p.y;
  const float slope = length({2 * curvature * p.x, 2 * curvature * p.y - 1});
  return 2 * value / (slope + sqrtf(1 + 4 * square(curvature)));
}

// Signed distances, which are negative on the open side.
struct Opening {
  float upper, lower, both;
};

FUNCTION Opening opening_at(const Scene& scene, Point p) {
  const Lids& lids = scene.lids;
  const float middle = fmaxf(1 - square(p.x), 0);
  const Point bent{p.x + lids.skew * middle, p.y + lids.tilt * p.x * middle};
  const float ripple = lids.ripple * noise(5 * p.x, 5 * p.y, scene.seed + 10);
  const float upper = distance_above_arc(lids.upper, bent) + ripple;
  const float lower = -distance_above_arc(lids.lower, bent) - ripple;
  const float nearness = fmaxf(1 - fabsf(upper - lower) / lids.rounding, 0);
  const float rounded = fmaxf(upper, lower) + 0.25F * lids.rounding * square(nearness);
  return {upper, lower, fmaxf(rounded, length(bent) - lids.reach)};
}

// From the unit circle to the pupil's outline.
FUNCTION Point from_pupil(const Eyeball& ball, Point p) {
  const Point own = along(ball.axis, p);
  return ball.centre +
         ball.radius * turned(ball.axis, {own.x * ball.elongation, own.y / ball.elongation});
}
