// The robust fit to a probe's edges: sample consensus, then reweighted least squares. Three edges
// with their directions fix an ellipse, so a fixed list of triples stands in for random samples.

// An edge counts half when its weight is this share of the median ray's.
#define HALF_WEIGHT_SHARE 0.15f
// The pupil's edge is the first on a ray, and the iris's is often stronger. So an edge keeps only a
// share of its trust if the nearer one has this share of its weight, and this many times the noise.
#define SECOND_EDGE_TRUST 0.3f
#define FIRST_EDGE_SHARE 0.12f
#define FIRST_EDGE_NOISES 3.0f
// Edges count for less up to this distance from an ellipse, and up to this cosine from its normal.
#define TOLERANCE 0.115f
#define CLOSE_TOLERANCE 0.08f
#define FINE_TOLERANCE 0.05f
#define LEAST_TOLERANCE_PIXELS 1.0f
#define LEAST_COSINE 0.8f
// Pulls towards the expected shape, which decides where much of the outline is hidden.
#define SHAPE_PULL 0.4f
#define FINE_SHAPE_PULL 0.03f
#define TRIPLE_SHAPE_PULL 0.02f
#define DIRECTION_WEIGHT 0.1f
#define WIDE_TRIPLES 48
#define CLOSE_TRIPLES 16
#define TRIPLE_START_STEP 29
#define CORNERS 3
// Each triple's conic, then the expected one, then room to a power of two.
#define PROPOSALS 64
#define SCORE_PARTS 32
// The best proposals are refined, and each has a version before and after each refinement.
#define LEADERS 2
#define VERSIONS 4
#define FIRST_STRICT_VERSION 1  // Of a fine fit, which then halves its tolerance.

typedef struct {
  float x[EDGES];
  float y[EDGES];
  float normal_x[EDGES];
  float normal_y[EDGES];
  float trust[EDGES];                     // 0 where there is none.
  float products[MOMENTS][EDGES + PARTS];  // The extra length keeps rows on separate banks.
  float median_weight;
} Edges;

typedef struct {
  int open_rays[RAYS];  // Those in sight and not blocked.
  int open_count;
  int corners[CORNERS][WIDE_TRIPLES];
  float conics[UNKNOWNS][PROPOSALS];
  float merits[PROPOSALS];
  float parts[WIDE_TRIPLES + 1][SCORE_PARTS + 1];
  int keys[PROPOSALS];  // A score's bits, with the proposal's number in the lowest.
} Proposals;

typedef struct {
  Conic conic;
  float agreement[EDGES];
  float total;  // Of the agreement times the trust.
  float score;
  Outline outline;
} Version;

typedef struct {
  Edges edges;
  Proposals proposals;
  Version versions[LEADERS][VERSIONS];
  float weights[LEADERS][EDGES];
  float parts[LEADERS * MOMENTS][PARTS];
  float moments[LEADERS * MOMENTS];
} Fit;

DEVICE void place_edge(LOCAL const Rays* rays, Probe probe, GLOBAL const float* directions, int i,
                       LOCAL Edges* edges) {
  const float scale = reciprocal(probe.radius);
  const float xx = probe.m_xx * scale;
  const float xy = probe.m_xy * scale;
  const float yy = probe.m_yy * scale;
  const float cosine = direction_x(directions, i);
  const float sine = direction_y(directions, i);
  // Gradients transform by the inverse of the probe's matrix.
  const float u = cosine - rays->tilt[i] * sine;
  const float v = sine + rays->tilt[i] * cosine;
  const float normal_x = yy * u - xy * v;
  const float normal_y = xx * v - xy * u;
  const float per_length = reciprocal(root(normal_x * normal_x + normal_y * normal_y));
  edges->x[i] = rays->position[i] * (xx * cosine + xy * sine);
  edges->y[i] = rays->position[i] * (xy * cosine + yy * sine);
  edges->normal_x[i] = normal_x * per_length;
  edges->normal_y[i] = normal_y * per_length;
}

