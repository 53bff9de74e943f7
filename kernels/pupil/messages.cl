// What the host asks of the frame, and what comes back. The host compiles this file too.

// Grey samples of 1, 2 or 4 bytes.
typedef struct {
  int offset;  // In bytes, as is the stride.
  int stride;
  int width;
  int height;
} Plane;

// ---- Seeds: places where a dark round thing may be.

#define MAX_LEVELS 10
#define MAX_SEEDS 96
#define LEVEL_MARGIN 8
#define RINGS 2

// One size of the pyramid. Its pixel (0, 0) is float number `origin` of an atlas that holds them
// all, each with LEVEL_MARGIN pixels around it.
typedef struct {
  int origin;
  int width;
  int height;
  int tiles_x;
  int tiles_y;
  int first_peak;  // Coarse levels come first.
} Level;

typedef struct {
  int left;  // Of the region that is searched, in the frame.
  int top;
  int shrink;  // Frame pixels to a side of one of level 0.
  int stride;  // Of an atlas, in floats.
  int floats;
  int tile;  // A tile of this side gives one peak for each ring.
  int peak_count;
  int level_count;
  Level levels[MAX_LEVELS];
} Pyramid;

typedef struct {
  float score;  // 0 when there is none.
  float x;      // In frame pixels.
  float y;
  float radius;
  float level;  // How bright it is there.
} Seed;

// ---- Probes: rays across an outline.

#define RAYS 48
#define RAY_SAMPLES 32
#define RAY_EDGES 2
#define POSITION_STEPS 2048.0f
#define TILT_STEPS 64.0f

// Sample i of the ray with unit direction d lies at (x, y) + t M d, where t = first + i * step and
// M is the symmetric matrix that takes the unit circle to the expected outline.
typedef struct {
  int active;
  int on_level;  // Whether it reads level 0 instead of the frame.
  float x;
  float y;
  float m_xx;
  float m_xy;
  float m_yy;
  float first;
  float step;
  int edges_from;  // Sample numbers; an `_end` is one past the last.
  int edges_end;
  int outline;
  int core_end;
  int rim_end;
  int ring_from;
  int ring_end;
} Probe;

// Where a Plane's pixel (0, 0) lies in the frame, and the size of its pixels. Samples are
// multiplied by `sign`.
typedef struct {
  Plane plane;
  float left;
  float top;
  float pixel;
  float sign;
} RaySource;

// Levels and weights are the upper halves of floats. Levels count from ProbeResult::dark.
typedef struct {
  ushort position[RAY_EDGES];   // In 1 / POSITION_STEPS of a sample. The best edge comes first.
  ushort weight[RAY_EDGES];     // 0 when there is none.
  signed char tilt[RAY_EDGES];  // The gradient across the ray over that along it, in TILT_STEPS.
  ushort core;                  // Mean levels: in the middle, just inside and just outside.
  ushort rim;
  ushort ring;
  ushort hidden;  // Whether a reflection or the frame's edge lies on the outline.
} Ray;

typedef struct {
  float dark;
  Ray rays[RAYS];
} ProbeResult;

// ---- Glints: small bright spots near the pupil.

#define GLINT_GRID 12
#define MAX_GLINTS 8

typedef struct {
  int left;  // GLINT_GRID cells each way start here.
  int top;
  int cell;
  float surround;    // The level around the pupil.
  float least_peak;  // A glint is brighter than this, and smaller than `largest_radius`.
  float largest_radius;
} GlintQuery;

typedef struct {
  float peak;  // Above GlintQuery::surround; 0 when there is none.
  float x;
  float y;
  float radius;
} Glint;
