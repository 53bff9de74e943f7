// The first kernel of a frame. A thread compares a patch with the model, and learns from it.
// SAMPLE_BYTES is the size of an input sample.

#define LEVEL_BYTES (SAMPLE_BYTES == 1 ? 2 : 4)
// In a row of a patch.
#define SAMPLE_WORDS (CELL_SIDE * SAMPLE_BYTES / 4)
#define LEVEL_WORDS (CELL_SIDE * LEVEL_BYTES / 4)

// LIKELY keeps rare code out of the way of the instruction cache. PoCL gives wrong results when a
// branch goes round a barrier, even one that the whole group takes.
#ifdef FOVEA_CUDA
#define LIKELY(condition) __builtin_expect(condition, 1)
#define CAN_SKIP_BARRIERS true
#else
#define LIKELY(condition) (condition)
#define CAN_SKIP_BARRIERS false
#endif

typedef struct {
  uint samples[SAMPLE_WORDS];
  uint levels[LEVEL_WORDS];
} PatchRow;

DEVICE void set_words(uint* words, uint4 vector) {
  words[0] = vector.x;
  words[1] = vector.y;
  words[2] = vector.z;
  words[3] = vector.w;
}

DEVICE int64 level_offset(int column, int y, Settings settings) {
  return (int64)(y * settings.columns + column) * (CELL_SIDE * LEVEL_BYTES);
}

// Rows below the frame repeat its last row of samples.
DEVICE void load_row(PatchRow* row, GLOBAL const uchar* in, GLOBAL const uchar* model, int column,
                     int y, Settings settings) {
  in += min(y, settings.height - 1) * settings.in_stride + column * CELL_SIDE * SAMPLE_BYTES;
  model += level_offset(column, y, settings);
  UNROLL for (int i = 0; i < SAMPLE_WORDS; i += 4) {
    set_words(row->samples + i, load_16_bytes_once(in + 4 * i));
  }
  UNROLL for (int i = 0; i < LEVEL_WORDS; i += 4) {
    set_words(row->levels + i, load_16_bytes(model + 4 * i));
  }
}

DEVICE void store_levels(GLOBAL uchar* model, int column, int y, const uint* levels,
                         Settings settings) {
  model += level_offset(column, y, settings);
  UNROLL for (int i = 0; i < LEVEL_WORDS; i += 4) {
    store_16_bytes(model + 4 * i,
                   make_uint4(levels[i], levels[i + 1], levels[i + 2], levels[i + 3]));
  }
}

DEVICE int unpack_sample(const uint* words, int x, Settings settings) {
  if (SAMPLE_BYTES == 1) return pick_bytes(words[x / 4], 0, 0x4404 + 0x10 * (x % 4));
  if (SAMPLE_BYTES == 2) return pick_bytes(words[x / 2], 0, 0x4104 + 0x220 * (x % 2));
  return float_level(as_float(words[x]), settings);
}

DEVICE int unpack_level(const uint* words, int x) {
  return LEVEL_BYTES == 2 ? pick_bytes(words[x / 2], 0, 0x4410 + 0x22 * (x % 2)) : words[x];
}

DEVICE void pack_level(uint* words, int x, int level) {
  if (LEVEL_BYTES == 4) {
    words[x] = level;
  } else {
    words[x / 2] = x % 2 == 0 ? pick_bytes(level, words[x / 2], 0x7610)
                              : pick_bytes(words[x / 2], level, 0x5410);
  }
}

DEVICE int gained(int level, int gain) {
  if (LEVEL_BYTES == 2) return gained_short(level, gain);
  return level + (int)(((int64)level * gain + (1 << (GAIN_BITS - 1))) >> GAIN_BITS);
}

// What few frames need. Levels outside the frame stay 0.
DEVICE void adjust_row(uint* levels, const uint* samples, uint replaced, uint in_frame, Light light,
                       Settings settings) {
  UNROLL for (int x = 0; x < CELL_SIDE; ++x) {
    int level = in_new_light(unpack_level(levels, x), light, settings);
    if (((replaced >> x) & 1) != 0) level = unpack_sample(samples, x, settings);
    pack_level(levels, x, ((in_frame >> x) & 1) != 0 ? level : 0);
  }
}

// Whether it suits the quickest form of compare_row().
DEVICE bool is_usual_threshold(int threshold) {
#ifdef HAS_PAIRS
  return threshold <= MAX_PAIR_THRESHOLD;
#else
  return true;
#endif
}

// Returns the outliers.
DEVICE uint compare_row(uint* levels, const uint* samples, uint learning, CellRule rule,
                        PatchSums* sums, Settings settings) {
#ifdef HAS_PAIRS
  if (is_usual_threshold(rule.threshold)) {
    return compare_pairs(levels, samples, learning, rule, sums);
  }
#endif
  uint outliers = 0;
  int learnt[CELL_SIDE];
  UNROLL for (int x = 0; x < CELL_SIDE; ++x) {
    const int lit = gained(unpack_level(levels, x), rule.gain);
    const int level = clamp(lit, settings.lowest, settings.highest);
    const int difference = unpack_sample(samples, x, settings) - level;
    const int limited = clamp(difference, -rule.threshold, rule.threshold);
    if (limited != difference) outliers |= 1u << x;
    const int counted = ((learning >> x) & 1) != 0 ? limited : 0;
    sums->differences += counted;
    sums->levels += level >> LEVEL_SUM_SHIFT(SAMPLE_BYTES);
    const int step = (counted + (1 << (rule.shift - 1))) >> rule.shift;
    learnt[x] = level + step;
  }
  UNROLL for (int x = 0; x < CELL_SIDE; ++x) pack_level(levels, x, learnt[x]);
  return outliers;
}

