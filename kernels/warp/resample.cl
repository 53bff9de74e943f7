// A group makes one tile of tile_map.hpp, and a thread part of one column. The tile's window is
// copied to local memory with the border filled in, so that a pixel needs no test and no scattered
// load. The tile leaves through local memory too, in whole vectors.

#define THREADS (TILE_SIDE * THREAD_ROWS)
#define ROWS_PER_THREAD (TILE_SIDE / THREAD_ROWS)
#define TILE_ROW_BYTES (TILE_SIDE * PIXEL_BYTES)
#define TILE_ROW_VECTORS (TILE_ROW_BYTES / 16)
#define ROWS_PER_COPY (THREADS / WINDOW_ROW_VECTORS)
#define COPIES ((WINDOW_SIDE + ROWS_PER_COPY - 1) / ROWS_PER_COPY)

#define TILE_OUTSIDE 0
#define TILE_FITTED 1

typedef struct {
  float4 differences[8];
  int4 window;  // Left, top, width and height.
  int4 facts;   // Kind, first listed position, pitch and padding.
} Tile;

typedef struct {
  int in_width;
  int in_height;
  int in_stride;
  int out_height;
  int out_stride;
  uint fill_word;
} Frame;

DEVICE int thread_index() { return local_y() * TILE_SIDE + local_x(); }

// The first `bytes` of `word`, which may be none or all, and then those of `rest`.
DEVICE uint first_bytes(uint word, int bytes, uint rest) {
  const uint kept = bytes >= 4 ? ~0u : (1u << 8 * max(bytes, 0)) - 1;
  return (word & kept) | (rest & ~kept);
}

DEVICE void copy_window(GLOBAL const uchar* RESTRICT in, Frame frame, int4 window,
                        LOCAL uchar* copy, int pitch) {
  const int vector = thread_index() % WINDOW_ROW_VECTORS;
  const int first_row = thread_index() / WINDOW_ROW_VECTORS;
  const int byte = (window.x * PIXEL_BYTES & ~15) + 16 * vector;
  if (first_row >= ROWS_PER_COPY || byte >= (window.x + window.z) * PIXEL_BYTES) return;

  const int bytes_left = frame.in_width * PIXEL_BYTES - byte;
  const uint fill = frame.fill_word;
  const bool is_in_row = byte >= 0 && bytes_left > 0;
  const uint end_y = is_in_row ? clamp(window.y + window.w, 0, frame.in_height) : 0;
  uint4 loaded[COPIES];
  UNROLL for (int i = 0; i < COPIES; ++i) {
    const int y = window.y + first_row + i * ROWS_PER_COPY;
    loaded[i] = make_uint4(fill, fill, fill, fill);
    if ((uint)y < end_y) loaded[i] = load_16_bytes(in + (y * frame.in_stride + byte));
  }
  if (bytes_left < 16) {
    UNROLL for (int i = 0; i < COPIES; ++i) {
      loaded[i] = make_uint4(first_bytes(loaded[i].x, bytes_left, fill),
                             first_bytes(loaded[i].y, bytes_left - 4, fill),
                             first_bytes(loaded[i].z, bytes_left - 8, fill),
                             first_bytes(loaded[i].w, bytes_left - 12, fill));
    }
  }
  UNROLL for (int i = 0; i < COPIES; ++i) {
    const int row = first_row + i * ROWS_PER_COPY;
    if (row < window.w) *(LOCAL uint4*)(copy + row * pitch + 16 * vector) = loaded[i];
  }
}

// The threads of a column share the work on its eight differences.
DEVICE void evaluate_differences(GLOBAL const Tile* RESTRICT tile, LOCAL uint* differences) {
  const float column = (float)local_x();
  UNROLL for (int i = 0; i < 8 / THREAD_ROWS; ++i) {
    const int which = local_y() + i * THREAD_ROWS;
    const float4 c = tile->differences[which];
    differences[which * TILE_SIDE + local_x()] =
        round_to_int(((c.w * column + c.z) * column + c.y) * column + c.x);
  }
}

// One coordinate on its way down a column: the position, and its three differences.
DEVICE uint4 walk_from(LOCAL const uint* differences, uint row) {
  const uint first = differences[TILE_SIDE];
  const uint second = differences[2 * TILE_SIDE];
  const uint third = differences[3 * TILE_SIDE];
  const uint pairs = row * (row - 1) / 2;
  const uint triples = pairs * (row - 2) / 3;
  return make_uint4(differences[0] + row * first + pairs * second + triples * third,
                    first + row * second + pairs * third, second + row * third, third);
}

DEVICE uint4 step_down(uint4 walk) {
  return make_uint4(walk.x + walk.y, walk.y + walk.z, walk.z + walk.w, walk.w);
}

