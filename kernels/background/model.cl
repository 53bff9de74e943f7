// The model's layout, and the arithmetic on one pixel. Recordings store Scene, Cell, Outlines, the
// held patches and the levels, so those layouts must not change. All zeros is a model without
// frames.
//
// A level is a sample in fixed point. A cell is 16 x 16 pixels, and has four patches of 16 x 4. A
// patch of a mask is 64 bits, row after row. A pixel is held, and learns nothing, while it is in
// the last mask or next to it.

#define CELL_SIDE 16
#define PATCH_ROWS 4
#define CELL_PATCHES 4
#define ROW_BITS 0xffffu
#define LEVEL_FRACTION_BITS 8
#define MAX_THRESHOLD (1 << 22)
#define MAX_AGE 1024
// Levels of 32 bits drop this many in a patch's sum.
#define LEVEL_SUM_SHIFT(sample_bytes) ((sample_bytes) == 1 ? 0 : 6)

// Light changes by gain / 2^GAIN_BITS in a frame.
#define GAIN_BITS 19
#define MAX_GAIN_BITS 14
#define MAX_GAIN (1 << MAX_GAIN_BITS)
// The 1 of a ratio of light, and of a cell's factor on the threshold.
#define RATIO_BITS 14
#define RATIO_ONE (1 << RATIO_BITS)

#define PROBES 64
#define NO_LABEL 0x7fffffff
// How much doubt it takes for foreground to count as a ghost.
#define GHOST_DOUBT 4
#define FULL_TRUST 32

// A GPU then moves the struct 16 bytes at a time, instead of field by field.
#define VECTOR_ALIGNED __attribute__((aligned(16)))

#define CLEANUP_OPEN 0
#define CLEANUP_MAJORITY 1
#define CLEANUP_NONE 2

typedef struct {
  int width;
  int height;
  int columns;  // Of cells.
  int rows;
  int in_stride;
  int out_stride;
  int sample_bytes;
  float float_scale;  // From a float sample to a level.
  int lowest;         // The range of levels.
  int highest;
  int dim_level;  // A darker scene has the least contrast of one that is this bright.
  int sigmas;     // As ratios.
  int contrast;
  int rate_shift;  // A pixel learns 2^-rate_shift of its difference in a frame.
  int frozen;
  int cleanup;
} Settings;

typedef struct {
  int age;    // Frames learnt, up to MAX_AGE.
  int noise;  // The standard deviation of a pixel's level.
  int brightness;
  int drift;           // The gain by which the light changed in the last frame.
  int has_outlines;    // Whether the last frame measured the outlines.
  int probes[PROBES];  // Their levels in the last frame.
} Scene;

typedef struct VECTOR_ALIGNED {
  int gain;      // For its levels, in the next frame.
  int light;     // The logarithm of its last change of light beside the scene's, as a gain.
  int level;     // Its mean level, with pixels outside the frame as 0.
  int factor;    // On the scene's threshold.
  int outliers;  // Its pixels beyond the threshold in the last frame.
  int held;      // Where it had held pixels, as in CellSums.
  int label;     // Cells that foreground connects come to share one: the index of the first.
  short doubt;   // Grows while that foreground has no edge in the frame.
  short trust;   // Frames without foreground since it last had a ghost, up to FULL_TRUST.
} Cell;

// How many places on the outline of foreground were measured, and how many were edges in the frame.
typedef struct {
  int places;
  int edges;
  int model_edges;  // Those that were edges in the model instead.
  int ghost_edges;  // Those of them inside which the frame has the more usual level.
  int border;       // Pixels of foreground on the frame's border.
} Outline;

typedef struct VECTOR_ALIGNED {
  Outline of_label;  // Of all the cells that have this cell's index as their label.
  Outline own;
} Outlines;

// A change of light in the whole frame: a level becomes level * ratio + offset.
typedef struct {
  int ratio;
  int offset;
} Light;

// What comparing a patch leaves for the update of its cell.
typedef struct VECTOR_ALIGNED {
  int levels;       // See LEVEL_SUM_SHIFT.
  int differences;  // Of the pixels that are not held, each limited to the threshold.
  uint64 held;
} PatchSums;

DEVICE int magnitude(int value) { return max(value, -value); }

DEVICE int count_bits(uint64 bits) {
#if defined(FOVEA_HOST)
  return std::popcount(bits);
#elif defined(FOVEA_CUDA)
  return __popcll(bits);
#else
  return (int)popcount(bits);
#endif
}

