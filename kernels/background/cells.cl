// What a cell does once in each frame: it follows the light and its own noise, and finds the cells
// that foreground connects it to. It reads the cells as they were before the frame.

// A cell with more outliers is taken to have something in it.
#define MAX_CLEAR_OUTLIERS 32
// The factor on the threshold settles where a cell has one outlier in a frame. Each one more or
// less changes it by 2^-FACTOR_SHIFT, up to MAX_COUNTED_OUTLIERS.
#define FACTOR_SHIFT 7
#define MAX_COUNTED_OUTLIERS 16
#define MAX_FACTOR (3 * RATIO_ONE)
#define SIDES 4

// Left, right, up and down.
DEVICE int side_x(int side) { return side < 2 ? 2 * side - 1 : 0; }
DEVICE int side_y(int side) { return side < 2 ? 0 : 2 * side - 5; }

typedef struct {
  int64 levels;
  int differences;
  int pixels;
  int outliers;
  int held_sides;  // A bit for each side that held pixels touch.
  int is_held;
} CellSums;

DEVICE CellSums sum_cell(int column, int row, GLOBAL const PatchSums* patches,
                         GLOBAL const uint64* outliers, Settings settings) {
  CellSums sums = {0, 0, 0, 0, 0, 0};
  uint64 held = 0;
  UNROLL for (int patch = 0; patch < CELL_PATCHES; ++patch) {
    const int index = patch_index(column, row * CELL_PATCHES + patch, settings);
    const PatchSums one = patches[index];
    sums.levels += (int64)one.levels * (1 << LEVEL_SUM_SHIFT);
    sums.differences += one.differences;
    sums.pixels += count_bits(patch_in_frame(column, row * CELL_PATCHES + patch, settings));
    sums.outliers += count_bits(outliers[index]);
    held |= one.held;
    if (patch == 0 && (one.held & ROW_BITS) != 0) sums.held_sides |= 1 << 2;
    if (patch == CELL_PATCHES - 1 && (one.held >> (64 - CELL_SIDE)) != 0) sums.held_sides |= 1 << 3;
  }
  if ((held & in_every_row(1)) != 0) sums.held_sides |= 1 << 0;
  if ((held & in_every_row(1 << (CELL_SIDE - 1))) != 0) sums.held_sides |= 1 << 1;
  sums.is_held = held != 0 ? 1 : 0;
  return sums;
}

// A label comes from a recording too, so it is checked.
DEVICE bool is_label(int label, Settings settings) {
  return label >= 0 && label < settings.columns * settings.rows;
}

// In the frame after the outlines were measured. An object has most of its outline in the frame. A
// ghost has it in the model, and a patch of changed light has none.
DEVICE int judged_doubt(Cell cell, GLOBAL const Outline* outlines, Settings settings) {
  if (!is_label(cell.label, settings)) return 0;
  const Outline outline = outlines[cell.label];
  if (4 * outline.edges > outline.places) return 0;
  return cell.doubt + (8 * outline.edges < outline.places ? GHOST_DOUBT : 1);
}

// x^2 / 2: the second term of both log(1 + x) and exp(x) - 1. Without it, noise would add up.
DEVICE int half_square(int gain) { return (gain * gain + (1 << GAIN_BITS)) >> (GAIN_BITS + 1); }

// The cell's levels take half of their mean difference as a gain, beside what each pixel learns.
DEVICE Cell follow_own_light(Cell cell, CellSums sums, int threshold, int shift) {
  cell.gain = cell.light = 0;
  if (sums.levels <= (int64)threshold * sums.pixels) return cell;
  const int64 half_change = (int64)sums.differences * (1 << (GAIN_BITS - 1)) / sums.levels;
  cell.gain = clamp((int)half_change, -MAX_GAIN, MAX_GAIN);
  const int learnt = cell.gain / (1 << (shift - 1));
  cell.light = clamp(cell.gain + learnt, -MAX_GAIN, MAX_GAIN);
  cell.light -= half_square(cell.light);
  return cell;
}

// A covered cell takes the mean change of its neighbours, so light spreads in under an animal.
DEVICE Cell follow_light_around(Cell cell, int64 weighted_light, int64 weights) {
  const int64 rounding = weighted_light < 0 ? -weights / 2 : weights / 2;
  cell.light = weights > 0 ? (int)((weighted_light + rounding) / weights) : 0;
  cell.light = clamp(cell.light, -MAX_GAIN, MAX_GAIN);
  cell.gain = min(cell.light + half_square(cell.light), MAX_GAIN);
  return cell;
}

