// Answers a GlintQuery. Each cell of a grid offers its brightest pixel; one that outshines the
// cells around it is measured along rays, to where it has fallen to half its height.

#define GLINT_CELLS (GLINT_GRID * GLINT_GRID)
#define GLINT_RAYS 16
#define GLINT_RAY_STEPS 24
#define GLINT_CENTRINGS 3
// A larger cell is not read pixel by pixel.
#define CELL_SAMPLES 10
#define LEAST_GLINT_ROUNDNESS 0.35f
// What lies around a reflection on the cornea is this far below its peak, unlike wet skin, or else
// it is very smooth, as a light iris is.
#define GLINT_HALO_SHARE 0.35f
// A ray is rough if its background differs from the next one's by this share of the glint's height
// above them, as in fur or noise.
#define GLINT_ROUGHNESS_SHARE 0.13f
// Once a glint's radius is known, its rays take steps of at most this share of it.
#define GLINT_STEP_SHARE 0.4f

DEVICE int cell_step(GlintQuery query) { return (query.cell + CELL_SAMPLES - 1) / CELL_SAMPLES; }

// Its `peak` is the pixel's own level.
DEVICE Glint brightest_in_cell(GLOBAL const uchar* frame, Plane plane, int bytes, GlintQuery query,
                               int cell) {
  const int left = query.left + cell % GLINT_GRID * query.cell;
  const int top = query.top + cell / GLINT_GRID * query.cell;
  const int step = cell_step(query);
  const int end = min(left + query.cell, plane.width);
  Glint best = {query.least_peak, 0.0f, 0.0f, 0.0f};
  if (max(left, 0) >= end) return best;
  for (int y = max(top, 0); y < min(top + query.cell, plane.height); y += step) {
    GLOBAL const uchar* row = row_of(frame, plane, y);
    UNROLL for (int i = 0; i < CELL_SAMPLES; ++i) {
      const int x = max(left, 0) + i * step;
      const float level = read_sample(row, min(x, end - 1), bytes);
      const bool brighter = x < end && level > best.peak;
      best.peak = brighter ? level : best.peak;
      best.x = brighter ? (float)x : best.x;
      best.y = brighter ? (float)y : best.y;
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

// A ray reaches to where the level falls to half the glint's height; 0 if it does not. The level
// some way beyond that is read in the last round but one, and is the query's surround until then.
typedef struct {
  float reach;
  float background;
} GlintRay;

DEVICE float glint_step(GlintQuery query, Glint glint) {
  const float longest = query.largest_radius * (2.0f / GLINT_RAY_STEPS);
  return glint.radius > 0.0f ? fmin(GLINT_STEP_SHARE * glint.radius, longest) : longest;
}

DEVICE float halo_level(GlintQuery query, Glint glint) {
  return query.surround + GLINT_HALO_SHARE * glint.peak;
}

// Above the ray's own background, or a glint on the pupil's rim would lean towards the iris.
DEVICE float half_height(GlintQuery query, Glint glint, float background) {
  return 0.5f * (query.surround + glint.peak + fmin(background, halo_level(query, glint)));
}

DEVICE float halo_distance(float reach) { return 1.5f * reach + 2.0f; }

// `outer`, at step i, is the first level that is not above `threshold`.
DEVICE float reach_at(float step, float threshold, int i, float inner, float outer) {
  const float back = (threshold - outer) * reciprocal(inner - outer);
  return fmax(step * ((float)i - back), TINY);
}

DEVICE bool has_plain_background(GlintQuery query, Glint glint, LOCAL const GlintRay* rays) {
  int haloed = 0;
  int rough = 0;
  for (int ray = 0; ray < GLINT_RAYS; ++ray) {
    const float here = rays[ray].background;
    const float next = rays[(ray + 1) % GLINT_RAYS].background;
    const float height = query.surround + glint.peak - fmin(here, next);
    haloed += (int)(here > halo_level(query, glint));
    rough += (int)(fabs(next - here) > GLINT_ROUGHNESS_SHARE * height);
  }
  return rough <= (haloed <= GLINT_RAYS / 4 ? query.max_rough_rays : SMOOTH_ROUGH_RAYS);
}

// Moves to the middle of the half-height contour. The peak becomes 0 unless that is small and
// round, on a plain background.
DEVICE Glint centre_glint(GLOBAL const float* directions, GlintQuery query, Glint glint,
                          LOCAL const GlintRay* rays, bool last) {
  Glint moved = {glint.peak, glint.x, glint.y, 0.0f};
  float shortest = 2.0f * query.largest_radius;
  float longest = 0.0f;
  for (int ray = 0; ray < GLINT_RAYS; ++ray) {
    const float reach = rays[ray].reach;
    moved.x += reach * direction_x(directions, ray * (RAYS / GLINT_RAYS)) * (2.0f / GLINT_RAYS);
    moved.y += reach * direction_y(directions, ray * (RAYS / GLINT_RAYS)) * (2.0f / GLINT_RAYS);
    moved.radius += reach * (1.0f / GLINT_RAYS);
    shortest = fmin(shortest, reach);
    longest = fmax(longest, reach);
  }
  const bool misshapen = shortest < LEAST_GLINT_ROUNDNESS * longest ||
                         moved.radius > query.largest_radius;
  if (shortest == 0.0f || (last && (misshapen || !has_plain_background(query, glint, rays))))
    moved.peak = 0.0f;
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

#define STEPS_AT_ONCE 5

// It reads a few steps at a time, so that their waits overlap.
DEVICE GlintRay cast_glint_ray(GLOBAL const uchar* RESTRICT frame, Plane plane,
                               GLOBAL const float* directions, GlintQuery query, Glint glint,
                               int ray, int round, float background) {
  const float step = glint_step(query, glint);
  const float threshold = half_height(query, glint, background);
  const float dx = direction_x(directions, ray * (RAYS / GLINT_RAYS));
  const float dy = direction_y(directions, ray * (RAYS / GLINT_RAYS));
  int fallen_at = -1;
  float inner = 0.0f;
  float outer = 0.0f;
  NO_UNROLL for (int first = 0; first <= GLINT_RAY_STEPS && fallen_at < 0; first += STEPS_AT_ONCE) {
    UNROLL for (int i = first; i < first + STEPS_AT_ONCE; ++i) {
      const float distance = step * (float)i;
      const float level = read_between(frame, plane, SAMPLE_BYTES, glint.x + distance * dx,
                                       glint.y + distance * dy);
      const bool going = fallen_at < 0 && i <= GLINT_RAY_STEPS;
      inner = going ? outer : inner;
      outer = going ? level : outer;
      fallen_at = going && level <= threshold ? i : fallen_at;
    }
  }
  const float reach = fallen_at > 0 ? reach_at(step, threshold, fallen_at, inner, outer) : 0.0f;
  GlintRay cast = {reach, background};
  if (round == GLINT_CENTRINGS - 1) {
    cast.background = read_between(frame, plane, SAMPLE_BYTES, glint.x + halo_distance(reach) * dx,
                                   glint.y + halo_distance(reach) * dy);
  }
  return cast;
}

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
    EACH_ROW(number, count, GLINT_RAYS) {
      if (glints[number].peak <= 0.0f) continue;
      EACH_COLUMN(ray, GLINT_RAYS) {
        const float background = round > 1 ? rays[number][ray].background : query.surround;
        rays[number][ray] =
            cast_glint_ray(frame, plane, directions, query, glints[number], ray, round, background);
      }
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
