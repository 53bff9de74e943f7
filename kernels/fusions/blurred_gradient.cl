// Grey, Gaussian and Sobel in one kernel, which rounds where the three stages do. CHANNELS is the
// input's bytes per pixel. It follows color/color.cl, separable/tile.cl and sobel/gradient.cl.
//
// A group filters the grey columns of a tile into shared memory. Each thread then walks down four
// adjacent pixels: it blurs them and a neighbour on each side, and takes the gradient of the last
// three lines. The tile's first and last line serve only as neighbours.

#define TILE_ROWS (THREADS_Y * ROWS_PER_THREAD)
#define HALO(radius) ROUND_UP((radius) + 1, 4)

// A float of 2^8 has steps of 2^-WEIGHT_BITS, so a weighted sum in its low bits reads as levels.
#define LUMA_BIAS 256.0f
#define LUMA_BIAS_BITS 0x43800000

typedef struct {
  PixelWeights luma;
  int component;
  int gradient_border;
} Chain;

DEVICE float gray_level(uint pixel, PixelWeights luma) {
  const uint sum = weigh_pixel(pixel, luma, luma.bias + LUMA_BIAS_BITS);
  return as_float(sum & (~0u << WEIGHT_BITS)) - LUMA_BIAS;
}

// Four adjacent pixels, or zeros when `mask` is 0.
DEVICE float4 load_gray(GLOBAL const uchar* from, PixelWeights luma, uint mask) {
#if CHANNELS == 1
  return load_samples(from, 1, mask);
#else
#if CHANNELS == 4
  const uint4 words = load_16_bytes(from);
  const uint pixel[4] = {words.x & mask, words.y & mask, words.z & mask, words.w & mask};
#else
  uint pixel[4];
  unpack_triples(load_4_bytes(from) & mask, load_4_bytes(from + 4) & mask,
                 load_4_bytes(from + 8) & mask, pixel);
#endif
  return make_float4(gray_level(pixel[0], luma), gray_level(pixel[1], luma),
                     gray_level(pixel[2], luma), gray_level(pixel[3], luma));
#endif
}

DEVICE void blur_columns(GLOBAL const uchar* RESTRICT from, LOCAL const int* row_offsets,
                         PixelWeights luma, Taps taps, int radius, LOCAL float* to) {
  float4 sums[ROWS_PER_THREAD];
  UNROLL for (int i = 0; i < ROWS_PER_THREAD + 2 * radius; ++i) {
    const uint mask = border_mask(row_offsets[i]);
    const float4 levels = load_gray(from + (row_offsets[i] & mask), luma, mask);
    add_to_columns(sums, ROWS_PER_THREAD, levels, i, taps, radius);
  }
  store_lines(to, sums, ROWS_PER_THREAD);
}

// Adding INTEGER_BIAS rounds a level. It stays on, since the gradient takes only differences.
DEVICE Neighbours blur_line(LOCAL const float* at, Taps taps, int radius) {
  float window[2 * HALO(MAX_RADIUS) + 4];
  UNROLL for (int i = 0; i <= 2 * HALO(radius); i += 4) {
    spread(*(LOCAL const float4*)(at - HALO(radius) + i), window + i);
  }
  Neighbours blurred;
  UNROLL for (int i = 0; i < 6; ++i) {
    float sum = 0.0f;
    UNROLL for (int distance = -radius; distance <= radius; ++distance) {
      sum = fma(taps.row[MAX_RADIUS + distance], window[HALO(radius) - 1 + i + distance], sum);
    }
    blurred.at[i] = sum + INTEGER_BIAS;
  }
  return blurred;
}

DEVICE float beyond_edge(float edge, float inner, int width, int border) {
  if (border == BORDER_ZERO) return INTEGER_BIAS;
  return border == BORDER_REPLICATE || width == 1 ? edge : inner;
}

