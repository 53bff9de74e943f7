// The last steps of radial symmetry: the Gaussians' column pass, summed over the rings, and the
// map's extremes. A group makes one tile of the map, and each thread a patch of four columns and
// PATCH_ROWS rows. So that a small image fills the device too, several threads share the steps of
// one patch, and add up their sums in a fixed order.

#define TILE_PATCHES (PATCHES_X * PATCHES_Y)
#define MAP_THREADS (TILE_PATCHES * PATCH_SHARES)
#define TILE_FOURS (TILE_PATCHES * PATCH_ROWS)
#define MERGE_FAN 4

// PATCH_ROWS rows of one ring's image, as they weigh on a patch.
typedef struct {
  float weights[2 * PATCH_ROWS];  // Row i weighs on the patch's row j by [PATCH_ROWS + i - j].
  int ring;
  int first_row;  // From the patch's first.
  int padding[2];
} ColumnStep;

typedef struct {
  float minimum;
  int minimum_at;
  float maximum;
  int maximum_at;
} MapExtrema;

DEVICE MapExtrema no_extrema() {
  const MapExtrema none = {INFINITY, 0, -INFINITY, 0};
  return none;
}

// Among equal values the lower position wins, so the order of merging does not matter.
DEVICE MapExtrema merged(MapExtrema a, MapExtrema b) {
  if (b.minimum < a.minimum || (b.minimum == a.minimum && b.minimum_at < a.minimum_at)) {
    a.minimum = b.minimum;
    a.minimum_at = b.minimum_at;
  }
  if (b.maximum > a.maximum || (b.maximum == a.maximum && b.maximum_at < a.maximum_at)) {
    a.maximum = b.maximum;
    a.maximum_at = b.maximum_at;
  }
  return a;
}

// Merges what each thread of the group found.
DEVICE void store_group_extrema(MapExtrema own, LOCAL MapExtrema* found, GLOBAL MapExtrema* to) {
  const int thread = local_x();
  found[thread] = own;
  UNROLL for (int count = MAP_THREADS; count > 1; count = (count + MERGE_FAN - 1) / MERGE_FAN) {
    const int mergers = (count + MERGE_FAN - 1) / MERGE_FAN;
    group_barrier();
    if (thread < mergers) {
      UNROLL for (int i = 1; i < MERGE_FAN; ++i) {
        if (thread + i * mergers < count) own = merged(own, found[thread + i * mergers]);
      }
      found[thread] = own;
    }
  }
  if (thread == 0) *to = own;
}

DEVICE MapExtrema extrema_of_four(float4 four, int x, int y, int width) {
  float values[4];
  spread(four, values);
  MapExtrema extrema = no_extrema();
  UNROLL for (int i = 0; i < 4; ++i) {
    const int at = y * width + x + i;
    const MapExtrema pixel = {values[i], at, values[i], at};
    if (x + i < width) extrema = merged(extrema, pixel);
  }
  return extrema;
}

DEVICE void add_step(GLOBAL const uchar* RESTRICT columns, FilterShape shape, int y,
                     GLOBAL const ColumnStep* RESTRICT step, float4* sums) {
  GLOBAL const uchar* image = columns + (int64)(step->ring * shape.height) * shape.in_stride;
  const int top = y + step->first_row;
  float4 samples[PATCH_ROWS];
  if (top >= 0 && top + PATCH_ROWS <= shape.height) {
    UNROLL for (int i = 0; i < PATCH_ROWS; ++i) {
      samples[i] = load_4_floats(image + (top + i) * shape.in_stride);
    }
  } else {
    int rows[PATCH_ROWS];
    UNROLL for (int i = 0; i < PATCH_ROWS; ++i) {
      rows[i] = border_index(top + i, shape.height, shape.border);
    }
    UNROLL for (int i = 0; i < PATCH_ROWS; ++i) {
      samples[i] = load_samples(image + max(rows[i], 0) * shape.in_stride, 4, border_mask(rows[i]));
    }
  }
  float weights[2 * PATCH_ROWS];
  UNROLL for (int i = 0; i < 2 * PATCH_ROWS; i += 4) {
    spread(*(GLOBAL const float4*)(step->weights + i), weights + i);
  }
  UNROLL for (int i = 0; i < PATCH_ROWS; ++i) {
    UNROLL for (int j = 0; j < PATCH_ROWS; ++j) {
      sums[j] = add_weighted(sums[j], weights[PATCH_ROWS + i - j], samples[i]);
    }
  }
}

KERNEL(MAP_THREADS, 1)
void sum_rings(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out, FilterShape shape,
               GLOBAL const ColumnStep* RESTRICT steps, int step_count,
               GLOBAL MapExtrema* RESTRICT group_extrema) {
  SHARED float4 shares[PATCH_SHARES * TILE_FOURS];
  SHARED MapExtrema found[MAP_THREADS];
  const int left = group_x() * 4 * PATCHES_X;
  const int top = group_y() * PATCH_ROWS * PATCHES_Y;
  const int patch_x = local_x() % PATCHES_X;
  const int patch_y = local_x() / PATCHES_X % PATCHES_Y;
  const int patch_left = left + 4 * patch_x;
  const int patch_top = top + PATCH_ROWS * patch_y;
  const int share = local_x() / TILE_PATCHES;

  float4 sums[PATCH_ROWS];
  UNROLL for (int j = 0; j < PATCH_ROWS; ++j) sums[j] = four_zeros();
  if (patch_left < shape.width && patch_top < shape.height) {
    NO_UNROLL for (int step = share; step < step_count; step += PATCH_SHARES) {
      add_step(in + 4 * patch_left, shape, patch_top, steps + step, sums);
    }
  }
  UNROLL for (int j = 0; j < PATCH_ROWS; ++j) {
    shares[share * TILE_FOURS + (PATCH_ROWS * patch_y + j) * PATCHES_X + patch_x] = sums[j];
  }
  group_barrier();

  MapExtrema own = no_extrema();
  for (int i = local_x(); i < TILE_FOURS; i += MAP_THREADS) {
    const int x = left + 4 * (i % PATCHES_X);
    const int y = top + i / PATCHES_X;
    if (x >= shape.width || y >= shape.height) continue;
    float4 sum = shares[i];
    UNROLL for (int other = 1; other < PATCH_SHARES; ++other) {
      sum = add_weighted(sum, 1.0f, shares[other * TILE_FOURS + i]);
    }
    store_4_floats(out + (y * shape.out_stride + 4 * x), sum);
    own = merged(own, extrema_of_four(sum, x, y, shape.width));
  }
  store_group_extrema(own, found, group_extrema + group_y() * groups_x() + group_x());
}

// Runs as one group.
KERNEL(MAP_THREADS, 1)
void reduce_extrema(GLOBAL const MapExtrema* RESTRICT parts, int count,
                    GLOBAL MapExtrema* RESTRICT whole) {
  SHARED MapExtrema found[MAP_THREADS];
  MapExtrema own = no_extrema();
  for (int i = local_x(); i < count; i += MAP_THREADS) own = merged(own, parts[i]);
  store_group_extrema(own, found, whole);
}
