// What a cell does once in each frame: it follows the light and its own noise, and finds the cells
// that foreground connects it to. It reads the cells as they were before the frame.

// A cell with more outliers is taken to have something in it.
#define MAX_CLEAR_OUTLIERS 32
#define MIN_OWN_EDGES 8
// The factor on the threshold settles where a cell has about one outlier in a frame. It moves in
// steps of 2^-FACTOR_SHIFT.
#define FACTOR_SHIFT 7
#define MAX_COUNTED_OUTLIERS 16
#define RESTLESS_FACTOR (RATIO_ONE * 5 / 4)
#define MAX_FACTOR (8 * RATIO_ONE)
// A cell's levels take 2^-OWN_LIGHT_SHIFT of their mean difference as a gain. That is too slow for
// the shadow of someone who passes, which would be handed on to the cells that they cover.
#define OWN_LIGHT_SHIFT 4
#define SIDES 4

// Left, right, up and down.
DEVICE int side_x(int side) { return side < 2 ? 2 * side - 1 : 0; }
DEVICE int side_y(int side) { return side < 2 ? 0 : 2 * side - 5; }

typedef struct {
  int64 levels;
  int differences;
  int pixels;
  int outliers;
  int held;  // A bit for each side that held pixels touch, and one more if there are any.
} CellSums;

DEVICE CellSums sum_cell(int column, int row, GLOBAL const PatchSums* patches,
                         GLOBAL const uint64* outliers, Settings settings) {
  CellSums sums = {0, 0, 0, 0, 0};
  uint64 held = 0;
  UNROLL for (int patch = 0; patch < CELL_PATCHES; ++patch) {
    const int index = patch_index(column, row * CELL_PATCHES + patch, settings);
    const PatchSums one = patches[index];
    sums.levels += (int64)one.levels * (1 << LEVEL_SUM_SHIFT(settings.sample_bytes));
    sums.differences += one.differences;
    sums.pixels += count_bits(patch_in_frame(column, row * CELL_PATCHES + patch, settings));
    sums.outliers += count_bits(outliers[index]);
    held |= one.held;
    if (patch == 0 && (one.held & ROW_BITS) != 0) sums.held |= 1 << 2;
    if (patch == CELL_PATCHES - 1 && (one.held >> (64 - CELL_SIDE)) != 0) sums.held |= 1 << 3;
  }
  if ((held & in_every_row(1)) != 0) sums.held |= 1 << 0;
  if ((held & in_every_row(1 << (CELL_SIDE - 1))) != 0) sums.held |= 1 << 1;
  if (held != 0) sums.held |= 1 << SIDES;
  return sums;
}

// A label comes from a recording too, so it is checked.
DEVICE bool is_label(int label, Settings settings) {
  return label >= 0 && label < settings.columns * settings.rows;
}

// In the frame after the outlines were measured. An object has most of its outline in the frame. A
// ghost has it in the model, and a patch of changed light has none.
DEVICE int judged_doubt(Cell cell, int index, GLOBAL const Outlines* outlines, Settings settings) {
  if (!is_label(cell.label, settings)) return 0;
  // In a crowd, some animal always touches a ghost. But only a cell whose levels are unproven is
  // judged alone: an animal has no edge either where it meets a wall of its own shade.
  const Outline own = outlines[index].own;
  const bool is_in_model = own.model_edges >= MIN_OWN_EDGES && own.model_edges > own.places / 2;
  const bool is_suspect = cell.trust < FULL_TRUST && is_in_model && own.edges < own.places / 4;
  // One cell of an animal can look like that too: along a wall, on a patterned floor, or where it
  // leaves its first place. Unless its levels and the whole outline agree, the doubt must outlast
  // an animal's passing.
  const Outline outline = outlines[cell.label].of_label;
  const bool is_confirmed = own.ghost_edges > own.places / 2 && outline.model_edges > outline.edges;
  if (is_suspect && is_confirmed) return GHOST_DOUBT;
  // No animal lies along a whole side of the frame, as light with a sharp edge may.
  const bool is_vast = outline.border >= min(settings.width, settings.height);
  const int64 places = outline.places + (is_vast ? (int64)4 * outline.border : 0);
  if ((int64)4 * outline.edges >= places) return is_suspect ? cell.doubt + 1 : 0;
  return cell.doubt + ((int64)8 * outline.edges < places ? GHOST_DOUBT : GHOST_DOUBT / 2);
}

