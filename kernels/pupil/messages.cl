// What the host asks of the frame, and what comes back. The host compiles this file too.

// Grey samples of 1, 2 or 4 bytes.
typedef struct {
  int offset;  // In bytes, as is the stride.
  int stride;
  int width;
  int height;
} Plane;

// Larger floats, and NaN, count as 0. Sums of many samples then stay finite.
#define LARGEST_SAMPLE 1e15f

#define TEAM_THREADS 256  // In a GPU's group.

// ---- Looks: rays across an outline, the ellipse that their edges fit, and the evidence for it.

#define RAYS 48
#define SECTOR_RAYS 3

// The major axis is given by the cosine and sine of twice its angle, which take no trigonometry to
// find or to use. Each back end has its own.
typedef struct {
  float x;
  float y;
  float a;  // Semi-axes, a >= b.
  float b;
  float cosine;
  float sine;
} Outline;

#define REACH_WIDE 0   // From near the centre to twice the radius: a starburst.
#define REACH_CLOSE 1  // Edges within a quarter of the radius, with the levels inside and outside.
#define REACH_FINE 2   // Densely, just around the outline.

// How to look.
typedef struct {
  int reach;
  int bright;  // Whether the pupil is brighter than its surround.
  int hidden;  // Bit k: the sector around ray 3k lies under a lid or outside the frame.
} Step;

// Each look after the first is a fine one, around the outline of the one before.
#define MAX_LOOKS 2
typedef struct {
  Outline around;
  Step step;
  int look_count;  // At least 1.
} LookRequest;

// What speaks for an ellipse being a pupil. No ratio here changes with gain or offset.
typedef struct {
  float support;    // The share of the outline in sight that has a fitting edge above the noise.
  float evenness;   // The share of the inside that is as dark as the pupil.
  float sharpness;  // The step at the edge, over the contrast.
  float level;      // Just inside the outline, in the samples' units. Negated if bright.
  float contrast;
  float noise;  // The standard deviation of the level between pixels, inside the outline.
} Evidence;

typedef struct {
  int found;  // If not, `outline` is the one that was looked around.
  Outline outline;
  Evidence evidence;  // Zeros for REACH_WIDE. Without a fit, it has only levels and noise.
} Sighting;

// ---- Glints: small bright spots near the pupil.

#define GLINT_GRID 12
#define MAX_GLINTS 8
// Of the 16 rays around a glint, the most that may have a rough background: for a very smooth one,
// and for one that may hold the pupil's rim or the iris's texture.
#define SMOOTH_ROUGH_RAYS 2
#define PLAIN_ROUGH_RAYS 6

typedef struct {
  int left;  // GLINT_GRID cells each way start here.
  int top;
  int cell;
  float surround;    // The level around the pupil.
  float least_peak;  // A glint is brighter than this, and smaller than `largest_radius`.
  float largest_radius;
  int max_rough_rays;
} GlintQuery;

typedef struct {
  float peak;  // Above GlintQuery::surround; 0 when there is none.
  float x;
  float y;
  float radius;
} Glint;
