// Sums over the coordinates of a component's pixels. They are integers, so the order of the
// additions does not matter, and every back end gets the same.

// Of pixels in a cell or a tile, relative to its corner. The box includes its right and bottom.
typedef struct {
  int area, x, y, xx, xy, yy;
  int left, top, right, bottom;
} SmallMoments;

// In the image. The largest image's sums stay below 2^58.
typedef struct {
  uint64 x, y, xx, xy, yy;
  int area;
  int left, top, right, bottom;
  int padding;
} Moments;

// The column sums of some bits of a cell are one word: their number, the sum of their columns, and
// the sum of the squares. Each field has room for both rows. A table holds them for each value of
// each of a row's four bytes.
#define COUNT_SHIFT 25
#define SUM_SHIFT 15
#define BYTE_VALUES 256

DEVICE int count_field(uint sums) { return (int)(sums >> COUNT_SHIFT); }
DEVICE int sum_field(uint sums) { return (int)((sums & ((1u << COUNT_SHIFT) - 1)) >> SUM_SHIFT); }
DEVICE int squares_field(uint sums) { return (int)(sums & ((1u << SUM_SHIFT) - 1)); }

DEVICE uint column_sums(GLOBAL const uint* RESTRICT table, uint bits) {
  uint sums = 0;
  UNROLL for (int byte = 0; byte < CELL_COLUMNS / 8; ++byte) {
    sums += table[byte * BYTE_VALUES + (bits >> (8 * byte)) % BYTE_VALUES];
  }
  return sums;
}

// Of the pixels in one or more of a cell's segments.
DEVICE SmallMoments measure_segments(GLOBAL const uint* RESTRICT table, Cell cell, uint segments) {
  const uint upper = column_sums(table, cell.upper & segments);
  const uint lower = column_sums(table, cell.lower & segments);
  SmallMoments sums;
  sums.area = count_field(upper + lower);
  sums.x = sum_field(upper + lower);
  sums.xx = squares_field(upper + lower);
  sums.y = sums.yy = count_field(lower);
  sums.xy = sum_field(lower);
  sums.left = lowest_bit(segments);
  sums.right = highest_bit(segments);
  sums.top = upper != 0 ? 0 : 1;
  sums.bottom = lower != 0 ? 1 : 0;
  return sums;
}

DEVICE Moments translate(SmallMoments sums, int corner_x, int corner_y) {
  const uint64 x = corner_x;
  const uint64 y = corner_y;
  Moments moved;
  moved.area = sums.area;
  moved.x = sums.x + x * sums.area;
  moved.y = sums.y + y * sums.area;
  moved.xx = sums.xx + x * (sums.x + moved.x);
  moved.xy = sums.xy + x * sums.y + y * moved.x;
  moved.yy = sums.yy + y * (sums.y + moved.y);
  moved.left = sums.left + corner_x;
  moved.top = sums.top + corner_y;
  moved.right = sums.right + corner_x;
  moved.bottom = sums.bottom + corner_y;
  moved.padding = 0;
  return moved;
}

// Which components are reported. Of more than `rows`, the largest are kept.
typedef struct {
  int area_min;
  int area_max;
  int rows;
} Limits;

DEVICE bool is_within(Limits limits, int area) {
  return area >= limits.area_min && area <= limits.area_max;
}

// The components that are larger than `area` are kept, and the first `ties` that have just that
// area. With room for all, both are 0.
typedef struct {
  int area;
  int ties;
} Cutoff;
