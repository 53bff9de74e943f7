// Answers a GlintQuery. Each cell of a grid offers its brightest pixel; one that outshines the
// cells around it is measured along rays, to where it has fallen to half its height.

#define GLINT_CELLS (GLINT_GRID * GLINT_GRID)
#define GLINT_RAYS 16
#define GLINT_RAY_STEPS 24
#define GLINT_CENTRINGS 3
// A larger cell is not read pixel by pixel.
#define CELL_SAMPLES 10
#define LEAST_GLINT_ROUNDNESS 0.35f
// What lies around a reflection on the cornea is this far below its peak, unlike wet skin.
#define GLINT_HALO_SHARE 0.3f

// Its `peak` is the pixel's own level.
DEVICE Glint brightest_in_cell(GLOBAL const uchar* frame, Plane plane, int bytes, GlintQuery query,
                               int cell) {
  const int left = query.left + cell % GLINT_GRID * query.cell;
  const int top = query.top + cell / GLINT_GRID * query.cell;
  const int step = (query.cell + CELL_SAMPLES - 1) / CELL_SAMPLES;
  Glint best = {query.least_peak, 0.0f, 0.0f, 0.0f};
  for (int y = max(top, 0); y < min(top + query.cell, plane.height); y += step) {
    GLOBAL const uchar* row = row_of(frame, plane, y);
    for (int x = max(left, 0); x < min(left + query.cell, plane.width); x += step) {
      const float level = read_sample(row, x, bytes);
      if (level > best.peak) {
        best.peak = level;
        best.x = (float)x;
        best.y = (float)y;
      }
    }
  }
  return best;
}

DEVICE bool outshines_neighbours(LOCAL const Glint* cells, int cell) {
  const int column = cell % GLINT_GRID;
  const int row = cell / GLINT_GRID;
  bool brightest = true;
  for (int y = max(row - 1, 0); y <= min(row + 1, GLINT_GRID - 1); ++y) {
    for (int x = max(column - 1, 0); x <= min(column + 1, GLINT_GRID - 1); ++x) {
      if (cells[y * GLINT_GRID + x].peak > cells[cell].peak) brightest = false;
    }
  }
  return brightest;
}

// The distance from the glint's centre at which the level falls below `half_height`; 0 if it does
// not.
DEVICE float reach_along(GLOBAL const uchar* frame, Plane plane, int bytes, Glint glint, float dx,
                         float dy, float step, float half_height) {
  float inner = read_between(frame, plane, bytes, glint.x, glint.y);
  if (inner <= half_height) return 0.0f;
  for (int i = 1; i <= GLINT_RAY_STEPS; ++i) {
    const float distance = step * (float)i;
    const float outer =
        read_between(frame, plane, bytes, glint.x + distance * dx, glint.y + distance * dy);
    if (outer <= half_height) return distance - step * (half_height - outer) / (inner - outer);
    inner = outer;
  }
  return 0.0f;
}

typedef struct {
  float reach;
  int haloed;
} GlintRay;

DEVICE GlintRay cast_glint_ray(GLOBAL const uchar* frame, Plane plane, int bytes,
                               GLOBAL const float* directions, GlintQuery query, Glint glint,
                               int ray) {
  const float step = 2.0f * query.largest_radius / GLINT_RAY_STEPS;
  const float dx = direction_x(directions, ray * (RAYS / GLINT_RAYS));
  const float dy = direction_y(directions, ray * (RAYS / GLINT_RAYS));
  const float reach =
      reach_along(frame, plane, bytes, glint, dx, dy, step, query.surround + 0.5f * glint.peak);
  const float beyond = 1.5f * reach + 2.0f;
  const float halo =
      read_between(frame, plane, bytes, glint.x + beyond * dx, glint.y + beyond * dy);
  const GlintRay cast = {reach, (int)(halo > query.surround + GLINT_HALO_SHARE * glint.peak)};
  return cast;
}

// Moves to the middle of the half-height contour. The peak becomes 0 unless that is small and
// round.
DEVICE Glint centre_glint(GLOBAL const float* directions, GlintQuery query, Glint glint,
                          LOCAL const GlintRay* rays, bool last) {
  Glint moved = {glint.peak, glint.x, glint.y, 0.0f};
  float shortest = 2.0f * query.largest_radius;
  float longest = 0.0f;
  int haloed = 0;
  for (int ray = 0; ray < GLINT_RAYS; ++ray) {
    const float reach = rays[ray].reach;
    haloed += rays[ray].haloed;
    moved.x += reach * direction_x(directions, ray * (RAYS / GLINT_RAYS)) * (2.0f / GLINT_RAYS);
    moved.y += reach * direction_y(directions, ray * (RAYS / GLINT_RAYS)) * (2.0f / GLINT_RAYS);
    moved.radius += reach * (1.0f / GLINT_RAYS);
    shortest = fmin(shortest, reach);
    longest = fmax(longest, reach);
  }
  const bool misshapen = shortest < LEAST_GLINT_ROUNDNESS * longest ||
                         moved.radius > query.largest_radius || haloed > GLINT_RAYS / 4;
  if (shortest == 0.0f || (last && misshapen)) moved.peak = 0.0f;
  return moved;
}

