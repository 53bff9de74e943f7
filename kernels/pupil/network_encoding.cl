// From the sums to a network's input. Every group works out the statistics of its whole input,
// which is quicker than more launches.

// A group's total, which may pass 32 bits.
typedef struct {
  int low;
  int high;
  int count;
} Total;

DEVICE void add_to_total(LOCAL Total* total, uint2 sum_and_count) {
  atomic_add_local(&total->low, (int)(sum_and_count.x & 0xffff));
  atomic_add_local(&total->high, (int)(sum_and_count.x >> 16));
  atomic_add_local(&total->count, (int)sum_and_count.y);
}

DEVICE int mean_of(LOCAL const Total* total) {
  return (int)((((uint64)total->high << 16) + (uint64)total->low) / (uint)max(total->count, 1));
}

DEVICE uint2 count_if(bool counts, uint2 sum_and_count, int term) {
  return counts ? make_uint2(sum_and_count.x + (uint)term, sum_and_count.y + 1) : sum_and_count;
}

#define RANGE_WORDS 2  // At the start of Statistics.
enum { ALL_LEVELS, WINDOW_LEVELS, DISTANCES, DARK_LEVELS, TOTALS };

typedef struct {
  int negated_lowest;  // By order_of().
  int highest;
  Total totals[TOTALS];
  int thumbnail[THUMBNAIL_SIDE * THUMBNAIL_SIDE];
} Statistics;

typedef struct {
  GLOBAL const float4* quads;
  int quad_count;
  int is_crop;
  float lowest;
  float scale;
} Sums;

#define EACH_QUAD(quad, sums) \
  _Pragma("unroll 4") for (int quad = local_x(); quad < (sums).quad_count; quad += INPUT_THREADS)

DEVICE float sum_in(float4 quad, int i) {
  return i == 0 ? quad.x : i == 1 ? quad.y : i == 2 ? quad.z : quad.w;
}

// The window's sides lie between quads.
DEVICE bool is_in_window(Sums sums, int quad) {
  const uint margin = (CROP_SIDE - CROP_WINDOW) / 2;
  const uint index = 4 * (uint)quad;
  return sums.is_crop == 0 ||
         (index % CROP_SIDE - margin < CROP_WINDOW && index / CROP_SIDE - margin < CROP_WINDOW);
}

DEVICE void find_range(Sums sums, LOCAL Statistics* statistics) {
  float lowest = INFINITY;
  float highest = -INFINITY;
  EACH_QUAD(quad, sums) {
    const float4 four = sums.quads[quad];
    UNROLL for (int i = 0; i < 4; ++i) {
      const float sum = sum_in(four, i);
      lowest = fmin(lowest, sum);
      highest = fmax(highest, sum != OUTSIDE ? sum : highest);
    }
  }
  atomic_max_local(&statistics->negated_lowest, order_of(-lowest));
  atomic_max_local(&statistics->highest, order_of(highest));
}

// Totals the distances of all levels from `centre`, and the window's levels up to `limit`.
DEVICE void total_levels(Sums sums, int centre, int limit, LOCAL Total* distances,
                         LOCAL Total* window_levels) {
  uint2 all = make_uint2(0, 0);
  uint2 window = all;
  EACH_QUAD(quad, sums) {
    const float4 four = sums.quads[quad];
    const int quad_limit = is_in_window(sums, quad) ? limit : -1;
    UNROLL for (int i = 0; i < 4; ++i) {
      const bool is_inside = sum_in(four, i) != OUTSIDE;
      const int level = is_inside ? level_of(sum_in(four, i), sums.lowest, sums.scale) : 0;
      all = count_if(is_inside, all, (int)abs(level - centre));
      window = count_if(is_inside && level <= quad_limit, window, level);
    }
  }
  add_to_total(distances, all);
  add_to_total(window_levels, window);
}

// The first pixel of a tile, as the thumbnail divides them.
DEVICE int tile_start(int tile, int tiles, int size) { return (tile * size + tiles - 1) / tiles; }

// Returns this thread's total of the first channel.
DEVICE int encode_tile(Sums sums, Levels levels, InputShape shape, int tile, GLOBAL uint4* pixels) {
  const int column = tile % shape.tiles;
  const int row = tile / shape.tiles;
  const int left = tile_start(column, shape.tiles, shape.width);
  const int top = tile_start(row, shape.tiles, shape.height);
  const int width = tile_start(column + 1, shape.tiles, shape.width) - left;
  const int height = tile_start(row + 1, shape.tiles, shape.height) - top;
  int total = 0;
  NO_UNROLL for (int i = local_x(); i < width * height; i += INPUT_THREADS) {
    const int index = (top + i / width) * shape.width + left + i % width;
    const float sum = ((GLOBAL const float*)sums.quads)[index];
    const uint pixel =
        sum != OUTSIDE ? encode_level(level_of(sum, sums.lowest, sums.scale), levels) : 0;
    pixels[index] = make_uint4(pixel, 0, 0, 0);
    total += (int)(pixel & 0xff);
  }
  return total;
}

// The groups of an image take its tiles in turn. Only the detector's input has a thumbnail.
ROOMY_KERNEL(INPUT_THREADS, 1, 2)
void encode_input(GLOBAL const float4* all_sums, InputShape shape, GLOBAL uint4* pixels,
                  GLOBAL int* thumbnail) {
  SHARED Statistics statistics;
  if (local_x() < (int)(sizeof(Statistics) / sizeof(int))) {
    ((LOCAL int*)&statistics)[local_x()] = local_x() < RANGE_WORDS ? LOWEST_INT : 0;
  }
  group_barrier();
  const int quad_count = sum_quads(shape.width, shape.height);
  Sums sums = {all_sums + group_z() * quad_count, quad_count, shape.is_crop, 0.0f, 0.0f};
  find_range(sums, &statistics);
  group_barrier();
  sums.lowest = -value_of(statistics.negated_lowest);
  sums.scale = level_scale(sums.lowest, value_of(statistics.highest));

  LOCAL Total* totals = statistics.totals;
  total_levels(sums, 0, (int)MAX_LEVEL + 1, &totals[ALL_LEVELS], &totals[WINDOW_LEVELS]);
  group_barrier();
  const int mean = mean_of(&totals[ALL_LEVELS]);
  const int window_mean = mean_of(&totals[WINDOW_LEVELS]);
  total_levels(sums, mean, window_mean, &totals[DISTANCES], &totals[DARK_LEVELS]);
  group_barrier();
  const Levels levels = {mean, mean_of(&totals[DISTANCES]), window_mean,
                         mean_of(&totals[DARK_LEVELS])};

  GLOBAL uint4* image = pixels + group_z() * shape.width * shape.height;
  const int tiles = shape.tiles * shape.tiles;
  NO_UNROLL for (int tile = group_x(); tile < tiles; tile += groups_x()) {
    atomic_add_local(&statistics.thumbnail[tile], encode_tile(sums, levels, shape, tile, image));
  }
  group_barrier();
  const int tile = group_x() + local_x() * groups_x();
  if (shape.is_crop == 0 && tile < tiles) thumbnail[tile] = statistics.thumbnail[tile];
}
