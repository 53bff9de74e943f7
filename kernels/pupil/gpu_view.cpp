#include <algorithm>
#include <string>

#include "kernels/pupil/frame_view.hpp"

namespace fovea::pupil {
namespace {

// As the kernels declare.
constexpr std::array<int, 2> kPixelThreads{32, 4};
constexpr std::array<int, 2> kTileThreads{16, 4};
constexpr int kRankThreads = 128;
constexpr int kOpeningReach = 2;

GpuLaunch launch_over(const GpuProgram& program, const char* entry, std::array<int, 3> items,
                      std::array<int, 2> threads, std::vector<GpuArgument> arguments) {
  return {program,
          entry,
          {divide_up(items[0], threads[0]), divide_up(items[1], threads[1]), items[2]},
          threads,
          std::move(arguments)};
}

std::array<int, 3> with_margin(const dialect::Level& level, int margin) {
  return {level.width + 2 * margin, level.height + 2 * margin, 1};
}

std::vector<GpuLaunch> seed_launches(const GpuProgram& program, const SearchLayout& layout,
                                     const dialect::Plane& frame, BufferId shrunk, BufferId seeds,
                                     GpuRecipe& recipe) {
  const dialect::Pyramid& pyramid = layout.pyramid;
  const BufferId eroded = recipe.add_scratch(layout.atlas_bytes());
  const BufferId image = recipe.add_scratch(layout.atlas_bytes());
  const BufferId gradients = recipe.add_scratch(3 * layout.atlas_bytes());
  const BufferId scores = recipe.add_scratch(RINGS * layout.atlas_bytes());
  const BufferId peaks = recipe.add_scratch(pyramid.peak_count * sizeof(Seed));

  std::vector<GpuLaunch> launches;
  const auto over_pixels = [&](const char* entry, std::array<int, 3> items,
                               std::vector<GpuArgument> arguments) {
    launches.push_back(launch_over(program, entry, items, kPixelThreads, std::move(arguments)));
  };
  const dialect::Level& base = pyramid.levels[0];
  over_pixels("shrink_frame", with_margin(base, LEVEL_MARGIN),
              {kInputImage, frame, layout.sign, shrunk, pyramid});
  over_pixels("take_extremes", with_margin(base, 1 + kOpeningReach),
              {shrunk, eroded, pyramid, 1 + kOpeningReach, 1});
  over_pixels("take_extremes", with_margin(base, 1), {eroded, image, pyramid, 1, 0});
  for (int index = 1; index < pyramid.level_count; ++index) {
    over_pixels("halve_level", with_margin(pyramid.levels[index], 1),
                {image, pyramid.stride, pyramid.levels[index - 1], pyramid.levels[index]});
  }
  const std::array every_level{base.width, base.height, pyramid.level_count};
  over_pixels("find_gradients", every_level, {image, gradients, pyramid});
  over_pixels("score_rings", every_level, {gradients, scores, pyramid});
  launches.push_back(launch_over(program, "find_peaks",
                                 {base.tiles_x, base.tiles_y, RINGS * pyramid.level_count},
                                 kTileThreads, {scores, image, peaks, pyramid}));
  launches.push_back(launch_over(program, "rank_peaks", {pyramid.peak_count, 1, 1},
                                 {kRankThreads, 1}, {peaks, pyramid.peak_count, seeds}));
  return launches;
}

}  // namespace

GpuRecipe GpuView::write_recipe(const SearchLayout& layout, const GpuTarget& target) {
  const GpuProgram program{
      {"pupil/messages.cl", "pupil/pixels.cl", "pupil/seeds.cl", "pupil/rays.cl",
       "pupil/glints.cl"},
      {{"SAMPLE_BYTES", std::to_string(info(layout.input.format).sample_bytes)}}};
  const dialect::RaySource frame = layout.frame_source(target.input.stride[0]);
  GpuRecipe recipe;
  const auto next_pass = [&] { return static_cast<int>(recipe.passes.size()); };
  const BufferId shrunk = recipe.add_scratch(layout.atlas_bytes());
  const BufferId directions =
      recipe.add_filled(std::vector(ray_directions().begin(), ray_directions().end()));

  seeds_ = {.pass = next_pass(), .answer = recipe.add_mirrored(MAX_SEEDS * sizeof(Seed))};
  recipe.passes.push_back(
      seed_launches(program, layout, frame.plane, shrunk, seeds_.answer, recipe));

  for (std::size_t batch = 0; batch < kBatchSizes.size(); ++batch) {
    const int size = kBatchSizes[batch];
    probes_[batch] = {next_pass(), recipe.add_mirrored(size * sizeof(Probe)),
                      recipe.add_mirrored(size * sizeof(ProbeResult))};
    recipe.passes.push_back({{program,
                              "cast_rays",
                              {size, 1, 1},
                              {RAYS, 1},
                              {kInputImage, frame, shrunk, layout.level_source(), directions,
                               probes_[batch].request, probes_[batch].answer}}});
  }

  glints_ = {next_pass(), recipe.add_mirrored(sizeof(GlintQuery)),
             recipe.add_mirrored(MAX_GLINTS * sizeof(Glint))};
  recipe.passes.push_back(
      {{program,
        "find_glints",
        {1, 1, 1},
        {GLINT_GRID * GLINT_GRID, 1},
        {kInputImage, frame.plane, directions, glints_.request, glints_.answer}}});
  return recipe;
}

void GpuView::finish(const Exchange& exchange) {
  run_->enqueue(exchange.pass);
  run_->download(exchange.answer);
  run_->wait();
}

std::span<const Seed> GpuView::find_seeds() {
  finish(seeds_);
  return run_->host_copy<const Seed>(seeds_.answer);
}

std::span<const ProbeResult> GpuView::cast(std::span<const Probe> probes) {
  if (probes.empty()) return {};
  const Exchange& exchange =
      probes_[std::ranges::lower_bound(kBatchSizes, std::ssize(probes)) - kBatchSizes.begin()];
  const std::span<Probe> request = run_->host_copy<Probe>(exchange.request);
  std::fill(std::ranges::copy(probes, request.begin()).out, request.end(), Probe{});
  run_->upload(exchange.request);
  finish(exchange);
  return run_->host_copy<const ProbeResult>(exchange.answer).first(probes.size());
}

std::span<const Glint> GpuView::find_glints(const GlintQuery& query) {
  run_->host_copy<GlintQuery>(glints_.request)[0] = query;
  run_->upload(glints_.request);
  finish(glints_);
  return run_->host_copy<const Glint>(glints_.answer);
}

}  // namespace fovea::pupil