// x^2 / 2: the second term of both log(1 + x) and exp(x) - 1. Without it, noise would add up.
DEVICE int half_square(int gain) { return (gain * gain + (1 << GAIN_BITS)) >> (GAIN_BITS + 1); }

// Its light changes by its gain, and by what each pixel learns.
DEVICE Cell follow_own_light(Cell cell, CellSums sums, int threshold, int shift) {
  cell.gain = cell.light = 0;
  if (sums.levels <= (int64)threshold * sums.pixels) return cell;
  const int change = small_quotient((int64)sums.differences * (1 << GAIN_BITS), sums.levels);
  cell.gain = clamp(change / (1 << OWN_LIGHT_SHIFT), -MAX_GAIN, MAX_GAIN);
  cell.light = clamp(cell.gain + change / (1 << shift), -MAX_GAIN, MAX_GAIN);
  cell.light -= half_square(cell.light);
  return cell;
}

typedef struct {
  int64 weighted_light;
  int64 weights;
  int label;  // The least of those that foreground leads to.
  int held;
} Neighbours;

DEVICE Neighbours read_neighbours(int column, int row, int held, GLOBAL const Cell* cells,
                                  Settings settings) {
  Neighbours around = {0, 0, NO_LABEL, 0};
  UNROLL for (int side = 0; side < SIDES; ++side) {
    const int x = column + side_x(side);
    const int y = row + side_y(side);
    // With no branch around them, a GPU has all four loads in flight together.
    const bool exists = x >= 0 && x < settings.columns && y >= 0 && y < settings.rows;
    Cell neighbour = cells[exists ? y * settings.columns + x : 0];
    if (!exists) neighbour.level = neighbour.held = 0;
    around.weighted_light += (int64)neighbour.light * neighbour.level;
    around.weights += neighbour.level;
    around.held |= neighbour.held;
    const int opposite = side ^ 1;
    const bool is_connected = ((held >> side) & (neighbour.held >> opposite) & 1) != 0;
    if (is_connected) around.label = min(around.label, neighbour.label);
  }
  return around;
}

// A cell at or near foreground takes the mean change of its neighbours, so light spreads in under
// an animal. Dark ones count for less.
DEVICE Cell follow_light_around(Cell cell, Neighbours around) {
  const int64 rounding = around.weighted_light < 0 ? -around.weights / 2 : around.weights / 2;
  cell.light =
      around.weights > 0 ? small_quotient(around.weighted_light + rounding, around.weights) : 0;
  cell.light = clamp(cell.light, -MAX_GAIN, MAX_GAIN);
  cell.gain = min(cell.light + half_square(cell.light), MAX_GAIN);
  return cell;
}

// For a cell that is not near foreground. Until it has proved restless, only outliers that vanish
// are noise: those that stay may be the edge of a slow animal. Foreground that vanishes was
// something like a leaf in the wind.
DEVICE int follow_noise(Cell cell, int outliers) {
  if (cell.held != 0) return min(cell.factor + cell.factor / 2, MAX_FACTOR);
  const int noise = cell.factor > RESTLESS_FACTOR ? cell.outliers : 2 * (cell.outliers - outliers);
  const int steps = clamp(noise, 0, MAX_COUNTED_OUTLIERS) - 1;
  return clamp(cell.factor + cell.factor * steps / (1 << FACTOR_SHIFT), RATIO_ONE, MAX_FACTOR);
}

