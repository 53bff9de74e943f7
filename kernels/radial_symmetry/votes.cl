// From an image to each ring's F. radial_symmetry.hpp explains the structs and the cells. Cells and
// F have one image for each ring, one below the other, with out_stride / 4 pixels to a row.

typedef struct {
  float threshold;
  float max_magnitude;
  float fixed_point_scale;
  int bright;
  int dark;
} VoteRule;

typedef struct {
  int radius;
  float weights[SATURATED_COUNT + 1];
} Ring;

#define ONE_MAGNITUDE_STEP (1 << COUNT_BITS)

DEVICE int64 cell_index(FilterShape shape, int ring, int x, int y) {
  return (int64)(ring * shape.height + y) * (shape.out_stride / 4) + x;
}

DEVICE void add_vote(GLOBAL int64* cells, FilterShape shape, int ring, int x, int y, int64 vote) {
  if (x >= 0 && x < shape.width && y >= 0 && y < shape.height) {
    atomic_add_global64(cells + cell_index(shape, ring, x, y), vote);
  }
}

KERNEL(THREADS_X, THREADS_Y)
void cast_votes(GLOBAL const uchar* RESTRICT in, GLOBAL int64* RESTRICT cells, FilterShape shape,
                VoteRule rule, GLOBAL const Ring* RESTRICT rings, int ring_count) {
  const int left = 4 * global_x();
  const int y = global_y();
  if (left >= shape.width || y >= shape.height) return;
  const Neighbours above = load_neighbours(in, shape, left, y - 1);
  const Neighbours middle = load_neighbours(in, shape, left, y);
  const Neighbours below = load_neighbours(in, shape, left, y + 1);

  UNROLL for (int i = 0; i < 4; ++i) {
    const int x = left + i;
    const float2 gradient = gradient_at(above, middle, below, i);
    const float magnitude = sqrt(gradient.x * gradient.x + gradient.y * gradient.y);
    if (!(x < shape.width && magnitude > rule.threshold && magnitude < INFINITY)) continue;

    const float unit_x = gradient.x / magnitude;
    const float unit_y = gradient.y / magnitude;
    const float steps = fmin(magnitude, rule.max_magnitude) * rule.fixed_point_scale;
    const int64 vote = (int64)(steps + 0.5f) * ONE_MAGNITUDE_STEP + 1;
    NO_UNROLL for (int ring = 0; ring < ring_count; ++ring) {
      const float radius = (float)rings[ring].radius;
      const int dx = round_to_int(radius * unit_x);
      const int dy = round_to_int(radius * unit_y);
      if (rule.bright) add_vote(cells, shape, ring, x + dx, y + dy, vote);
      if (rule.dark) add_vote(cells, shape, ring, x - dx, y - dy, -vote);
    }
  }
}

DEVICE float strength_of(uint low, uint high, GLOBAL const float* RESTRICT weights) {
  const int64 cell = (int64)((uint64)high << 32 | low);
  const int64 magnitude = (cell + ONE_MAGNITUDE_STEP / 2) >> COUNT_BITS;
  const int count = (int)(cell - magnitude * ONE_MAGNITUDE_STEP);
  return (float)magnitude * weights[min(max(count, -count), SATURATED_COUNT)];
}

// Most cells get no vote, and need neither arithmetic nor clearing.
DEVICE float2 take_two_cells(uint4 words, GLOBAL uchar* at, GLOBAL const float* RESTRICT weights) {
  if ((words.x | words.y | words.z | words.w) == 0) return make_float2(0.0f, 0.0f);
  store_16_bytes(at, make_uint4(0, 0, 0, 0));
  return make_float2(strength_of(words.x, words.y, weights),
                     strength_of(words.z, words.w, weights));
}

// Turns the cells into F, and leaves them empty for the next frame.
KERNEL(THREADS_X, THREADS_Y)
void count_votes(GLOBAL int64* RESTRICT cells, GLOBAL float* RESTRICT strengths, FilterShape shape,
                 GLOBAL const Ring* RESTRICT rings) {
  const int x = 4 * global_x();
  const int y = global_y();
  if (x >= shape.width || y >= shape.height) return;
  const int64 index = cell_index(shape, group_z(), x, y);
  GLOBAL uchar* at = (GLOBAL uchar*)(cells + index);
  const uint4 first_words = load_16_bytes(at);
  const uint4 second_words = load_16_bytes(at + 16);
  const float2 first = take_two_cells(first_words, at, rings[group_z()].weights);
  const float2 second = take_two_cells(second_words, at + 16, rings[group_z()].weights);
  *(GLOBAL float4*)(strengths + index) = make_float4(first.x, first.y, second.x, second.y);
}