DEVICE Pixel sample_window(LOCAL const uchar* copy, int pitch, int first_byte, uint x, uint y) {
  const int at = first_byte + (y >> FITTED_BITS) * pitch + (x >> FITTED_BITS) * PIXEL_BYTES;
  Pixel top_left, top_right, bottom_left, bottom_right;
  load_local_pair(copy, at, &top_left, &top_right);
  if (NEAREST) return top_left;
  load_local_pair(copy + pitch, at, &bottom_left, &bottom_right);
  return blend(top_left, top_right, bottom_left, bottom_right, x << (32 - FITTED_BITS),
               y << (32 - FITTED_BITS));
}

DEVICE Pixel pixel_or_fill(GLOBAL const uchar* RESTRICT in, Frame frame, int x, int y) {
  if ((uint)x >= (uint)frame.in_width || (uint)y >= (uint)frame.in_height) {
    return fill_pixel(frame.fill_word);
  }
  return load_global_pixel(in + (y * frame.in_stride + x * PIXEL_BYTES));
}

DEVICE Pixel sample_image(GLOBAL const uchar* RESTRICT in, Frame frame, int4 window, uint2 position,
                          int fraction_bits) {
  const int x = window.x + (int)(position.x >> fraction_bits);
  const int y = window.y + (int)(position.y >> fraction_bits);
  if (NEAREST) return pixel_or_fill(in, frame, x, y);
  return blend(pixel_or_fill(in, frame, x, y), pixel_or_fill(in, frame, x + 1, y),
               pixel_or_fill(in, frame, x, y + 1), pixel_or_fill(in, frame, x + 1, y + 1),
               position.x << (32 - fraction_bits), position.y << (32 - fraction_bits));
}

DEVICE void store_tile(GLOBAL uchar* RESTRICT out, Frame frame, LOCAL const uchar* made,
                       bool is_outside) {
  const uint fill = frame.fill_word;
  UNROLL for (int first = 0; first < TILE_SIDE * TILE_ROW_VECTORS; first += THREADS) {
    const uint index = first + thread_index();
    const int y = group_y() * TILE_SIDE + index / TILE_ROW_VECTORS;
    const int byte = group_x() * TILE_ROW_BYTES + 16 * (index % TILE_ROW_VECTORS);
    if (index >= TILE_SIDE * TILE_ROW_VECTORS || y >= frame.out_height) continue;
    uint4 vector = make_uint4(fill, fill, fill, fill);
    if (!is_outside) vector = ((LOCAL const uint4*)made)[index];
    store_16_bytes(out + (y * frame.out_stride + byte), vector);
  }
}

KERNEL(TILE_SIDE, THREAD_ROWS)
void resample(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out, Frame frame,
              GLOBAL const Tile* RESTRICT tiles, GLOBAL const uint2* RESTRICT listed) {
  // The last pixel's load may reach a word further.
  SHARED uchar copy[16 * WINDOW_VECTORS + 16];
  SHARED uchar made[TILE_SIDE * TILE_ROW_BYTES];
  SHARED uint differences[8 * TILE_SIDE];

  GLOBAL const Tile* tile = tiles + (group_y() * groups_x() + group_x());
  const int4 window = tile->window;
  const int4 facts = tile->facts;
  const int kind = facts.x;
  const int pitch = facts.z;
  const bool is_copied = WINDOW_VECTORS > 0 && pitch > 0;
  evaluate_differences(tile, differences);
  if (is_copied) copy_window(in, frame, window, copy, pitch);
  group_barrier();

  const int first_row = local_y() * ROWS_PER_THREAD;
  LOCAL uchar* to = made + first_row * TILE_ROW_BYTES + local_x() * PIXEL_BYTES;
  uint4 x = walk_from(differences + local_x(), first_row);
  uint4 y = walk_from(differences + 4 * TILE_SIDE + local_x(), first_row);
  if (is_copied) {
    UNROLL for (int i = 0; i < ROWS_PER_THREAD; ++i, x = step_down(x), y = step_down(y)) {
      const Pixel pixel = sample_window(copy, pitch, window.x * PIXEL_BYTES & 15, x.x, y.x);
      store_local_pixel(to + i * TILE_ROW_BYTES, pixel);
    }
  } else if (kind == TILE_FITTED) {
    NO_UNROLL for (int i = 0; i < ROWS_PER_THREAD; ++i, x = step_down(x), y = step_down(y)) {
      const Pixel pixel = sample_image(in, frame, window, make_uint2(x.x, y.x), FITTED_BITS);
      store_local_pixel(to + i * TILE_ROW_BYTES, pixel);
    }
  } else if (kind != TILE_OUTSIDE) {
    const int first = facts.y + first_row * TILE_SIDE + local_x();
    NO_UNROLL for (int i = 0; i < ROWS_PER_THREAD; ++i) {
      const uint2 position = listed[first + i * TILE_SIDE];
      const Pixel pixel = sample_image(in, frame, window, position, LISTED_BITS);
      store_local_pixel(to + i * TILE_ROW_BYTES, pixel);
    }
  }
  group_barrier();
  store_tile(out, frame, made, kind == TILE_OUTSIDE);
}
