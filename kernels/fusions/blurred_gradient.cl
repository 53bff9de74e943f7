// Grey, Gaussian and Sobel in one kernel, which rounds where the three stages do. CHANNELS is the
// input's bytes per pixel. It follows color/color.cl, separable/fixed_point.cl and
// sobel/gradient.cl.
//
// A group filters the grey columns of a tile into shared memory. Each thread then walks down four
// adjacent pixels: it blurs them and a neighbour on each side, and takes the gradient of the last
// three lines. The tile's first and last line serve only as neighbours.

#define HALO(radius) ROUND_UP((radius) + 1, 4)

// A float of 2^8 has steps of 2^-WEIGHT_BITS, so a weighted sum in its low bits reads as levels.
#define LUMA_BIAS 256.0f
#define LUMA_BIAS_BITS 0x43800000

typedef struct {
  PixelWeights luma;
  int component;
  int gradient_border;
} Chain;

// The weighted sums of four adjacent pixels, each on top of `start`.
DEVICE void weigh_four(GLOBAL const uchar* from, PixelWeights luma, int start, uint* sum) {
#if CHANNELS == 4
  const uint4 words = load_16_bytes(from);
  const uint pixel[4] = {words.x, words.y, words.z, words.w};
  UNROLL for (int i = 0; i < 4; ++i) sum[i] = weigh_pixel(pixel[i], luma, start);
#else
  // Every other pixel starts at an odd byte. Shifting the weights for it saves unpacking.
  const uint odd_low = luma.low_weights << 16;
  const uint odd_high = luma.low_weights >> 16 | luma.high_weights << 16;
  const uint a = load_4_bytes(from);
  const uint b = load_4_bytes(from + 4);
  const uint c = load_4_bytes(from + 8);
  sum[0] = dot_high_bytes(a, luma.high_weights, dot_low_bytes(a, luma.low_weights, start));
  sum[1] = dot_low_bytes(b, odd_high, dot_high_bytes(a, odd_low, start));
  sum[2] = dot_low_bytes(c, luma.high_weights, dot_high_bytes(b, luma.low_weights, start));
  sum[3] = dot_high_bytes(c, odd_high, dot_low_bytes(c, odd_low, start));
#endif
}

// Four adjacent pixels, or black when `mask` is 0. They carry BYTE_BIAS or LUMA_BIAS.
DEVICE float4 load_gray(GLOBAL const uchar* from, PixelWeights luma, uint mask) {
  if (CHANNELS == 1) return biased_bytes(load_4_bytes(from) & mask);
  uint sum[4];
  weigh_four(from, luma, luma.bias + LUMA_BIAS_BITS, sum);
  const uint whole_levels = (mask << WEIGHT_BITS) | LUMA_BIAS_BITS;
  float level[4];
  UNROLL for (int i = 0; i < 4; ++i) level[i] = as_float(sum[i] & whole_levels);
  return gather(level);
}

DEVICE void blur_columns(GLOBAL const uchar* RESTRICT from, LOCAL const int* row_offsets,
                         PixelWeights luma, Taps taps, int radius, LOCAL float* to) {
  float rows[4 * (ROWS_PER_THREAD + 2 * MAX_RADIUS)];
  UNROLL for (int i = 0; i < ROWS_PER_THREAD + 2 * radius; ++i) {
    const uint mask = border_mask(row_offsets[i]);
    spread(load_gray(from + (row_offsets[i] & mask), luma, mask), rows + 4 * i);
  }
  sum_columns(rows, CHANNELS == 1 ? BYTE_BIAS : LUMA_BIAS, taps, radius, to);
}

// INTEGER_BIAS stays on the levels, since the gradient takes only differences.
DEVICE Neighbours blur_line(LOCAL const float* at, Taps taps, int radius) {
  float window[2 * HALO(MAX_RADIUS) + 4];
  UNROLL for (int i = 0; i <= 2 * HALO(radius); i += 4) {
    spread(*(LOCAL const float4*)(at - HALO(radius) + i), window + i);
  }
  Neighbours blurred;
  UNROLL for (int i = 0; i < 6; ++i) {
    blurred.at[i] = finish_level(window + HALO(radius) - 1 + i, 1, taps, radius);
  }
  return blurred;
}

DEVICE float beyond_edge(float edge, float inner, int width, int border) {
  if (border == BORDER_ZERO) return INTEGER_BIAS;
  return border == BORDER_REPLICATE || width == 1 ? edge : inner;
}