DEVICE void multiply_out(LOCAL Edges* edges, int i) {
  const float x = edges->x[i];
  const float y = edges->y[i];
  const float u = x * x - y * y;
  const float v = 2.0f * x * y;
  const float r = x * x + y * y;
  const float products[MOMENTS] = {u * u, u * v, u * x, u * y, u * r, v * v, v * x, v * y,
                                   v * r, x * x, x * y, y * y, x,     y,     1.0f};
  UNROLL for (int moment = 0; moment < MOMENTS; ++moment) {
    edges->products[moment][i] = products[moment];
  }
}

// How well edge i lies on the conic and runs along it, from 0 to 1.
DEVICE float agreement_of(LOCAL const Edges* edges, int i, Conic conic, float per_tolerance) {
  const float least = LEAST_COSINE * LEAST_COSINE;
  const float* c = conic.c;
  const float x = edges->x[i];
  const float y = edges->y[i];
  // Half the gradient.
  const float slope_x = (1.0f + c[0]) * x + c[1] * y + 0.5f * c[2];
  const float slope_y = (1.0f - c[0]) * y + c[1] * x + 0.5f * c[3];
  const float value = (slope_x + 0.5f * c[2]) * x + (slope_y + 0.5f * c[3]) * y + c[4];
  const float per_slope = reciprocal(slope_x * slope_x + slope_y * slope_y);
  const float nearness = fmax(1.0f - value * value * (0.25f * per_tolerance) * per_slope, 0.0f);
  const float along = slope_x * edges->normal_x[i] + slope_y * edges->normal_y[i];
  const float alignment = fmax(along * fabs(along) * per_slope - least, 0.0f);
  return nearness * nearness * (alignment * (1.0f / (1.0f - least)));
}

// Whether edge i has a clear edge before it on its ray, which is `other`.
DEVICE bool is_second_edge(LOCAL const Rays* rays, int i, int other) {
  const float least =
      fmax(FIRST_EDGE_SHARE * rays->weight[i], FIRST_EDGE_NOISES * rays->levels.noise);
  const int is_nearer = (int)(rays->position[other] < rays->position[i]);
  return (is_nearer & (int)(rays->weight[other] > least)) != 0;
}

DEVICE void list_open_rays(LOCAL Proposals* proposals, LOCAL const Rays* rays) {
  int count = 0;
  PARTLY_UNROLL for (int ray = 0; ray < RAYS; ++ray) {
    proposals->open_rays[count] = ray;
    count += 1 - rays->blocked[ray];
  }
  proposals->open_count = count;
}

// Triples start all around the open rays, and span from a fifth of them to all. Half of them
// take a ray's stronger edge, and half its first.
DEVICE int corner_of(LOCAL const Proposals* proposals, LOCAL const Rays* rays, int triple,
                     int corner) {
  const int spacing = triple % 4 == 3 ? RAYS / CORNERS : 5 + 3 * (triple % 4);
  const int turn = (triple * TRIPLE_START_STEP + corner * spacing) % RAYS;
  const int ray = proposals->open_rays[turn * proposals->open_count / RAYS];
  return ray + RAYS * (triple / 4 % 2 & (int)is_second_edge(rays, ray, ray + RAYS));
}

DEVICE Conic fit_triple(LOCAL const Fit* fit, int triple, Conic expected) {
  Equations equations = {{{0.0f}}};
  int complete = 1;
  UNROLL for (int corner = 0; corner < CORNERS; ++corner) {
    const int i = fit->proposals.corners[corner][triple];
    complete &= (int)(fit->edges.trust[i] > 0.0f);
    add_point(&equations, fit->edges.x[i], fit->edges.y[i]);
    add_direction(&equations, fit->edges.x[i], fit->edges.y[i], -fit->edges.normal_y[i],
                  fit->edges.normal_x[i], DIRECTION_WEIGHT);
  }
  return solve(&equations, expected, TRIPLE_SHAPE_PULL, complete);
}

DEVICE void propose(LOCAL Proposals* proposals, int number, Conic conic, Conic expected) {
  UNROLL for (int i = 0; i < UNKNOWNS; ++i) proposals->conics[i][number] = conic.c[i];
  proposals->merits[number] = shape_of(conic, expected).merit;
}

