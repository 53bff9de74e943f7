// Settles which candidates are spots. Cells list their candidates in any order, so no result here
// depends on that. The CPU compiles this file too.

// A clump holds smaller candidates with a waist between them, which have much of its mass.
#define CLUMP_REACH 1.3f
#define MAX_PART_SIZE 0.85f
#define MIN_PARTS_PERCENT 15
// One part's roundness times its share of the whole's height must reach this. Bumps along a ring or
// a disc's rim do not.
#define MIN_PART_CLARITY 0.42f
// A waist is deeper than a share of the height, and than this times the noise over the radius.
#define MIN_WAIST 0.05f
#define WAIST_NOISE 4.0f
// The gaps in a raft lie on a ring of this many radii. A disc's first radius may be short of half
// the spacing by up to this factor.
#define RAFT_GAP_RING 1.155f
#define MAX_RAFT_GROWTH 1.4f
#define RAFT_RING_SAMPLES 24
#define RAFT_TURN_COSINE 0.96592583f
#define RAFT_TURN_SINE 0.25881905f

// A walk over the candidates in a block of cells. A cell holds its last candidate's index plus 1.
typedef struct {
  int left;
  int right;
  int bottom;
  int stride;
  int x;
  int y;
  int next;
} Walk;

DEVICE Walk walk_around(Candidate centre, float reach, Plane frame) {
  const int left = cell_at(centre.x - reach, frame.width);
  const Walk walk = {left,
                     cell_at(centre.x + reach, frame.width),
                     cell_at(centre.y + reach, frame.height),
                     cells_along(frame.width),
                     left,
                     cell_at(centre.y - reach, frame.height),
                     0};
  return walk;
}

// The index of the next candidate, or -1.
DEVICE int walk_on(Walk* walk, GLOBAL const int* cells, GLOBAL const Candidate* candidates) {
  while (walk->next == 0 && walk->y <= walk->bottom) {
    walk->next = cells[walk->y * walk->stride + walk->x];
    if (++walk->x <= walk->right) continue;
    walk->x = walk->left;
    ++walk->y;
  }
  const int index = walk->next - 1;
  if (index >= 0) walk->next = candidates[index].next;
  return index;
}

DEVICE float squared_spacing(Candidate a, Candidate b) {
  return square(a.x - b.x) + square(a.y - b.y);
}

// Whether the image, a little blurred, dips between two parts of a whole: both on the straight way,
// and on the way round the whole's centre, where a ring does not.
DEVICE bool has_waist(GLOBAL const float* planes, GLOBAL const Level* levels, Candidate a,
                      Candidate b, Candidate whole) {
  const float spacing = sqrt(squared_spacing(a, b));
  if (spacing < fmax(a.radius, b.radius)) return false;
  const Plane plane = levels[max(min(a.level, b.level) - 1, 0)].sharp;
  const float ends = sample_near(planes, plane, a.x, a.y) + sample_near(planes, plane, b.x, b.y);
  const float noise = WAIST_NOISE * fmax(a.noise, b.noise) / fmin(a.radius, b.radius);
  const float waist = 0.5f * ends - fmax(MIN_WAIST * fmax(a.height, b.height), noise);
  if (sample_near(planes, plane, 0.5f * (a.x + b.x), 0.5f * (a.y + b.y)) >= waist) return false;

  const float across_x = (b.y - a.y) / spacing;
  const float across_y = (a.x - b.x) / spacing;
  const bool is_outwards = across_x * (a.x - whole.x) + across_y * (a.y - whole.y) > 0.0f;
  const float orbit = 0.5f * (sqrt(squared_spacing(a, whole)) + sqrt(squared_spacing(b, whole)));
  const float step = is_outwards ? orbit : -orbit;
  return sample_near(planes, plane, whole.x + step * across_x, whole.y + step * across_y) < waist;
}

DEVICE bool is_part(Candidate part, Candidate whole) {
  return part.radius < MAX_PART_SIZE * whole.radius &&
         squared_spacing(part, whole) < square(CLUMP_REACH * whole.radius);
}

DEVICE bool is_higher(Candidate a, Candidate b) {
  return a.height > b.height || (a.height == b.height && a.at < b.at);
}