typedef struct {
  int64 shift_leads[PROBES];
  int ratios[PROBES];
  int offsets[PROBES];
  int votes;
  Light medians;
} LightSearch;

// Every group works this out for itself, with a thread for each probe. That is quicker than another
// launch.
DEVICE Light find_light(LOCAL LightSearch* search, int index, Probe probe, int age,
                        Settings settings) {
  if (index == 0) search->votes = 0;
  group_barrier();
  atomic_add_local(&search->votes, light_vote(probe, settings));
  group_barrier();
  const Light steady = {RATIO_ONE, 0};
  const bool has_changed = light_has_changed(search->votes, age, settings);
  if (CAN_SKIP_BARRIERS && LIKELY(!has_changed)) return steady;
  if (has_changed) {
    search->ratios[index] = probe_ratio(probe, settings);
    search->offsets[index] = probe_offset(probe, settings);
  }
  group_barrier();
  if (has_changed) {
    if (is_quartile(search->ratios, index, 2)) search->medians.ratio = search->ratios[index];
    if (is_quartile(search->offsets, index, 2)) search->medians.offset = search->offsets[index];
  }
  group_barrier();
  if (has_changed) search->shift_leads[index] = shift_lead(probe, search->medians, settings);
  group_barrier();
  if (!has_changed) return steady;
  return choose_light(search->shift_leads, search->medians);
}

ROOMY_KERNEL(PROBES, 1, 8)
void compare_with_model(GLOBAL const uchar* RESTRICT in, GLOBAL const Scene* RESTRICT scene,
                        GLOBAL const Cell* RESTRICT cells, GLOBAL const Outlines* RESTRICT outlines,
                        GLOBAL const uint64* RESTRICT held, GLOBAL uchar* RESTRICT model,
                        GLOBAL Survey* RESTRICT survey, GLOBAL Cell* RESTRICT cells_before,
                        GLOBAL PatchSums* RESTRICT patches, GLOBAL uint64* RESTRICT outliers,
                        Settings settings) {
  SHARED LightSearch search;
  settings.sample_bytes = SAMPLE_BYTES;
  const int patch_count = settings.columns * settings.rows * CELL_PATCHES;
  const int patch = min(global_x(), patch_count - 1);
  const int column = (uint)patch % settings.columns;
  const int patch_row = (uint)patch / settings.columns;
  const int top = patch_row * PATCH_ROWS;
  const int cell_index = (uint)patch_row / CELL_PATCHES * settings.columns + column;

  const Probe probe = read_probe(local_x(), in, scene, held, settings);
  PatchSums sums = {0, 0, held[patch]};
  const Cell cell = cells[cell_index];
  PatchRow rows[PATCH_ROWS];
  UNROLL for (int y = 0; y < PATCH_ROWS; ++y) {
    load_row(&rows[y], in, model, column, top + y, settings);
  }

  const CellRule rule = cell_rule(cell, cell_index, scene, outlines, settings);
  if (patch_row % CELL_PATCHES == 0) cells_before[cell_index] = cell;
  const Light light = find_light(&search, local_x(), probe, scene->age, settings);
  if (group_x() == 0) survey->probes[local_x()] = probe;
  if (global_x() == 0) begin_survey(survey, scene, light);
  if (global_x() >= patch_count) return;

  const uint64 in_frame = patch_in_frame(column, patch_row, settings);
  const uint64 replaced = replaced_pixels(rule, sums.held);
  const uint64 learning = settings.frozen != 0 ? 0 : in_frame & ~sums.held;
  uint64 found = 0;
  if (LIKELY(replaced == 0 && is_steady(light) && is_usual_threshold(rule.threshold))) {
    UNROLL for (int y = 0; y < PATCH_ROWS; ++y) {
      const int first = y * CELL_SIDE;
      found |= (uint64)compare_row(rows[y].levels, rows[y].samples, (uint)(learning >> first), rule,
                                   &sums, settings) << first;
      store_levels(model, column, top + y, rows[y].levels, settings);
    }
  } else {
    // Loading each row again lets the loop stay short.
    NO_UNROLL for (int y = 0; y < PATCH_ROWS; ++y) {
      const int first = y * CELL_SIDE;
      PatchRow row;
      load_row(&row, in, model, column, top + y, settings);
      adjust_row(row.levels, row.samples, (uint)(replaced >> first), (uint)(in_frame >> first),
                 light, settings);
      found |= (uint64)compare_row(row.levels, row.samples, (uint)(learning >> first), rule, &sums,
                                   settings) << first;
      store_levels(model, column, top + y, row.levels, settings);
    }
  }
  outliers[patch] = found & in_frame;
  patches[patch] = sums;
}