DEVICE Conic proposed(LOCAL const Proposals* proposals, int number) {
  Conic conic;
  UNROLL for (int i = 0; i < UNKNOWNS; ++i) conic.c[i] = proposals->conics[i][number];
  return conic;
}

DEVICE void read_edges(LOCAL Fit* fit, LOCAL const Rays* rays, Probe probe,
                       GLOBAL const float* directions, int triples) {
  // Hidden rays have no weight, so they come first.
  const int median_rank = RAYS - 1 - probe.rays_in_sight / 2;
  EACH_SELECTION(only, 1) select_rank(rays->weight, median_rank, &fit->edges.median_weight);
  EACH_LAST(only, 1) list_open_rays(&fit->proposals, rays);
  EACH_BESIDE(i, EDGES) {
    place_edge(rays, probe, directions, i, &fit->edges);
    multiply_out(&fit->edges, i);
  }
  group_barrier();
  const float half_weight = HALF_WEIGHT_SHARE * fit->edges.median_weight;
  EACH_BESIDE(ray, RAYS) {
    UNROLL for (int rank = 0; rank < RAY_EDGES; ++rank) {
      const int i = ray + rank * RAYS;
      const float trust = rays->weight[i] * reciprocal(rays->weight[i] + half_weight);
      // A reflection may hide the first edge.
      const int is_second =
          (int)is_second_edge(rays, i, ray + (1 - rank) * RAYS) | rays->blocked[ray];
      fit->edges.trust[i] = trust * (is_second != 0 ? SECOND_EDGE_TRUST : 1.0f);
    }
  }
  EACH(triple, triples) {
    UNROLL for (int corner = 0; corner < CORNERS; ++corner) {
      fit->proposals.corners[corner][triple] = corner_of(&fit->proposals, rays, triple, corner);
    }
  }
  group_barrier();
}

DEVICE float part_of_score(LOCAL const Edges* edges, int part, Conic conic, float per_tolerance) {
  float sum = agreement_of(edges, part, conic, per_tolerance) * edges->trust[part];
  UNROLL for (int first = SCORE_PARTS; first < EDGES; first += SCORE_PARTS) {
    sum += agreement_of(edges, first + part, conic, per_tolerance) * edges->trust[first + part];
  }
  return sum;
}

// The leaders' first versions. A leader that is missing gets no ellipse.
DEVICE void choose_leaders(LOCAL Fit* fit, Conic expected, int triples, float per_tolerance) {
  LOCAL Proposals* proposals = &fit->proposals;
  EACH(triple, triples) propose(proposals, triple, fit_triple(fit, triple, expected), expected);
  EACH_BESIDE(only, 1) propose(proposals, triples, expected, expected);
  group_barrier();
  EACH_ROW(number, triples + 1, SCORE_PARTS) {
    if (proposals->merits[number] == 0.0f) continue;
    const Conic conic = proposed(proposals, number);
    EACH_COLUMN(part, SCORE_PARTS) {
      proposals->parts[number][part] = part_of_score(&fit->edges, part, conic, per_tolerance);
    }
  }
  group_barrier();
  EACH(number, PROPOSALS) {
    const float merit = number <= triples ? proposals->merits[number] : 0.0f;
    const float score = merit > 0.0f ? merit * sum_of(proposals->parts[number], SCORE_PARTS) : 0.0f;
    proposals->keys[number] = score > 0.0f ? ((int)as_uint(score) & -PROPOSALS) | number : 0;
  }
  group_barrier();
  EACH(leader, LEADERS) {
    const int key = largest_key(proposals->keys, PROPOSALS, leader);
    const Conic none = {{0.0f}};
    fit->versions[leader][0].conic = none;
    if (key > 0) fit->versions[leader][0].conic = proposed(proposals, key % PROPOSALS);
  }
  group_barrier();
}

