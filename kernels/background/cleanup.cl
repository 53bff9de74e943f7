// From outliers to the mask: a 3x3 majority, and then a 3x3 opening. The held pixels are the mask,
// dilated by one. A row of a patch is worked on in one word, with a margin on both sides.

#define MARGIN_BITS 8
// The patch, and those above and below it.
#define WINDOW_ROWS (3 * PATCH_ROWS)

typedef struct {
  uint64 mask;
  uint64 held;
} CleanPatch;

DEVICE uint64 patch_or_none(GLOBAL const uint64* mask, int column, int patch_row,
                            Settings settings) {
  const bool exists = column >= 0 && column < settings.columns && patch_row >= 0 &&
                      patch_row < settings.rows * CELL_PATCHES;
  return exists ? mask[patch_index(column, patch_row, settings)] : 0;
}

// Fewer outliers than this make no foreground. Most patches have fewer around them.
DEVICE int least_outliers(Settings settings) {
  if (settings.cleanup == CLEANUP_NONE) return 1;
  return settings.cleanup == CLEANUP_MAJORITY ? 5 : 9;
}

// `around` is 3x3 patches, row after row.
DEVICE void fill_window(uint* window, const uint64* around) {
  UNROLL for (int patch = 0; patch < 3; ++patch) {
    const uint64 left = around[3 * patch];
    const uint64 middle = around[3 * patch + 1];
    const uint64 right = around[3 * patch + 2];
    UNROLL for (int row = 0; row < PATCH_ROWS; ++row) {
      const int first = row * CELL_SIDE;
      window[patch * PATCH_ROWS + row] =
          (((uint)(left >> first) & ROW_BITS) >> (CELL_SIDE - MARGIN_BITS)) |
          (((uint)(middle >> first) & ROW_BITS) << MARGIN_BITS) |
          ((uint)(right >> first) << (CELL_SIDE + MARGIN_BITS));
    }
  }
}

DEVICE uint two_of_three(uint a, uint b, uint c) { return (a & b) | (c & (a | b)); }

// Five or more of nine, with each column of three summed into a low and a high bit.
DEVICE uint majority_row(uint above, uint row, uint below) {
  const uint low = above ^ row ^ below;
  const uint high = two_of_three(above, row, below);
  const uint ones = (low << 1) ^ low ^ (low >> 1);
  const uint twos_of_low = two_of_three(low << 1, low, low >> 1);
  const uint twos_of_high = (high << 1) ^ high ^ (high >> 1);
  const uint fours = two_of_three(high << 1, high, high >> 1);
  return (fours & (ones | twos_of_low | twos_of_high)) | (ones & twos_of_low & twos_of_high);
}

DEVICE uint eroded_row(uint above, uint row, uint below) {
  const uint all = above & row & below;
  return (all << 1) & all & (all >> 1);
}

DEVICE uint dilated_row(uint above, uint row, uint below) {
  const uint any = above | row | below;
  return (any << 1) | any | (any >> 1);
}

// Each filter leaves one row less valid at each end of the window.
#define FILTER_WINDOW(window, filter)                               \
  {                                                                 \
    uint above = (window)[0];                                       \
    UNROLL for (int row = 1; row < WINDOW_ROWS - 1; ++row) {        \
      const uint original = (window)[row];                          \
      (window)[row] = filter(above, original, (window)[row + 1]);   \
      above = original;                                             \
    }                                                               \
  }

DEVICE uint64 middle_patch(const uint* window) {
  uint64 patch = 0;
  UNROLL for (int row = 0; row < PATCH_ROWS; ++row) {
    patch |= (uint64)((window[PATCH_ROWS + row] >> MARGIN_BITS) & ROW_BITS) << (row * CELL_SIDE);
  }
  return patch;
}

DEVICE CleanPatch clean_patch(GLOBAL const uint64* outliers, int column, int patch_row,
                              Settings settings) {
  uint64 around[9];
  int count = 0;
  UNROLL for (int i = 0; i < 9; ++i) {
    around[i] = patch_or_none(outliers, column + i % 3 - 1, patch_row + i / 3 - 1, settings);
    count += count_bits(around[i]);
  }
  CleanPatch clean = {0, 0};
  if (count < least_outliers(settings)) return clean;

  uint window[WINDOW_ROWS];
  fill_window(window, around);
  if (settings.cleanup != CLEANUP_NONE) FILTER_WINDOW(window, majority_row)
  if (settings.cleanup == CLEANUP_OPEN) {
    FILTER_WINDOW(window, eroded_row)
    FILTER_WINDOW(window, dilated_row)
  }
  clean.mask = middle_patch(window);
  FILTER_WINDOW(window, dilated_row)
  clean.held = middle_patch(window) & patch_in_frame(column, patch_row, settings);
  return clean;
}

// Four bits as four bytes of 0 or 255.
DEVICE uint bits_to_bytes(uint bits) { return (((bits & 0xf) * 0x00204081u) & 0x01010101u) * 0xff; }