DEVICE bool stands_out(LOCAL const Glint* cells, GlintQuery query, int cell) {
  return cells[cell].peak > query.least_peak && outshines_neighbours(cells, cell);
}

// A glint that spans cells, as a saturated one does, counts for the first of them.
DEVICE Glint unless_repeated(LOCAL const Glint* measured, int number) {
  Glint glint = measured[number];
  for (int other = 0; other < number && glint.peak > 0.0f; ++other) {
    const float apart = fabs(measured[other].x - glint.x) + fabs(measured[other].y - glint.y);
    if (measured[other].peak > 0.0f && apart < glint.radius + measured[other].radius)
      glint.peak = 0.0f;
  }
  return glint;
}

// Puts the brightest in `best`, which starts empty.
DEVICE void rank_glint(LOCAL const Glint* glints, int count, int number, LOCAL Glint* best) {
  const float peak = glints[number].peak;
  if (peak <= 0.0f) return;
  int ahead = 0;
  for (int other = 0; other < count; ++other) {
    ahead += glints[other].peak > peak || (glints[other].peak == peak && other < number) ? 1 : 0;
  }
  if (ahead < MAX_GLINTS) best[ahead] = glints[number];
}

#ifndef FOVEA_HOST

// Lists the cells that stand out, in order, and returns how many they are.
DEVICE int list_glints(LOCAL const Glint* cells, GlintQuery query, LOCAL int* chosen,
                       LOCAL Glint* glints) {
  EACH(cell, GLINT_CELLS) chosen[cell] = (int)stands_out(cells, query, cell);
  group_barrier();
  const int cell = local_x();
  int count = 0;
  int before = 0;
  UNROLL for (int other = 0; other < GLINT_CELLS; ++other) {
    count += chosen[other];
    before += other < cell ? chosen[other] : 0;
  }
  if (cell < GLINT_CELLS && chosen[cell] != 0) {
    glints[before] = cells[cell];
    glints[before].peak -= query.surround;
  }
  group_barrier();
  return count;
}

KERNEL(TEAM_THREADS, 1)
void find_glints(GLOBAL const uchar* RESTRICT frame, Plane plane,
                 GLOBAL const float* RESTRICT directions, GLOBAL const int* RESTRICT asked,
                 GLOBAL Glint* RESTRICT found) {
  SHARED GlintQuery shared_query;
  SHARED Glint cells[GLINT_CELLS];
  SHARED int chosen[GLINT_CELLS];
  SHARED Glint glints[GLINT_CELLS];
  SHARED GlintRay rays[GLINT_CELLS][GLINT_RAYS];
  SHARED Glint best[MAX_GLINTS];
  fetch_words(asked, sizeof(GlintQuery), (LOCAL int*)&shared_query);
  const GlintQuery query = shared_query;
  const Glint none = {0.0f};
  EACH(place, MAX_GLINTS) best[place] = none;
  EACH(cell, GLINT_CELLS) cells[cell] = brightest_in_cell(frame, plane, SAMPLE_BYTES, query, cell);
  group_barrier();
  const int count = list_glints(cells, query, chosen, glints);
  NO_UNROLL for (int round = 1; round <= GLINT_CENTRINGS; ++round) {
    EACH_OF_GRID(number, count, ray, GLINT_RAYS) {
      if (glints[number].peak <= 0.0f) continue;
      rays[number][ray] =
          cast_glint_ray(frame, plane, SAMPLE_BYTES, directions, query, glints[number], ray);
    }
    group_barrier();
    EACH(number, count) {
      if (glints[number].peak <= 0.0f) continue;
      glints[number] =
          centre_glint(directions, query, glints[number], rays[number], round == GLINT_CENTRINGS);
    }
    group_barrier();
  }
  EACH(number, count) cells[number] = unless_repeated(glints, number);
  group_barrier();
  EACH(number, count) rank_glint(cells, count, number, best);
  group_barrier();
  EACH(place, MAX_GLINTS) found[place] = best[place];
}

#endif
