// The last steps of radial symmetry, after separable/long_filter.cl: the Gaussians' column pass,
// summed over the rings, and the map's extremes.

#define GROUP_THREADS (COLUMN_THREADS_X * COLUMN_THREADS_Y)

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

// Merges what each thread of the group found: down the group's columns, and then across them.
DEVICE void store_group_extrema(MapExtrema own, LOCAL MapExtrema* found, GLOBAL MapExtrema* to) {
  found[local_y() * COLUMN_THREADS_X + local_x()] = own;
  group_barrier();
  if (local_y() == 0) {
    for (int j = 1; j < COLUMN_THREADS_Y; ++j) {
      own = merged(own, found[j * COLUMN_THREADS_X + local_x()]);
    }
    found[local_x()] = own;
  }
  group_barrier();
  if (local_x() == 0 && local_y() == 0) {
    for (int i = 1; i < COLUMN_THREADS_X; ++i) own = merged(own, found[i]);
    *to = own;
  }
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

KERNEL(COLUMN_THREADS_X, COLUMN_THREADS_Y)
void sum_rings(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out, FilterShape shape,
               GLOBAL const LongFilter* RESTRICT filters, GLOBAL const float* RESTRICT taps,
               int ring_count, GLOBAL MapExtrema* RESTRICT group_extrema) {
  SHARED MapExtrema found[GROUP_THREADS];
  const int x = 4 * global_x();
  const int y = COLUMN_ROWS * global_y();
  MapExtrema own = no_extrema();
  if (x < shape.width && y < shape.height) {
    float4 sums[COLUMN_ROWS];
    UNROLL for (int j = 0; j < COLUMN_ROWS; ++j) sums[j] = four_zeros();
    NO_UNROLL for (int ring = 0; ring < ring_count; ++ring) {
      GLOBAL const uchar* image = in + (int64)(ring * shape.height) * shape.in_stride;
      add_column_sums(image + 4 * x, shape, y, filters[ring], taps, sums);
    }
    UNROLL for (int j = 0; j < COLUMN_ROWS; ++j) {
      if (y + j < shape.height) {
        store_4_floats(out + ((y + j) * shape.out_stride + 4 * x), sums[j]);
        own = merged(own, extrema_of_four(sums[j], x, y + j, shape.width));
      }
    }
  }
  store_group_extrema(own, found, group_extrema + group_y() * groups_x() + group_x());
}

// Runs as one group.
KERNEL(COLUMN_THREADS_X, COLUMN_THREADS_Y)
void reduce_extrema(GLOBAL const MapExtrema* RESTRICT parts, int count,
                    GLOBAL MapExtrema* RESTRICT whole) {
  SHARED MapExtrema found[GROUP_THREADS];
  MapExtrema own = no_extrema();
  for (int i = local_y() * COLUMN_THREADS_X + local_x(); i < count; i += GROUP_THREADS) {
    own = merged(own, parts[i]);
  }
  store_group_extrema(own, found, whole);
}