// Row y around pixel x, with the gradient's border. `at` is where the tile has that place.
DEVICE Neighbours blur_with_border(LOCAL const float* at, int x, int y, FilterShape shape,
                                   int border, Taps taps, int radius) {
  const int source = near_border_index(y, shape.height, border);
  Neighbours blurred = blur_line(at + (source < 0 ? 0 : source - y) * TILE_WIDTH, taps, radius);
  float* level = blurred.at;
  if (x == 0) level[0] = beyond_edge(level[1], level[2], shape.width, border);
  UNROLL for (int i = 1; i <= 4; ++i) {
    if (x + i == shape.width) {
      level[i + 1] = beyond_edge(level[i], level[i - 1], shape.width, border);
    }
  }
  UNROLL for (int i = 0; i < 6; ++i) level[i] = source < 0 ? INTEGER_BIAS : level[i];
  return blurred;
}

// Makes `rows` rows from y on. `at` is in the tile, on the line above them. `plain` is a constant,
// and promises ROWS_PER_THREAD rows or two fewer, no border, and the magnitude.
DEVICE void walk_down(LOCAL const float* at, int x, int y, int rows, bool plain, FilterShape shape,
                      Chain chain, Taps taps, int radius, GLOBAL uchar* RESTRICT out) {
  const int component = plain ? COMPONENT_MAGNITUDE : chain.component;
  GLOBAL uchar* to = out + (y * shape.out_stride + 4 * x);
  Neighbours lines[ROWS_PER_THREAD + 2];
  UNROLL for (int j = 0; j < ROWS_PER_THREAD + 2; ++j) {
    if ((plain ? j == ROWS_PER_THREAD : j > 2) && j - 2 == rows) break;
    LOCAL const float* line = at + j * TILE_WIDTH;
    lines[j] = plain ? blur_line(line, taps, radius)
                     : blur_with_border(line, x, y - 1 + j, shape, chain.gradient_border, taps,
                                        radius);
    if (j < 2) continue;
    float values[4];
    UNROLL for (int i = 0; i < 4; ++i) {
      values[i] = component_of(gradient_at(lines[j - 2], lines[j - 1], lines[j], i), component);
    }
    store_4_floats(to, gather(values));
    to += shape.out_stride;
  }
}

DEVICE void blur_and_differentiate(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out,
                                   FilterShape shape, Chain chain, Taps taps, int radius,
                                   LOCAL float* tile, LOCAL int* row_offsets) {
  const int left = group_x() * (TILE_WIDTH - 2 * HALO(radius)) - HALO(radius);
  const int top = group_y() * (TILE_ROWS - 2) - 1;
  const int tile_x = 4 * local_x();
  const int tile_y = ROWS_PER_THREAD * local_y();
  const int x = left + tile_x;
  const bool in_image = x >= 0 && x < shape.width;
  LOCAL float* lines = tile + tile_y * TILE_WIDTH;

  find_rows(row_offsets, top, radius, shape);
  if (in_image) {
    blur_columns(in + x * CHANNELS, row_offsets + tile_y, chain.luma, taps, radius, lines + tile_x);
  }
  group_barrier();
  extend_lines(lines, left, radius, 1, shape);
  group_barrier();

  const int y = top + tile_y + 1;
  const int rows = min(ROWS_PER_THREAD, TILE_ROWS - 2 - tile_y);
  if (!in_image || y >= shape.height) return;
  if (tile_x < HALO(radius) || tile_x >= TILE_WIDTH - HALO(radius)) return;
  const bool inside =
      left >= 0 && left + TILE_WIDTH <= shape.width && y > 0 && y + rows < shape.height;
  if (inside && chain.component == COMPONENT_MAGNITUDE) {
    walk_down(lines + tile_x, x, y, rows, true, shape, chain, taps, radius, out);
  } else {
    walk_down(lines + tile_x, x, y, min(rows, shape.height - y), false, shape, chain, taps, radius,
              out);
  }
}

// A blur runs in the smallest of these that holds it, so a change of taps compiles nothing.
#define BLURRED_GRADIENT_KERNEL(radius)                                                       \
  ROOMY_KERNEL(THREADS_X, THREADS_Y, radius <= 3 ? RESIDENT_GROUPS : RESIDENT_GROUPS / 2)     \
  void blurred_gradient_##radius(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out, \
                                 FilterShape shape, Chain chain, Taps taps) {                 \
    SHARED float tile[TILE_ROWS * TILE_WIDTH];                                                \
    SHARED int row_offsets[TILE_ROWS + 2 * radius];                                           \
    blur_and_differentiate(in, out, shape, chain, taps, radius, tile, row_offsets);           \
  }

BLURRED_GRADIENT_KERNEL(2)
BLURRED_GRADIENT_KERNEL(3)
BLURRED_GRADIENT_KERNEL(5)
BLURRED_GRADIENT_KERNEL(7)