// Row y around pixel x, for a thread whose pixels may have a neighbour outside the image. `tile`
// points to pixel x of the tile's first line, which is row `top`.
DEVICE Neighbours blur_at_edge(LOCAL const float* tile, int top, int x, int y, FilterShape shape,
                               int border, Taps taps, int radius) {
  const int source = near_border_index(y, shape.height, border);
  Neighbours blurred = blur_line(tile + max(source - top, 0) * TILE_WIDTH, taps, radius);
  float* at = blurred.at;
  if (x == 0) at[0] = beyond_edge(at[1], at[2], shape.width, border);
  UNROLL for (int i = 1; i <= 4; ++i) {
    if (x + i == shape.width) at[i + 1] = beyond_edge(at[i], at[i - 1], shape.width, border);
  }
  UNROLL for (int i = 0; i < 6; ++i) at[i] = source < 0 ? INTEGER_BIAS : at[i];
  return blurred;
}

DEVICE void store_gradient(GLOBAL uchar* to, const Neighbours* lines, int component) {
  float values[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    values[i] = component_of(gradient_at(lines[0], lines[1], lines[2], i), component);
  }
  store_4_floats(to, gather(values));
}

// The usual case: the magnitude of `rows` rows that touch no edge. `at` is on the line above them.
DEVICE void walk_inside(LOCAL const float* at, int rows, Taps taps, int radius,
                        GLOBAL uchar* RESTRICT to, int stride) {
  Neighbours lines[ROWS_PER_THREAD + 2];
  UNROLL for (int j = 0; j < ROWS_PER_THREAD + 2; ++j) {
    if (j == ROWS_PER_THREAD && rows < ROWS_PER_THREAD) break;
    lines[j] = blur_line(at + j * TILE_WIDTH, taps, radius);
    if (j >= 2) store_gradient(to + (j - 2) * stride, lines + j - 2, COMPONENT_MAGNITUDE);
  }
}

DEVICE void walk_anywhere(LOCAL const float* tile, int top, int x, int y, int rows,
                          FilterShape shape, Chain chain, Taps taps, int radius,
                          GLOBAL uchar* RESTRICT out) {
  Neighbours lines[3] = {{{0.0f}}, {{0.0f}}, {{0.0f}}};
  const int end = min(y + rows, shape.height);
  NO_UNROLL for (int below = y - 1; below <= end; ++below) {
    lines[0] = lines[1];
    lines[1] = lines[2];
    lines[2] = blur_at_edge(tile, top, x, below, shape, chain.gradient_border, taps, radius);
    if (below > y) {
      store_gradient(out + ((below - 1) * shape.out_stride + 4 * x), lines, chain.component);
    }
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

  find_rows(row_offsets, top - radius, TILE_ROWS + 2 * radius, shape);
  if (in_image) {
    blur_columns(in + x * CHANNELS, row_offsets + tile_y, chain.luma, taps, radius, lines + tile_x);
  }
  group_barrier();
  extend_lines(lines, ROWS_PER_THREAD, left, radius, 1, shape);
  group_barrier();

  const int y = top + tile_y + 1;
  const int rows = min(ROWS_PER_THREAD, TILE_ROWS - 2 - tile_y);
  if (!in_image || y >= shape.height) return;
  if (tile_x < HALO(radius) || tile_x >= TILE_WIDTH - HALO(radius)) return;
  const bool inside =
      left >= 0 && left + TILE_WIDTH <= shape.width && y > 0 && y + rows < shape.height;
  if (inside && chain.component == COMPONENT_MAGNITUDE) {
    walk_inside(lines + tile_x, rows, taps, radius, out + (y * shape.out_stride + 4 * x),
                shape.out_stride);
  } else {
    walk_anywhere(tile + tile_x, top, x, y, rows, shape, chain, taps, radius, out);
  }
}

// A blur runs in the smallest of these that holds it, so a change of taps compiles nothing.
#define BLURRED_GRADIENT_KERNEL(radius)                                                       \
  KERNEL(THREADS_X, THREADS_Y)                                                                \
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