DEVICE int follow_noise(Cell cell) {
  const int excess = min(cell.outliers, MAX_COUNTED_OUTLIERS) - 1;
  return clamp(cell.factor + cell.factor * excess / (1 << FACTOR_SHIFT), RATIO_ONE, MAX_FACTOR);
}

DEVICE Cell next_cell(int column, int row, CellSums sums, GLOBAL const Cell* cells,
                      GLOBAL const Survey* survey, GLOBAL const Outline* outlines,
                      Settings settings) {
  const Cell fresh = {0, 0, 0, RATIO_ONE, 0, 0, NO_LABEL, 0};
  if (survey->age == 0) return fresh;
  const int index = row * settings.columns + column;
  Cell cell = cells[index];
  if (settings.frozen != 0) {
    cell.label = NO_LABEL;
    return cell;
  }

  int64 weighted_light = 0;
  int64 weights = 0;
  int label = cell.label;
  bool is_near_foreground = sums.is_held != 0;
  UNROLL for (int side = 0; side < SIDES; ++side) {
    const int x = column + side_x(side);
    const int y = row + side_y(side);
    if (x < 0 || x >= settings.columns || y < 0 || y >= settings.rows) continue;
    const Cell neighbour = cells[y * settings.columns + x];
    weighted_light += (int64)neighbour.light * neighbour.weight;
    weights += neighbour.weight;
    is_near_foreground = is_near_foreground || neighbour.is_held != 0;
    if (((sums.held_sides >> side) & 1) != 0) label = min(label, neighbour.label);
  }

  if (sums.is_held == 0 && sums.outliers <= MAX_CLEAR_OUTLIERS) {
    const int of_scene = scene_threshold(survey->noise, survey->brightness, settings);
    cell = follow_own_light(cell, sums, cell_threshold(of_scene, cell),
                            learning_shift(survey->age, settings));
  } else {
    cell = follow_light_around(cell, weighted_light, weights);
  }
  cell.weight = (int)max(sums.levels >> LEVEL_FRACTION_BITS, (int64)0);
  // The last frame's outliers were noise if nothing came of them.
  if (!is_near_foreground) cell.factor = follow_noise(cell);
  cell.outliers = sums.outliers;
  cell.is_held = sums.is_held;

  if (sums.is_held == 0) {
    cell.label = NO_LABEL;
    cell.doubt = 0;
  } else if (survey->has_outlines != 0) {
    const int doubt = judged_doubt(cell, outlines, settings);
    cell.doubt = doubt < GHOST_DOUBT ? doubt : 0;
    cell.label = index;
  } else {
    // Taking the label of the label's own cell doubles the distance that it has spread.
    cell.label = is_label(label, settings) ? min(label, cells[label].label) : NO_LABEL;
  }
  return cell;
}

// The outlines are cleared only in frames that do not read them.
DEVICE void update_cell(int index, GLOBAL const Cell* before, GLOBAL Cell* cells,
                        GLOBAL const PatchSums* patches, GLOBAL const uint64* outliers,
                        GLOBAL const Survey* survey, GLOBAL Outline* outlines, Settings settings) {
  const int column = index % settings.columns;
  const int row = index / settings.columns;
  const CellSums sums = sum_cell(column, row, patches, outliers, settings);
  cells[index] = next_cell(column, row, sums, before, survey, outlines, settings);
  const Outline none = {0, 0};
  if (survey->has_outlines == 0) outlines[index] = none;
}

// How a cell's pixels are compared and learnt in one frame.
typedef struct {
  int threshold;
  int gain;
  int shift;
  int is_first;  // Every pixel takes the frame's level.
  int is_ghost;  // The held pixels do.
} CellRule;

DEVICE CellRule cell_rule(Cell cell, GLOBAL const Scene* scene, GLOBAL const Outline* outlines,
                          Settings settings) {
  const bool learns = settings.frozen == 0 && scene->age > 0;
  const bool is_ghost =
      learns && scene->has_outlines != 0 && judged_doubt(cell, outlines, settings) >= GHOST_DOUBT;
  const CellRule rule = {
      cell_threshold(scene_threshold(scene->noise, scene->brightness, settings), cell),
      learns ? cell.gain : 0, learning_shift(scene->age, settings), scene->age == 0 ? 1 : 0,
      is_ghost ? 1 : 0};
  return rule;
}

// The pixels of a patch whose levels are replaced with the frame's.
DEVICE uint64 replaced_pixels(CellRule rule, uint64 held) {
  if (rule.is_first != 0) return ~(uint64)0;
  return rule.is_ghost != 0 ? held : 0;
}
