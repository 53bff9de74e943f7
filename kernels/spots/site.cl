// Chooses the pixels to which a spot is fitted, and the spots that are subtracted from them. The
// CPU compiles this file too.

#define MAX_NEIGHBOURS 10
// Two spots are close within this multiple of the sum of their radii.
#define CLOSE_SPACING 1.75f
// From the centre to a window's edge, in radii. A narrow window confuses a shift with a slope of
// the background, but in a crowd or in clutter a wide one gains little.
#define WIDE_WINDOW 3.5f
#define NARROW_WINDOW 2.3f
// Beyond this many radii a spot has no light to speak of.
#define SPOT_EXTENT 2.2f
#define FIT_COLUMNS 32
#define MIN_FIT_COLUMNS 12
// A window is cut by up to this factor, rather than binned further or given another vector.
#define WINDOW_SLACK 1.1f
#define FIT_PASSES 7

enum { MOVING, STEADY, SETTLED };

// A spot as it appears in its window, in the frame's pixels and levels.
typedef struct {
  float x;
  float y;
  float area;  // The squared radius.
  float height;
  float flatness;    // 0 for a Gaussian. It grows as the top flattens and the edge sharpens.
  float background;  // At the centre.
  float slope_x;
  float slope_y;
  float tolerance;  // The largest residual that is no outlier, as a share of the height.
  int state;
  int is_narrowed;  // Its wide window held clutter, such as a background that is no plane.
} Model;

// The pixels to which a spot is fitted, in squares of `bin`, and the others that shine on them.
typedef struct {
  int left;
  int top;
  int columns;
  int rows;
  int bin;
  int is_wide;
  int neighbour_count;
  int neighbours[MAX_NEIGHBOURS];  // The nearest first.
} Site;

// Near the frame's edge the window moves inwards, so that it holds only real pixels.
DEVICE void place_window(Site* site, Candidate own, float half_width, Plane frame) {
  const int widest_bin = max(min(frame.width, frame.height) / MIN_FIT_COLUMNS, 1);
  // Binning loses a little in white noise, and nothing in clutter.
  const int most = own.is_denoised != 0 ? FIT_COLUMNS / 2 : FIT_COLUMNS;
  site->bin = min((int)(2.0f * half_width / (WINDOW_SLACK * (float)most)) + 1, widest_bin);
  const float wanted = 2.0f * half_width / (float)site->bin;
  const int limit = wanted < WINDOW_SLACK * (FIT_COLUMNS / 2) ? FIT_COLUMNS / 2 : FIT_COLUMNS;
  const int size = clamp((int)(WINDOW_SLACK * wanted) + 2, MIN_FIT_COLUMNS, limit);
  site->columns = min(size, frame.width / site->bin);
  site->rows = min(size, frame.height / site->bin);
  const int width = site->columns * site->bin;
  const int height = site->rows * site->bin;
  site->left = clamp((int)(own.x + 1.0f - 0.5f * (float)width), 0, frame.width - width);
  site->top = clamp((int)(own.y + 1.0f - 0.5f * (float)height), 0, frame.height - height);
}

DEVICE bool shines_on(Candidate other, const Site* site) {
  const float extent = SPOT_EXTENT * other.radius;
  return other.x + extent > (float)site->left && other.y + extent > (float)site->top &&
         other.x - extent < (float)(site->left + site->columns * site->bin) &&
         other.y - extent < (float)(site->top + site->rows * site->bin);
}

DEVICE bool is_close(Candidate a, Candidate b) {
  return squared_spacing(a, b) < square(CLOSE_SPACING * (a.radius + b.radius));
}

// Keeps the nearest, in order. `ranks` runs beside the list.
DEVICE void add_neighbour(Site* site, uint64* ranks, int index, uint64 rank) {
  int place = site->neighbour_count;
  site->neighbour_count = min(place + 1, MAX_NEIGHBOURS);
  for (; place > 0 && ranks[place - 1] > rank; --place) {
    if (place == MAX_NEIGHBOURS) continue;
    ranks[place] = ranks[place - 1];
    site->neighbours[place] = site->neighbours[place - 1];
  }
  if (place == MAX_NEIGHBOURS) return;
  ranks[place] = rank;
  site->neighbours[place] = index;
}

// `candidates` are as as_spot() has left them.
DEVICE Site site_of(GLOBAL const int* cells, GLOBAL const Candidate* candidates, Plane frame,
                    Candidate own) {
  Site site = {0};
  uint64 ranks[MAX_NEIGHBOURS];
  const float width = own.is_denoised != 0 ? NARROW_WINDOW : WIDE_WINDOW;
  place_window(&site, own, width * own.radius, frame);
  bool is_narrow = false;
  Walk walk = walk_around(own, (width + 2.0f * SPOT_EXTENT) * own.radius, frame);
  for (int i = walk_on(&walk, cells, candidates); i >= 0; i = walk_on(&walk, cells, candidates)) {
    const Candidate other = candidates[i];
    if (!shines_on(other, &site) || other.at == own.at || other.height <= 0.0f) continue;
    is_narrow = is_narrow || is_close(own, other);
    const uint64 rank = (uint64)as_uint(squared_spacing(own, other)) << 32 | (uint)other.at;
    add_neighbour(&site, ranks, i, rank);
  }
  site.is_wide = !is_narrow && own.is_denoised == 0;
  if (!is_narrow) return site;

  place_window(&site, own, NARROW_WINDOW * own.radius, frame);
  const int listed = site.neighbour_count;
  site.neighbour_count = 0;
  for (int i = 0; i < listed; ++i) {
    const int index = site.neighbours[i];
    if (shines_on(candidates[index], &site)) site.neighbours[site.neighbour_count++] = index;
  }
  return site;
}

// The first step must forgive a rough background, and the slope that is not known yet.
#define FIRST_TOLERANCE 0.5f

DEVICE Model first_model(Candidate own) {
  const Model model = {own.x,
                       own.y,
                       square(own.radius),
                       own.height,
                       own.flatness,
                       own.background,
                       0.0f,
                       0.0f,
                       FIRST_TOLERANCE,
                       own.height > 0.0f ? MOVING : SETTLED,
                       0};
  return model;
}
