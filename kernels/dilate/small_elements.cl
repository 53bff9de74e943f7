// The commonest elements, wholly in registers. A thread makes 16 bytes of each of SMALL_ROWS rows.

// Loops run to this constant, since a compiler may unroll them before it knows the kernel's radius.
#define MAX_RADIUS 2
#define SMALL_WORDS 4
// A row in registers has room for this many words on each side of the thread's own.
#define SIDE_WORDS 4
#define ROW_WORDS (SMALL_WORDS + 2 * SIDE_WORDS)

// The thread's words of row `y`, and enough on each side for `radius`.
DEVICE void load_row(GLOBAL const uchar* in, MorphologyShape shape, int x, int y, int radius,
                     uint* row) {
  const int reach = radius * PIXEL_BYTES;
  const int side = reach <= 4 ? 1 : reach <= 8 ? 2 : 4;
  const int after = x + 4 * SMALL_WORDS;
  GLOBAL const uchar* from = in + clamp(y, 0, shape.height - 1) * shape.in_stride;
  UNROLL for (int i = 0; i < ROW_WORDS; ++i) row[i] = 0;
  load_words(from + max(x - 4 * side, 0), side, row + SIDE_WORDS - side);
  load_words(from + x, SMALL_WORDS, row + SIDE_WORDS);
  load_words(from + (after < shape.row_bytes ? after : x), side, row + SIDE_WORDS + SMALL_WORDS);
  UNROLL for (int i = 0; i < ROW_WORDS; ++i) {
    row[i] = entering(row[i], bytes_between(x + 4 * (i - SIDE_WORDS), 0, shape.row_bytes), shape);
  }
}

// Hexadecimal digit i of `reaches` says how far the element's rows at distance i reach sideways.
DEVICE uint largest_in_row(const uint* row, int unit, int distance, int reaches) {
  const int byte = 4 * (SIDE_WORDS + unit / PLANES) + unit % PLANES - (PLANES - 1);
  const int reach = (reaches >> (4 * distance)) & 0xf;
  uint kept = word_at(row, byte);
  UNROLL for (int i = 1; i <= MAX_RADIUS; ++i) {
    if (i > reach) continue;
    kept = larger(kept, word_at(row, byte - i * PIXEL_BYTES));
    kept = larger(kept, word_at(row, byte + i * PIXEL_BYTES));
  }
  return kept;
}

DEVICE void store_row(GLOBAL uchar* out, MorphologyShape shape, int x, int y, const uint* units) {
  uint words[SMALL_WORDS];
  UNROLL for (int i = 0; i < SMALL_WORDS; ++i) {
    words[i] = join_planes(units[i * PLANES], units[i * PLANES + PLANES - 1]);
  }
  if (shape.border == BORDER_ZERO) {
    UNROLL for (int i = 0; i < SMALL_WORDS; ++i) {
      words[i] = with_zero_border(words[i], x + 4 * i, y, shape);
    }
  }
  if (y >= shape.height) return;
  const uint flip = shape.reversal;
  store_16_bytes(out + y * shape.out_stride + x,
                 make_uint4(words[0] ^ flip, words[1] ^ flip, words[2] ^ flip, words[3] ^ flip));
}

DEVICE void small_element(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out,
                          MorphologyShape shape, int radius, int reaches) {
  const int x = global_x() * 4 * SMALL_WORDS;
  const int top = global_y() * SMALL_ROWS;
  if (x >= shape.row_bytes || top >= shape.height) return;

  uint kept[SMALL_ROWS][SMALL_WORDS * PLANES];
  UNROLL for (int y = -MAX_RADIUS; y < SMALL_ROWS + MAX_RADIUS; ++y) {
    if (y < -radius || y >= SMALL_ROWS + radius) continue;
    uint row[ROW_WORDS];
    load_row(in, shape, x, top + y, radius, row);
    UNROLL for (int i = 0; i < SMALL_ROWS; ++i) {
      const int distance = y < i ? i - y : y - i;
      if (distance > radius) continue;
      UNROLL for (int unit = 0; unit < SMALL_WORDS * PLANES; ++unit) {
        const uint found = largest_in_row(row, unit, distance, reaches);
        kept[i][unit] = y == i - radius ? found : larger(kept[i][unit], found);
      }
    }
  }
  UNROLL for (int i = 0; i < SMALL_ROWS; ++i) store_row(out, shape, x, top + i, kept[i]);
}

#define SMALL_ELEMENT(name, radius, reaches)                                                      \
  ROOMY_KERNEL(SMALL_THREADS_X, SMALL_THREADS_Y, SMALL_GROUPS)                                    \
  void name(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out, MorphologyShape shape) { \
    small_element(in, out, shape, radius, reaches);                                               \
  }

SMALL_ELEMENT(rect_3, 1, 0x11)
SMALL_ELEMENT(cross_3, 1, 0x01)
SMALL_ELEMENT(rect_5, 2, 0x222)
SMALL_ELEMENT(ellipse_5, 2, 0x022)
