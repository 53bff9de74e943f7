#include <string>

#include "kernels/radial_symmetry/radial_symmetry.hpp"
#include "kernels/separable/long_filters.hpp"

namespace fovea {
namespace {

constexpr int kThreadsX = 32;
constexpr int kThreadsY = 4;
constexpr int kPixelsPerThread = 4;

GpuProgram vote_program(PixelFormat input) {
  GpuProgram program{{"gpu/border.cl", "separable/samples.cl", "sobel/gradient.cl"},
                     {{"INPUT_BYTES", std::to_string(info(input).sample_bytes)}}};
  program.files.emplace_back("radial_symmetry/votes.cl");
  program.defines.insert({{"THREADS_X", std::to_string(kThreadsX)},
                          {"THREADS_Y", std::to_string(kThreadsY)},
                          {"COUNT_BITS", std::to_string(kVoteCountBits)},
                          {"SATURATED_COUNT", std::to_string(kSaturatedVoteCount)}});
  return program;
}

// Leaves each ring's F in `strengths`, as images of layout `plane`, one below the other.
std::vector<GpuLaunch> vote_launches(const SymmetrySettings& settings, const ImageLayout& input,
                                     const ImageLayout& plane, BufferId strengths,
                                     GpuRecipe& recipe) {
  const int count = static_cast<int>(settings.rings.size());
  const BufferId cells =
      recipe.add_scratch(plane.bytes / sizeof(float) * sizeof(std::int64_t) * count);
  const BufferId rings = recipe.add_filled(settings.rings);
  const GpuProgram program = vote_program(input.spec.format);
  const FilterShape shape(input, plane, settings.border);
  const int groups_x = divide_up(shape.width, kThreadsX * kPixelsPerThread);
  const int groups_y = divide_up(shape.height, kThreadsY);
  return {{program,
           "cast_votes",
           {groups_x, groups_y, 1},
           {kThreadsX, kThreadsY},
           {kInputImage, cells, shape, settings.rule, rings, count}},
          {program,
           "count_votes",
           {groups_x, groups_y, count},
           {kThreadsX, kThreadsY},
           {cells, strengths, shape, rings}}};
}

}  // namespace

SymmetryRecipe symmetry_recipe(const SymmetrySettings& settings, const GpuTarget& target) {
  const int count = static_cast<int>(settings.rings.size());
  const ImageLayout plane = ImageLayout::padded(target.output.spec);
  GpuRecipe recipe;
  const BufferId strengths = recipe.add_scratch(plane.bytes * count);
  const BufferId smoothed_rows = recipe.add_scratch(plane.bytes * count);
  std::vector<GpuLaunch> map = vote_launches(settings, target.input, plane, strengths, recipe);

  std::vector<SeparableFilter> filters;
  for (const BundleGaussian& gaussian : settings.gaussians) {
    filters.push_back({gaussian.taps(), gaussian.taps()});
  }
  GpuProgram smoothing = long_filter_program(PixelFormat::float32, PixelFormat::float32);
  smoothing.files.emplace_back("radial_symmetry/map.cl");
  const LongFilters gaussians(filters, plane.spec, smoothing, recipe);
  map.push_back(gaussians.rows(strengths, smoothed_rows, {plane, plane, settings.border}));

  GpuLaunch sum =
      gaussians.columns(smoothed_rows, kOutputImage, {plane, target.output, settings.border});
  const int groups = sum.groups[0] * sum.groups[1];
  const BufferId group_extrema = recipe.add_scratch(groups * sizeof(MapExtrema));
  sum.entry = "sum_rings";
  sum.arguments.insert(sum.arguments.end(), {count, group_extrema});
  map.push_back(sum);

  const BufferId extrema = recipe.add_mirrored(sizeof(MapExtrema));
  const GpuLaunch reduce{
      sum.program, "reduce_extrema", {1, 1, 1}, sum.threads, {group_extrema, groups, extrema}};
  recipe.passes = {map, {reduce}};
  return {recipe, extrema};
}

}  // namespace fovea
