// The kernels that follow compare_with_model.

#define FINISH_THREADS 128

typedef struct {
  int keys[PROBES];  // Each probe's noise and index. They differ, which makes ranking quicker.
  int held_probes;
  ProbeSums sums;
} NoiseSearch;

DEVICE void write_mask(int patch, GLOBAL uchar* out, GLOBAL uint64* held,
                       GLOBAL const uint64* outliers, Settings settings) {
  const int column = patch % settings.columns;
  const int patch_row = patch / settings.columns;
  const CleanPatch clean = clean_patch(outliers, column, patch_row, settings);
  held[patch] = clean.held;
  UNROLL for (int row = 0; row < PATCH_ROWS; ++row) {
    const int y = patch_row * PATCH_ROWS + row;
    const uint bits = (uint)(clean.mask >> (row * CELL_SIDE));
    if (y >= settings.height) break;
    uint4 bytes = make_uint4(0, 0, 0, 0);
    if (clean.mask != 0) {
      bytes = make_uint4(bits_to_bytes(bits), bits_to_bytes(bits >> 4), bits_to_bytes(bits >> 8),
                         bits_to_bytes(bits >> 12));
    }
    store_16_bytes_once(out + y * settings.out_stride + column * CELL_SIDE, bytes);
  }
}

// Every thread of a group calls it. Those that are a probe's do the work.
DEVICE void finish_scene(LOCAL NoiseSearch* search, bool is_probe, GLOBAL Scene* scene,
                         GLOBAL const Survey* survey, Settings settings) {
  const int index = local_x();
  const Probe probe = survey->probes[index % PROBES];
  const ProbeSums none = {0, 0, 0, 0, 0, 0};
  if (index == 0) {
    search->held_probes = 0;
    search->sums = none;
  }
  group_barrier();
  if (is_probe) atomic_add_local(&search->held_probes, probe.is_held);
  group_barrier();
  if (is_probe) {
    const int noise = probe_noise(probe, search->held_probes, survey->age, survey->light, settings);
    const ProbeSums own = probe_sums(probe, noise, survey, settings);
    search->keys[index] = noise == LEFT_OUT ? LEFT_OUT : min(noise, MAX_THRESHOLD) * PROBES + index;
    atomic_add_local(&search->sums.brightness, own.brightness);
    atomic_add_local(&search->sums.noisy_probes, own.noisy_probes);
    atomic_add_local(&search->sums.steady_probes, own.steady_probes);
    atomic_add_local(&search->sums.steady_levels, own.steady_levels);
    atomic_add_local(&search->sums.steady_change, own.steady_change);
    if (scene_learns(survey->age, settings)) scene->probes[index] = probe.now;
  }
  group_barrier();
  if (is_probe) {
    const int key = search->keys[index];
    int rank = 0;
    UNROLL for (int other = 0; other < PROBES; ++other) rank += search->keys[other] < key ? 1 : 0;
    const bool is_upper_quartile = key != LEFT_OUT && rank == search->sums.noisy_probes * 3 / 4;
    if (is_upper_quartile) search->sums.noise_quartile = key / PROBES;
  }
  group_barrier();
  if (is_probe && index == 0) update_scene(scene, survey, search->sums, settings);
}

// Three independent jobs share the launch, the slowest first. One group updates the scene, the next
// ones have a thread for each cell, and the rest one for each patch of the mask.
KERNEL(FINISH_THREADS, 1)
void finish_frame(GLOBAL uchar* RESTRICT out, GLOBAL Scene* RESTRICT scene,
                  GLOBAL Cell* RESTRICT cells, GLOBAL Outlines* RESTRICT outlines,
                  GLOBAL uint64* RESTRICT held, GLOBAL const Survey* RESTRICT survey,
                  GLOBAL const Cell* RESTRICT cells_before,
                  GLOBAL const PatchSums* RESTRICT patches, GLOBAL const uint64* RESTRICT outliers,
                  Settings settings) {
  SHARED NoiseSearch search;
  if (group_x() == 0 || !CAN_SKIP_BARRIERS) {
    finish_scene(&search, global_x() < PROBES, scene, survey, settings);
  }
  const int cell_count = settings.columns * settings.rows;
  const int cell = global_x() - FINISH_THREADS;
  const int patch = cell - (cell_count + FINISH_THREADS - 1) / FINISH_THREADS * FINISH_THREADS;
  if (cell >= 0 && cell < cell_count) {
    update_cell(cell, cells_before, cells, patches, outliers, survey, outlines, settings);
  } else if (patch >= 0 && patch < cell_count * CELL_PATCHES) {
    write_mask(patch, out, held, outliers, settings);
  }
}

DEVICE void add_outline(GLOBAL Outline* sum, Outline found) {
  if (found.places > 0) atomic_add_global(&sum->places, found.places);
  if (found.edges > 0) atomic_add_global(&sum->edges, found.edges);
  if (found.model_edges > 0) atomic_add_global(&sum->model_edges, found.model_edges);
  if (found.ghost_edges > 0) atomic_add_global(&sum->ghost_edges, found.ghost_edges);
  if (found.border > 0) atomic_add_global(&sum->border, found.border);
}

// A thread has one row of a cell.
KERNEL(FINISH_THREADS, 1)
void measure_outlines(GLOBAL const uchar* RESTRICT in, GLOBAL Scene* scene,
                      GLOBAL const Cell* RESTRICT cells, GLOBAL Outlines* RESTRICT outlines,
                      GLOBAL const uint64* RESTRICT held, GLOBAL const uchar* RESTRICT model,
                      Settings settings) {
  settings.sample_bytes = SAMPLE_BYTES;
  if (global_x() == 0) scene->has_outlines = 1;
  const int cell = global_x() / CELL_SIDE;
  if (cell >= settings.columns * settings.rows) return;
  const int label = cells[cell].label;
  if (!is_label(label, settings)) return;
  const int y = cell / settings.columns * CELL_SIDE + global_x() % CELL_SIDE;
  const Outline found =
      measure_outline(cell % settings.columns, y, scene, in, model, held, settings);
  add_outline(&outlines[label].of_label, found);
  add_outline(&outlines[cell].own, found);
}

KERNEL(1, 1)
void forget_scene(GLOBAL Scene* scene) {
  scene->age = scene->noise = scene->brightness = scene->drift = scene->has_outlines = 0;
  for (int index = 0; index < PROBES; ++index) scene->probes[index] = 0;
}
