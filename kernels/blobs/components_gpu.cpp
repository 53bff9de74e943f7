#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "kernels/blobs/components.hpp"

namespace fovea::blobs {
namespace {

// Cells across, and bands down. A tile's second moments must fit an int.
constexpr std::array kTileThreads{8, 32};
constexpr int kListThreads = 256;

// As in union_find.cl and rows.cl.
struct CellGrid {
  int cells_x = 0;
  int bands = 0;
};
struct Summary {
  int rows = 0;
  int truncated = 0;
};
static_assert(sizeof(Moments) == 64, "write_rows() copies whole vectors");

GpuProgram program_of(const std::vector<std::string>& files) {
  GpuProgram program{{"blobs/cells.cl", "blobs/moments.cl", "blobs/union_find.cl"},
                     {{"TILE_CELLS_X", std::to_string(kTileThreads[0])},
                      {"TILE_BANDS", std::to_string(kTileThreads[1])},
                      {"LIST_THREADS", std::to_string(kListThreads)}}};
  program.files.insert(program.files.end(), files.begin(), files.end());
  return program;
}

GpuProgram tiles_program(PixelFormat mask) {
  GpuProgram program = program_of({"blobs/tiles.cl"});
  program.defines["IN_TILE"] = "1";
  program.defines["SAMPLE_BYTES"] = std::to_string(info(mask).sample_bytes);
  return program;
}

}  // namespace

GpuRecipe GpuComponents::recipe(const GpuTarget& target, const Limits& limits) {
  const ImageSpec& mask = target.input.spec;
  const CellGrid grid{divide_up(mask.width, CELL_COLUMNS), divide_up(mask.height, 2)};
  const int cell_count = grid.cells_x * grid.bands;
  const std::size_t nodes = static_cast<std::size_t>(cell_count) * CELL_NODES;
  const int list_groups = divide_up(cell_count, kListThreads);
  const std::array tiles{divide_up(grid.cells_x, kTileThreads[0]),
                         divide_up(grid.bands, kTileThreads[1]), 1};

  GpuRecipe recipe;
  const BufferId table = recipe.add_filled(std::vector(kColumnSums.begin(), kColumnSums.end()));
  const BufferId cells = recipe.add_scratch(cell_count * sizeof(Cell));
  const BufferId roots = recipe.add_scratch(cell_count * sizeof(uint));
  const BufferId parents = recipe.add_scratch(nodes * sizeof(int));
  const BufferId moments = recipe.add_scratch(nodes * sizeof(Moments));
  const BufferId cutoff = recipe.add_scratch(sizeof(Cutoff));
  const BufferId group_counts = recipe.add_scratch(list_groups * sizeof(int));
  summary_ = recipe.add_mapped(sizeof(Summary));
  rows_ = recipe.add_mapped(limits.rows * sizeof(Moments));

  const GpuProgram program = program_of({"blobs/seams.cl", "blobs/rows.cl"});
  std::vector<GpuLaunch>& pass = recipe.passes.emplace_back();
  const auto launch = [&](const char* entry, int groups, std::vector<GpuArgument> arguments) {
    pass.push_back({program, entry, {groups, 1, 1}, {kListThreads, 1}, std::move(arguments)});
  };
  pass.push_back({tiles_program(mask.format),
                  "label_tiles",
                  tiles,
                  kTileThreads,
                  {kInputImage, static_cast<int>(target.input.stride[0]), mask.width, mask.height,
                   grid, table, cells, roots, parents, moments}});
  pass.push_back({program, "unite_tiles", tiles, kTileThreads, {grid, cells, parents}});
  launch("add_up_parts", list_groups, {cell_count, roots, parents, moments});
  if (limits.rows < max_components(mask)) {
    const BufferId areas = parents;  // Those are no longer needed.
    const BufferId area_count = recipe.add_scratch(sizeof(int));
    launch("list_areas", list_groups, {cell_count, roots, moments, limits, areas, area_count});
    launch("find_cutoff", 1, {areas, area_count, limits.rows, cutoff});
  }
  launch("count_rows", list_groups, {cell_count, roots, moments, limits, cutoff, group_counts});
  launch("write_rows", list_groups,
         {cell_count, roots, moments, cutoff, group_counts, rows_, summary_});
  return recipe;
}

void GpuComponents::start(GpuRun& run) const {
  run.enqueue(0);
  run.download(summary_);
}

Components GpuComponents::collect(const GpuRun& run) {
  const Summary summary = run.host_copy<Summary>(summary_)[0];
  list_ = run.fetch<Moments>(rows_, summary.rows);
  return {{&list_, 1}, summary.truncated != 0};
}

}  // namespace fovea::blobs