// As dividend / divisor, for a positive divisor and a quotient within 2^GAIN_BITS. A GPU takes far
// longer to divide 64 bits than to correct a float's estimate.
DEVICE int small_quotient(int64 dividend, int64 divisor) {
  const int64 size = dividend < 0 ? -dividend : dividend;
  int quotient = (int)clamp((float)size / (float)divisor, 0.0f, (float)(1 << GAIN_BITS));
  const int64 rest = size - quotient * divisor;
  quotient += (rest >= divisor ? 1 : 0) - (rest < 0 ? 1 : 0);
  return dividend < 0 ? -quotient : quotient;
}

// For a level of 16 bits.
DEVICE int gained_short(int level, int gain) {
  return level + ((level * gain + (1 << (GAIN_BITS - 1))) >> GAIN_BITS);
}

DEVICE int scale_by_ratio(int value, int ratio) {
  return (int)(((int64)value * ratio + RATIO_ONE / 2) >> RATIO_BITS);
}

// It is rounded towards zero. NaN counts as 0.
DEVICE int float_level(float sample, Settings settings) {
  const float scaled = sample == sample ? sample * settings.float_scale : 0.0f;
  return (int)clamp(scaled, (float)settings.lowest, (float)settings.highest);
}

DEVICE int frame_level(GLOBAL const uchar* in, int x, int y, Settings settings) {
  GLOBAL const uchar* row = in + y * settings.in_stride;
  if (settings.sample_bytes == 1) return row[x] << LEVEL_FRACTION_BITS;
  if (settings.sample_bytes == 2) return ((GLOBAL const ushort*)row)[x] << LEVEL_FRACTION_BITS;
  return float_level(((GLOBAL const float*)row)[x], settings);
}

// The model has 16 bits for each pixel of an 8-bit image, and otherwise 32.
DEVICE int model_level(GLOBAL const uchar* levels, int x, int y, Settings settings) {
  const int index = y * settings.columns * CELL_SIDE + x;
  if (settings.sample_bytes == 1) return ((GLOBAL const ushort*)levels)[index];
  return ((GLOBAL const int*)levels)[index];
}

DEVICE int patch_index(int column, int patch_row, Settings settings) {
  return patch_row * settings.columns + column;
}

// Row y of a column of a mask. There are no bits outside the frame.
DEVICE uint mask_row(GLOBAL const uint64* mask, int column, int y, Settings settings) {
  const bool exists = column >= 0 && column < settings.columns && y >= 0 && y < settings.height;
  const uint64 patch = mask[exists ? patch_index(column, y / PATCH_ROWS, settings) : 0];
  return (uint)(patch >> ((uint)y % PATCH_ROWS * CELL_SIDE)) & (exists ? ROW_BITS : 0);
}

DEVICE bool mask_bit(GLOBAL const uint64* mask, int x, int y, Settings settings) {
  const uint row = mask_row(mask, x < 0 ? -1 : x / CELL_SIDE, y, settings);
  return ((row >> ((uint)x % CELL_SIDE)) & 1) != 0;
}

// A patch with the same bits in each row.
DEVICE uint64 in_every_row(uint row) {
  const uint two_rows = row | (row << CELL_SIDE);
  return two_rows | ((uint64)two_rows << 32);
}

// The pixels of a patch that lie in the frame.
DEVICE uint64 patch_in_frame(int column, int patch_row, Settings settings) {
  const int width = min(settings.width - column * CELL_SIDE, CELL_SIDE);
  const int rows = min(settings.height - patch_row * PATCH_ROWS, PATCH_ROWS);
  if (rows <= 0) return 0;
  return in_every_row(ROW_BITS >> (CELL_SIDE - width)) >> ((PATCH_ROWS - rows) * CELL_SIDE);
}

DEVICE int in_new_light(int level, Light light, Settings settings) {
  const int64 lit = (((int64)level * light.ratio + RATIO_ONE / 2) >> RATIO_BITS) + light.offset;
  return (int)min(max(lit, (int64)settings.lowest), (int64)settings.highest);
}

DEVICE bool is_steady(Light light) { return light.ratio == RATIO_ONE && light.offset == 0; }

DEVICE int scene_threshold(int noise, int brightness, Settings settings) {
  const int least = scale_by_ratio(max(brightness, settings.dim_level), settings.contrast);
  return clamp(max(scale_by_ratio(noise, settings.sigmas), least), 1, MAX_THRESHOLD);
}

// Faint shadows scale with the level, so a bright cell needs more contrast.
DEVICE int cell_threshold(int noise, int brightness, Cell cell, Settings settings) {
  const int threshold = scene_threshold(noise, max(brightness, cell.level), settings);
  return clamp(scale_by_ratio(threshold, cell.factor), 1, MAX_THRESHOLD);
}

// The first frames are averaged.
DEVICE int learning_shift(int age, Settings settings) {
  int shift = 1;
  UNROLL for (int frames = 4; frames <= MAX_AGE; frames *= 2) shift += frames - 1 <= age ? 1 : 0;
  return min(shift, settings.rate_shift);
}