DEVICE Cell next_cell(int column, int row, CellSums sums, GLOBAL const Cell* cells,
                      GLOBAL const Survey* survey, GLOBAL const Outlines* outlines,
                      Settings settings) {
  const int index = row * settings.columns + column;
  Cell cell = cells[index];
  const int threshold = cell_threshold(survey->noise, survey->brightness, cell, settings);
  const int shift = learning_shift(survey->age, settings);
  const Neighbours around = read_neighbours(column, row, sums.held, cells, settings);
  const int label = min(cell.label, around.label);
  const bool is_near_foreground = sums.held != 0 || around.held != 0;
  if (!is_near_foreground && sums.outliers <= MAX_CLEAR_OUTLIERS) {
    cell = follow_own_light(cell, sums, threshold, shift);
  } else {
    cell = follow_light_around(cell, around);
  }
  cell.level = (int)(max(sums.levels, (int64)0) / (CELL_SIDE * CELL_SIDE));
  if (!is_near_foreground) cell.factor = follow_noise(cell, sums.outliers);
  cell.outliers = sums.outliers;
  cell.held = sums.held;

  if (sums.held == 0) {
    cell.label = NO_LABEL;
    cell.doubt = 0;
    cell.trust = (short)min(cell.trust + 1, FULL_TRUST);
  } else if (survey->has_outlines != 0) {
    const int doubt = judged_doubt(cell, index, outlines, settings);
    cell.doubt = (short)(doubt < GHOST_DOUBT ? doubt : 0);
    if (doubt >= GHOST_DOUBT) cell.trust = 0;
    cell.label = index;
  } else if (cell.label != NO_LABEL && is_label(label, settings)) {
    // Cells that were covered later stay out, so an animal that passes does not vouch for a ghost.
    // Taking the label of the label's own cell doubles the distance that it has spread.
    cell.label = min(label, cells[label].label);
  }
  return cell;
}

// The outlines are cleared only in frames that do not read them.
DEVICE void update_cell(int index, GLOBAL const Cell* before, GLOBAL Cell* cells,
                        GLOBAL const PatchSums* patches, GLOBAL const uint64* outliers,
                        GLOBAL const Survey* survey, GLOBAL Outlines* outlines, Settings settings) {
  const int column = index % settings.columns;
  const int row = index / settings.columns;
  const CellSums sums = sum_cell(column, row, patches, outliers, settings);
  // It is worked out even if it is not kept, so that no load waits for the survey.
  Cell cell = next_cell(column, row, sums, before, survey, outlines, settings);
  if (settings.frozen != 0) {
    cell = before[index];
    cell.label = NO_LABEL;
  }
  const Cell fresh = {0, 0, 0, RATIO_ONE, 0, 0, NO_LABEL, 0, 0};
  cells[index] = survey->age == 0 ? fresh : cell;
  const Outlines none = {{0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}};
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

DEVICE CellRule cell_rule(Cell cell, int index, GLOBAL const Scene* scene,
                          GLOBAL const Outlines* outlines, Settings settings) {
  const bool learns = settings.frozen == 0 && scene->age > 0;
  const bool is_ghost = learns && scene->has_outlines != 0 &&
                        judged_doubt(cell, index, outlines, settings) >= GHOST_DOUBT;
  const int gain = clamp(cell.gain + scene->drift, -MAX_GAIN, MAX_GAIN);
  const CellRule rule = {cell_threshold(scene->noise, scene->brightness, cell, settings),
                         learns ? gain : 0, learning_shift(scene->age, settings),
                         scene->age == 0 ? 1 : 0, is_ghost ? 1 : 0};
  return rule;
}

// The pixels of a patch whose levels are replaced with the frame's.
DEVICE uint64 replaced_pixels(CellRule rule, uint64 held) {
  if (rule.is_first != 0) return ~(uint64)0;
  return rule.is_ghost != 0 ? held : 0;
}
