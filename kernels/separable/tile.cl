// The column pass of a short filter, into a tile in shared memory. Each thread makes four adjacent
// samples of `rows` lines. Callers give `rows` and `radius` as constants.

#define TILE_WIDTH (4 * THREADS_X)
#define ROUND_UP(value, multiple) (((value) + (multiple) - 1) / (multiple) * (multiple))

// The middle tap is at MAX_RADIUS. Passed by value, taps are operands that cost no load.
typedef struct {
  float row[2 * MAX_RADIUS + 1];
  float column[2 * MAX_RADIUS + 1];
} Taps;

// The group notes the byte offset of `count` rows from `first` on, negative for rows of zeros.
DEVICE void find_rows(LOCAL int* row_offsets, int first, int count, FilterShape shape) {
  for (int i = local_y() * THREADS_X + local_x(); i < count; i += THREADS_X * THREADS_Y) {
    row_offsets[i] = border_index(first + i, shape.height, shape.border) * shape.in_stride;
  }
  group_barrier();
}

// Adds the samples of the thread's `index`th input row to the sums of the lines that it reaches.
DEVICE void add_to_columns(float4* sums, int rows, float4 samples, int index, Taps taps,
                           int radius) {
  UNROLL for (int j = 0; j < rows; ++j) {
    const int distance = index - radius - j;
    if (distance >= -radius && distance <= radius) {
      const float4 before = distance == -radius ? four_zeros() : sums[j];
      sums[j] = add_weighted(before, taps.column[MAX_RADIUS + distance], samples);
    }
  }
}

DEVICE void store_lines(LOCAL float* to, const float4* sums, int rows) {
  UNROLL for (int j = 0; j < rows; ++j) *(LOCAL float4*)(to + j * TILE_WIDTH) = sums[j];
}

// Fills in the `reach` samples beyond either side of the image, where the tile has them. The tile
// starts at sample `left`, and always holds the samples that these repeat.
DEVICE void extend_lines(LOCAL float* lines, int rows, int left, int reach, int channels,
                         FilterShape shape) {
  const int samples = shape.width * channels;
  if (left >= 0 && left + TILE_WIDTH <= samples) return;
  NO_UNROLL for (int item = local_x(); item < 2 * reach * rows; item += THREADS_X) {
    const int i = item / rows;
    const int x = i < reach ? i - reach : samples + i - reach;
    if (x < left || x >= left + TILE_WIDTH) continue;
    const int source = border_sample_index(x, shape.width, channels, shape.border);
    LOCAL float* line = lines + item % rows * TILE_WIDTH;
    line[x - left] = source < 0 ? 0.0f : line[source - left];
  }
}