// Whether a candidate is only the blur of several that touch.
DEVICE bool is_clump(GLOBAL const float* planes, GLOBAL const Level* levels,
                     GLOBAL const int* cells, GLOBAL const Candidate* candidates, Candidate whole) {
  if (whole.flatness > 0.0f) return false;
  const Walk start = walk_around(whole, CLUMP_REACH * whole.radius, levels[0].sharp);
  int highest = -1;
  int percent = 0;
  Walk walk = start;
  for (int i = walk_on(&walk, cells, candidates); i >= 0; i = walk_on(&walk, cells, candidates)) {
    const Candidate part = candidates[i];
    if (!is_part(part, whole)) continue;
    const bool is_clear = part.roundness * part.height > MIN_PART_CLARITY * whole.height;
    if (is_clear && (highest < 0 || is_higher(part, candidates[highest]))) highest = i;
    const float share = part.height / whole.height * square(part.radius / whole.radius);
    percent += (int)(100.0f * fmin(share, 1.0f));
  }
  if (highest < 0 || percent < MIN_PARTS_PERCENT) return false;
  walk = start;
  for (int i = walk_on(&walk, cells, candidates); i >= 0; i = walk_on(&walk, cells, candidates)) {
    const Candidate part = candidates[i];
    if (is_part(part, whole) && has_waist(planes, levels, part, candidates[highest], whole))
      return true;
  }
  return false;
}

DEVICE bool outranks(Candidate a, Candidate b, Search search) {
  if (in_range(a.radius, search) != in_range(b.radius, search)) return in_range(a.radius, search);
  if (a.flatness != b.flatness) return a.flatness > b.flatness;
  return is_higher(a, b);
}

// The lowest of the frame's pixels on a ring.
DEVICE float lowest_on_ring(GLOBAL const float* planes, Plane frame, Candidate centre,
                            float radius) {
  float dx = radius;
  float dy = 0.0f;
  float lowest = LARGEST_SAMPLE;
  for (int i = 0; i < RAFT_RING_SAMPLES; ++i) {
    lowest = fmin(lowest, sample_near(planes, frame, centre.x + dx, centre.y + dy));
    const float turned = RAFT_TURN_COSINE * dx - RAFT_TURN_SINE * dy;
    dy = RAFT_TURN_SINE * dx + RAFT_TURN_COSINE * dy;
    dx = turned;
  }
  return lowest;
}

// Gives a disc in a raft its whole size. `spacing` is the distance to the nearest other such disc.
DEVICE Candidate grown_in_raft(GLOBAL const float* planes, Plane frame, Candidate own,
                               float spacing) {
  if (own.flatness == 0.0f) return own;
  if (0.5f * spacing < MAX_RAFT_GROWTH * own.radius) own.radius = fmax(own.radius, 0.5f * spacing);
  const float top = own.background + own.height;
  own.background =
      fmin(own.background, lowest_on_ring(planes, frame, own, RAFT_GAP_RING * own.radius));
  own.height = top - own.background;
  return own;
}

// Where one's centre lies within another, the stronger stays, and the other's height becomes 0.
// `single` marks the candidates that are neither rejected nor clumps.
DEVICE Candidate as_spot(GLOBAL const float* planes, GLOBAL const int* cells,
                         GLOBAL const Candidate* candidates, GLOBAL const int* single, Plane frame,
                         Search search, int index) {
  Candidate own = candidates[index];
  bool stays = single[index] != 0;
  float nearest = LARGEST_SAMPLE;
  Walk walk = walk_around(own, RADIUS_LEEWAY * search.radius_max, frame);
  while (stays) {
    const int i = walk_on(&walk, cells, candidates);
    if (i < 0) return grown_in_raft(planes, frame, own, sqrt(nearest));
    const Candidate other = candidates[i];
    const float spacing = squared_spacing(own, other);
    if (spacing >= square(fmax(own.radius, other.radius))) {
      if (spacing < nearest && other.flatness > 0.0f) nearest = spacing;
    } else if (single[i] != 0 && outranks(other, own, search)) {
      stays = false;
    }
  }
  own.height = 0.0f;
  return own;
}