// Weighs the edges by one version of each leader, and fits the next version to them.
DEVICE void refine(LOCAL Fit* fit, int leaders, int version, float per_tolerance, Conic expected,
                   float pull) {
  EACH_PAIR(leader, leaders, i, EDGES) {
    const float agreement =
        agreement_of(&fit->edges, i, fit->versions[leader][version].conic, per_tolerance);
    fit->versions[leader][version].agreement[i] = agreement;
    fit->weights[leader][i] = agreement * fit->edges.trust[i];
  }
  group_barrier();
  // The last version needs only its total.
  const bool last = version + 1 == VERSIONS;
  EACH_ROW(row, leaders * MOMENTS, PARTS) {
    if (last && row % MOMENTS != ONE) continue;
    LOCAL const float* weights = fit->weights[row / MOMENTS];
    LOCAL const float* products = fit->edges.products[row % MOMENTS];
    EACH_COLUMN(part, PARTS) {
      float sum = weights[part] * products[part];
      UNROLL for (int i = PARTS; i < EDGES; i += PARTS) {
        sum += weights[i + part] * products[i + part];
      }
      fit->parts[row][part] = sum;
    }
  }
  group_barrier();
  EACH(row, leaders * MOMENTS) fit->moments[row] = sum_of(fit->parts[row], PARTS);
  group_barrier();
  EACH(leader, leaders) {
    fit->versions[leader][version].total = fit->moments[leader * MOMENTS + ONE];
    if (last) continue;
    Equations equations = equations_of(fit->moments + leader * MOMENTS);
    fit->versions[leader][version + 1].conic = solve(&equations, expected, pull, 1);
  }
  group_barrier();
}

// A leader's refinement ends before its first version without a score.
DEVICE LOCAL const Version* last_good_version(LOCAL const Version* versions) {
  int last = 0;
  int good = (int)(versions[0].score > 0.0f);
  UNROLL for (int next = 1; next < VERSIONS; ++next) {
    good &= (int)(versions[next].score > 0.0f);
    last += good;
  }
  return versions + last;
}

// The last version only weighs the support. A ragged edge still gives that, but a second edge as
// near, or a lid's, must not bend the fit.
DEVICE float per_tolerance_of(Probe probe, int version) {
  const bool fine = probe.reach == REACH_FINE;
  const bool fits = version + 1 < VERSIONS;
  const float coarse = probe.reach == REACH_CLOSE && fits ? CLOSE_TOLERANCE : TOLERANCE;
  const float share = fine ? FINE_TOLERANCE : coarse;
  const float widened = fmax(share, LEAST_TOLERANCE_PIXELS * reciprocal(probe.radius));
  const float tolerance =
      fine && fits && version >= FIRST_STRICT_VERSION ? 0.5f * widened : widened;
  return reciprocal(tolerance * tolerance);
}

// The result's score is 0 if the edges hold no plausible ellipse.
DEVICE LOCAL const Version* fit_outline(LOCAL Fit* fit, LOCAL const Rays* rays, Probe probe,
                                        GLOBAL const float* directions) {
  const bool fine = probe.reach == REACH_FINE;
  const int triples = fine ? 0 : probe.reach == REACH_WIDE ? WIDE_TRIPLES : CLOSE_TRIPLES;
  const int leaders = fine ? 1 : LEADERS;
  const Conic expected = expected_conic(probe);

  read_edges(fit, rays, probe, directions, triples);
  choose_leaders(fit, expected, triples, per_tolerance_of(probe, 0));
  NO_UNROLL for (int version = 0; version < VERSIONS; ++version) {
    refine(fit, leaders, version, per_tolerance_of(probe, version), expected,
           fine ? FINE_SHAPE_PULL : SHAPE_PULL);
  }
  EACH_PAIR(leader, leaders, number, VERSIONS) {
    LOCAL Version* version = &fit->versions[leader][number];
    const Shape shape = shape_of(version->conic, expected);
    version->score = shape.merit > 0.0f ? shape.merit * version->total : 0.0f;
    version->outline = outline_of(version->conic, shape, probe);
  }
  group_barrier();
  LOCAL const Version* first = last_good_version(fit->versions[0]);
  LOCAL const Version* second = last_good_version(fit->versions[leaders - 1]);
  return second->score > first->score ? second : first;
}
