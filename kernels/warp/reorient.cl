// Flips and quarter turns. A group copies a square of the input to local memory, and gathers the
// output from there, so that both images are accessed in aligned vectors.

#define PIXEL_BYTES (CHANNELS * SAMPLE_BYTES)
// The square is gathered in units that never straddle two pixels.
#define UNIT_BYTES (CHANNELS == 3 ? SAMPLE_BYTES : PIXEL_BYTES)
#define PIXEL_UNITS (PIXEL_BYTES / UNIT_BYTES)
#define VECTOR_UNITS (16 / UNIT_BYTES)
#define OUT_VECTORS (TILE_SIDE * PIXEL_BYTES / 16)
// A row of the square may begin anywhere in a vector.
#define IN_VECTORS (OUT_VECTORS + 1)
// An odd number of words spreads a column over the banks.
#define PITCH (16 * IN_VECTORS + 4)
#define LOADS ((TILE_SIDE * IN_VECTORS + THREADS - 1) / THREADS)

#if UNIT_BYTES == 1
typedef uchar Unit;
#elif UNIT_BYTES == 2
typedef ushort Unit;
#else
typedef uint Unit;
#endif

typedef struct {
  int first_x;
  int first_y;
  int step_x;
  int step_y;
  int transposes;
} Orientation;

// What lies outside the input is left out. It would end up outside the output.
DEVICE void copy_square(GLOBAL const uchar* RESTRICT in, int stride, int height, int left, int top,
                        LOCAL uchar* square) {
  const int end_byte = min((left + TILE_SIDE) * PIXEL_BYTES, stride);
  uint4 loaded[LOADS];
  UNROLL for (int i = 0; i < LOADS; ++i) {
    const uint index = local_x() + i * THREADS;
    const int y = top + (int)(index / IN_VECTORS);
    const int byte = (left * PIXEL_BYTES & ~15) + 16 * (int)(index % IN_VECTORS);
    const bool is_read = index < TILE_SIDE * IN_VECTORS && (uint)y < (uint)height &&
                         (uint)byte < (uint)end_byte;
    loaded[i] = is_read ? load_16_bytes(in + (y * stride + byte)) : make_uint4(0, 0, 0, 0);
  }
  UNROLL for (int i = 0; i < LOADS; ++i) {
    const uint index = local_x() + i * THREADS;
    if (index >= TILE_SIDE * IN_VECTORS) break;
    LOCAL uint* to = (LOCAL uint*)(square + 16 * index + 4 * (index / IN_VECTORS));
    to[0] = loaded[i].x;
    to[1] = loaded[i].y;
    to[2] = loaded[i].z;
    to[3] = loaded[i].w;
  }
}

// One vector of an output row, whose pixels lie `step` bytes apart from `first` on.
DEVICE uint4 gather(LOCAL const uchar* square, int first, int step, uint vector) {
  int starts[PIXEL_UNITS];
  UNROLL for (int i = 0; i < PIXEL_UNITS; ++i) {
    const uint unit = vector * VECTOR_UNITS + i;
    starts[i] = first + (int)(unit / PIXEL_UNITS) * step + (int)(unit % PIXEL_UNITS) * UNIT_BYTES;
  }
  uint words[4] = {0, 0, 0, 0};
  UNROLL for (int i = 0; i < VECTOR_UNITS; ++i) {
    const int at = starts[i % PIXEL_UNITS] + i / PIXEL_UNITS * step;
    const uint unit = *(LOCAL const Unit*)(square + at);
    words[i * UNIT_BYTES / 4] += unit << 8 * (i * UNIT_BYTES % 4);
  }
  return make_uint4(words[0], words[1], words[2], words[3]);
}

KERNEL(THREADS, 1)
void reorient(GLOBAL const uchar* RESTRICT in, int in_stride, int in_height,
              GLOBAL uchar* RESTRICT out, int out_stride, int out_height, Orientation turn) {
  SHARED uchar square[TILE_SIDE * PITCH];

  // The input's pixel that becomes the tile's first, and its place in the square.
  const int x = turn.first_x + turn.step_x * TILE_SIDE * (turn.transposes ? group_y() : group_x());
  const int y = turn.first_y + turn.step_y * TILE_SIDE * (turn.transposes ? group_x() : group_y());
  const int column = turn.step_x > 0 ? 0 : TILE_SIDE - 1;
  const int row = turn.step_y > 0 ? 0 : TILE_SIDE - 1;
  copy_square(in, in_stride, in_height, x - column, y - row, square);
  group_barrier();

  const int first = row * PITCH + ((x - column) * PIXEL_BYTES & 15) + column * PIXEL_BYTES;
  const int across = turn.transposes ? turn.step_y * PITCH : turn.step_x * PIXEL_BYTES;
  const int down = turn.transposes ? turn.step_x * PIXEL_BYTES : turn.step_y * PITCH;
  UNROLL for (int i = 0; i < TILE_SIDE * OUT_VECTORS / THREADS; ++i) {
    const uint index = local_x() + i * THREADS;
    const int tile_row = index / OUT_VECTORS;
    const uint vector = index % OUT_VECTORS;
    const int out_y = group_y() * TILE_SIDE + tile_row;
    const int byte = 16 * (group_x() * OUT_VECTORS + vector);
    const uint4 gathered = gather(square, first + tile_row * down, across, vector);
    if (out_y < out_height) store_16_bytes(out + (out_y * out_stride + byte), gathered);
  }
}
