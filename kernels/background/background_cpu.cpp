#include "kernels/background/background_cpu.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/background/compare_cpu.hpp"

namespace fovea::background {
namespace {

using ProbeValues = std::array<int, PROBES>;

template <typename T>
T* take(std::byte*& next, std::size_t bytes) {
  return reinterpret_cast<T*>(std::exchange(next, next + bytes));
}

Buffers find_buffers(const CpuRun& run, const Settings& settings) {
  const auto model = model_bytes(settings);
  const auto scratch = scratch_bytes(settings);
  std::byte* in_model = run.memory;
  std::byte* in_scratch = run.shared_scratch;
  return {.in = run.input.row(0),
          .scene = take<Scene>(in_model, model[0]),
          .cells = take<Cell>(in_model, model[1]),
          .outlines = take<Outlines>(in_model, model[2]),
          .held = take<uint64>(in_model, model[3]),
          .levels = take<uchar>(in_model, model[4]),
          .survey = take<Survey>(in_scratch, scratch[0]),
          .cells_before = take<Cell>(in_scratch, scratch[1]),
          .patches = take<PatchSums>(in_scratch, scratch[2]),
          .outliers = take<uint64>(in_scratch, scratch[3])};
}

// 0 if all are left out.
int quartile(const ProbeValues& values, int quarters) {
  for (int index = 0; index < PROBES; ++index) {
    if (is_quartile(values.data(), index, quarters)) return values[index];
  }
  return 0;
}

void survey_frame(const Buffers& buffers, const Settings& settings) {
  Probe* probes = buffers.survey->probes;
  ProbeValues ratios{};
  ProbeValues offsets{};
  int votes = 0;
  for (int index = 0; index < PROBES; ++index) {
    probes[index] = read_probe(index, buffers.in, buffers.scene, buffers.held, settings);
    votes += light_vote(probes[index], settings);
    ratios[index] = probe_ratio(probes[index], settings);
    offsets[index] = probe_offset(probes[index], settings);
  }
  Light light{RATIO_ONE, 0};
  if (light_has_changed(votes, buffers.scene->age, settings)) {
    const Light medians{quartile(ratios, 2), quartile(offsets, 2)};
    std::array<int64, PROBES> leads{};
    for (int index = 0; index < PROBES; ++index) {
      leads[index] = shift_lead(probes[index], medians, settings);
    }
    light = choose_light(leads.data(), medians);
  }
  begin_survey(buffers.survey, buffers.scene, light);
}

void finish_scene(const Buffers& buffers, const Settings& settings) {
  const Survey& survey = *buffers.survey;
  int held_probes = 0;
  for (const Probe& probe : survey.probes) held_probes += probe.is_held;
  ProbeValues noises{};
  ProbeSums sums{};
  for (int index = 0; index < PROBES; ++index) {
    const Probe& probe = survey.probes[index];
    noises[index] = probe_noise(probe, held_probes, survey.age, survey.light, settings);
    const ProbeSums own = probe_sums(probe, noises[index], &survey, settings);
    sums.brightness += own.brightness;
    sums.noisy_probes += own.noisy_probes;
    sums.steady_probes += own.steady_probes;
    sums.steady_levels += own.steady_levels;
    sums.steady_change += own.steady_change;
    if (scene_learns(survey.age, settings)) buffers.scene->probes[index] = probe.now;
  }
  sums.noise_quartile = quartile(noises, 3);
  update_scene(buffers.scene, &survey, sums, settings);
}

// The outliers of a patch and of those above and below it.
int outliers_in_column(const Buffers& buffers, int column, int patch_row,
                       const Settings& settings) {
  int count = 0;
  for (int row = patch_row - 1; row <= patch_row + 1; ++row) {
    count += count_bits(patch_or_none(buffers.outliers, column, row, settings));
  }
  return count;
}

void write_patch(uint64 mask, int column, int patch_row, const ImageView& output) {
  constexpr int kWordPixels = 4;
  const int top = patch_row * PATCH_ROWS;
  for (int y = top; y < std::min(top + PATCH_ROWS, output.spec.height); ++y) {
    for (int x = column * CELL_SIDE; x < (column + 1) * CELL_SIDE; x += kWordPixels) {
      const uint bytes = bits_to_bytes(static_cast<uint>(mask));
      std::memcpy(output.row(y) + x, &bytes, sizeof bytes);
      mask >>= kWordPixels;
    }
  }
}

void write_patch_row(const Buffers& buffers, int patch_row, const ImageView& output,
                     const Settings& settings) {
  const int top = patch_row * PATCH_ROWS;
  for (int y = top; y < std::min(top + PATCH_ROWS, settings.height); ++y) {
    std::memset(output.row(y), 0, settings.width);
  }
  const int least = least_outliers(settings);
  int left = 0;
  int middle = outliers_in_column(buffers, 0, patch_row, settings);
  for (int column = 0; column < settings.columns; ++column) {
    const int right = outliers_in_column(buffers, column + 1, patch_row, settings);
    const CleanPatch clean = std::max(left, right) + middle >= least
                                 ? clean_patch(buffers.outliers, column, patch_row, settings)
                                 : CleanPatch{};
    buffers.held[patch_index(column, patch_row, settings)] = clean.held;
    if (clean.mask != 0) write_patch(clean.mask, column, patch_row, output);
    left = std::exchange(middle, right);
  }
}

void finish_cell_row(const Buffers& buffers, int row, const ImageView& output,
                     const Settings& settings) {
  for (int index = row * settings.columns; index < (row + 1) * settings.columns; ++index) {
    update_cell(index, buffers.cells_before, buffers.cells, buffers.patches, buffers.outliers,
                buffers.survey, buffers.outlines, settings);
  }
  for (int patch = 0; patch < CELL_PATCHES; ++patch) {
    write_patch_row(buffers, row * CELL_PATCHES + patch, output, settings);
  }
}

void measure_cell_row(const Buffers& buffers, int row, const Settings& settings) {
  for (int column = 0; column < settings.columns; ++column) {
    const int index = row * settings.columns + column;
    const int label = buffers.cells[index].label;
    if (!is_label(label, settings)) continue;
    Outline& sum = buffers.outlines[index].own;
    for (int y = row * CELL_SIDE; y < (row + 1) * CELL_SIDE; ++y) {
      const Outline found = measure_outline(column, y, buffers.scene, buffers.in, buffers.levels,
                                            buffers.held, settings);
      sum.places += found.places;
      sum.edges += found.edges;
      sum.model_edges += found.model_edges;
      sum.ghost_edges += found.ghost_edges;
      sum.border += found.border;
    }
    std::atomic_ref(buffers.outlines[label].of_label.places) += sum.places;
    std::atomic_ref(buffers.outlines[label].of_label.edges) += sum.edges;
    std::atomic_ref(buffers.outlines[label].of_label.model_edges) += sum.model_edges;
    std::atomic_ref(buffers.outlines[label].of_label.ghost_edges) += sum.ghost_edges;
    std::atomic_ref(buffers.outlines[label].of_label.border) += sum.border;
  }
}

std::size_t aligned(std::size_t bytes) { return round_up<std::size_t>(bytes, 64); }

}  // namespace

std::array<std::size_t, 5> model_bytes(const Settings& settings) {
  const std::size_t cells = static_cast<std::size_t>(settings.columns) * settings.rows;
  const std::size_t level_bytes = settings.sample_bytes == 1 ? 2 : 4;
  return {aligned(sizeof(Scene)), aligned(cells * sizeof(Cell)), aligned(cells * sizeof(Outlines)),
          aligned(cells * CELL_PATCHES * sizeof(uint64)),
          cells * CELL_SIDE * CELL_SIDE * level_bytes};
}

std::array<std::size_t, 4> scratch_bytes(const Settings& settings) {
  const std::size_t cells = static_cast<std::size_t>(settings.columns) * settings.rows;
  return {aligned(sizeof(Survey)), aligned(cells * sizeof(Cell)),
          aligned(cells * CELL_PATCHES * sizeof(PatchSums)),
          aligned(cells * CELL_PATCHES * sizeof(uint64))};
}

void run_on_cpu(const CpuRun& run, Settings settings, Chores chores) {
  settings.in_stride = static_cast<int>(run.input.stride[0]);
  const Buffers buffers = find_buffers(run, settings);
  if (chores.resets) *buffers.scene = {};
  survey_frame(buffers, settings);
  run.workers.for_each(settings.rows,
                       [&](int row, int /*worker*/) { compare_cell_row(buffers, row, settings); });
  finish_scene(buffers, settings);
  run.workers.for_each(settings.rows, [&](int row, int /*worker*/) {
    finish_cell_row(buffers, row, run.output, settings);
  });
  if (!chores.measures_outlines) return;
  run.workers.for_each(settings.rows,
                       [&](int row, int /*worker*/) { measure_cell_row(buffers, row, settings); });
  buffers.scene->has_outlines = 1;
}

}  // namespace fovea::background
