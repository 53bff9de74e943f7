// The median of 3x3, wholly in registers. A thread makes 16 bytes of up to MAX_ROWS rows.
// With each row of a window sorted, its median is that of three samples: the largest of the lows,
// the median of the middles and the smallest of the highs.

#define OWN_WORDS 4
#define UNITS (OWN_WORDS * PLANES)
// On each side of the thread's own: enough for a pixel, and the byte that the even plane adds.
#define REACH_BYTES (PIXEL_BYTES + PLANES - 1)
#define SIDE_WORDS (REACH_BYTES <= 4 ? 1 : REACH_BYTES <= 8 ? 2 : 4)
#define ROW_WORDS (OWN_WORDS + 2 * SIDE_WORDS)

typedef struct {
  uint low;
  uint middle;
  uint high;
} Sorted;

DEVICE Sorted sort_three(uint a, uint b, uint c, MedianShape shape) {
  Sorted sorted;
  sorted.low = smaller(smaller(a, b), c);
  sorted.high = larger(larger(a, b), c);
  sorted.middle = remaining(remaining(a, b, sorted.low, shape), c, sorted.high, shape);
  return sorted;
}

DEVICE uint median_of_rows(Sorted a, Sorted b, Sorted c, MedianShape shape) {
  const uint low = larger(larger(a.low, b.low), c.low);
  const uint high = smaller(smaller(a.high, b.high), c.high);
  const uint middle = sort_three(a.middle, b.middle, c.middle, shape).middle;
  return sort_three(low, middle, high, shape).middle;
}

DEVICE void load_row(GLOBAL const uchar* from, int x, int row_bytes, uint* row) {
  const int after = x + 4 * OWN_WORDS;
  load_words(from + max(x - 4 * SIDE_WORDS, 0), SIDE_WORDS, row);
  load_words(from + x, OWN_WORDS, row + SIDE_WORDS);
  load_words(from + (after < row_bytes ? after : x), SIDE_WORDS, row + SIDE_WORDS + OWN_WORDS);
}

// The pixel before the row's start, and the one after its end, become copies of their neighbours.
DEVICE void replicate_edges(int x, int row_bytes, uint* row) {
  UNROLL for (int i = 0; i < SIDE_WORDS; ++i) {
    if (x == 0) row[i] = word_at(row, 4 * i + PIXEL_BYTES);
  }
  if (x + 4 * OWN_WORDS + PIXEL_BYTES <= row_bytes) return;
  UNROLL for (int i = ROW_WORDS - 1; i >= SIDE_WORDS; --i) {
    const uint inside = low_bytes_mask(row_bytes - x - 4 * (i - SIDE_WORDS));
    row[i] = (row[i] & inside) | (word_at(row, 4 * i - PIXEL_BYTES) & ~inside);
  }
}

DEVICE void sort_row(const uint* row, MedianShape shape, Sorted* sorted) {
  uint keys[ROW_WORDS];
  UNROLL for (int i = 0; i < ROW_WORDS; ++i) keys[i] = key_of(row[i]);
  UNROLL for (int unit = 0; unit < UNITS; ++unit) {
    const int byte = 4 * (SIDE_WORDS + unit / PLANES) + unit % PLANES - (PLANES - 1);
    sorted[unit] = sort_three(word_at(keys, byte - PIXEL_BYTES), word_at(keys, byte),
                              word_at(keys, byte + PIXEL_BYTES), shape);
  }
}

DEVICE uint4 medians_of(const Sorted* a, const Sorted* b, const Sorted* c, MedianShape shape) {
  uint units[UNITS];
  UNROLL for (int i = 0; i < UNITS; ++i) units[i] = median_of_rows(a[i], b[i], c[i], shape);
  uint words[OWN_WORDS];
  UNROLL for (int i = 0; i < OWN_WORDS; ++i) {
    words[i] = bits_of(join_planes(units[i * PLANES], units[i * PLANES + PLANES - 1]));
  }
  return make_uint4(words[0], words[1], words[2], words[3]);
}

// Loops run to a constant, since a compiler may unroll them before it knows the kernel's `count`.
DEVICE void filter_rows(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out,
                        MedianShape shape, int count) {
  const int row_bytes = shape.width * PIXEL_BYTES;
  const int x = global_x() * 4 * OWN_WORDS;
  const int top = global_y() * count;
  if (x >= row_bytes || top >= shape.height) return;

  uint rows[MAX_ROWS + 2][ROW_WORDS];
  UNROLL for (int i = 0; i < MAX_ROWS + 2; ++i) {
    const int y = clamp(top + i - 1, 0, shape.height - 1);
    if (i < count + 2) load_row(in + y * shape.in_stride, x, row_bytes, rows[i]);
  }
  if (x == 0 || x + 4 * OWN_WORDS + PIXEL_BYTES > row_bytes) {
    UNROLL for (int i = 0; i < MAX_ROWS + 2; ++i) {
      if (i < count + 2) replicate_edges(x, row_bytes, rows[i]);
    }
  }

  Sorted sorted[MAX_ROWS + 2][UNITS];
  sort_row(rows[0], shape, sorted[0]);
  sort_row(rows[1], shape, sorted[1]);
  UNROLL for (int i = 0; i < MAX_ROWS; ++i) {
    if (i >= count) continue;
    sort_row(rows[i + 2], shape, sorted[i + 2]);
    const uint4 medians = medians_of(sorted[i], sorted[i + 1], sorted[i + 2], shape);
    if (top + i < shape.height) store_16_bytes(out + (top + i) * shape.out_stride + x, medians);
  }
}

// A small image needs many short threads to fill a GPU.
ROOMY_KERNEL(THREADS_X, THREADS_Y, RESIDENT_GROUPS)
void median_3_small(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out,
                    MedianShape shape) {
  filter_rows(in, out, shape, 1);
}

ROOMY_KERNEL(THREADS_X, THREADS_Y, RESIDENT_GROUPS)
void median_3_large(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out,
                    MedianShape shape) {
  filter_rows(in, out, shape, MAX_ROWS);
}
