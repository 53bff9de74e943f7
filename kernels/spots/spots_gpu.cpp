#include <algorithm>
#include <string>

#include "kernels/spots/spots.hpp"

namespace fovea::spots {
namespace {

constexpr int kThreadsX = 32;
constexpr int kThreadsY = 8;
constexpr int kTileRows = 32;
constexpr int kLoadedPerThread = 4;
constexpr std::array kTileThreads{kThreadsX, kThreadsY};
constexpr std::array kRowOfThreads{kThreadsX * kThreadsY, 1};

GpuProgram detector_program(PixelFormat input) {
  return {{"gpu/border.cl", "separable/samples.cl", "spots/pyramid.cl", "spots/measure.cl",
           "spots/spots.cl"},
          {{"INPUT_BYTES", std::to_string(info(input).sample_bytes)},
           {"THREADS_X", std::to_string(kThreadsX)},
           {"THREADS_Y", std::to_string(kThreadsY)},
           {"TILE_ROWS", std::to_string(kTileRows)}}};
}

std::array<int, 3> tiles_of(const Plane& plane, int layers) {
  return {divide_up(plane.width, kThreadsX), divide_up(plane.height, kTileRows), layers};
}

}  // namespace

DetectionBuffers add_detector(const Pyramid& pyramid, const ImageLayout& input, GpuRecipe& recipe) {
  const Search& search = pyramid.search;
  const BufferId planes = recipe.add_scratch(pyramid.floats * sizeof(float));
  const BufferId levels = recipe.add_filled(pyramid.levels);
  const BufferId noise = recipe.add_scratch(search.levels * sizeof(Noise));
  const BufferId peaks = recipe.add_scratch(pyramid.possible_peaks * sizeof(Peak));
  const BufferId chosen = recipe.add_scratch(search.capacity * sizeof(Peak));
  const BufferId peak_count = recipe.add_mirrored(sizeof(int));
  const BufferId blobs = recipe.add_mirrored(search.capacity * sizeof(Blob));

  const GpuProgram program = detector_program(input.spec.format);
  std::vector<GpuLaunch>& pass = recipe.passes.emplace_back();
  const auto launch = [&](const char* entry, std::array<int, 3> groups, std::array<int, 2> threads,
                          std::vector<GpuArgument> arguments) {
    pass.push_back({program, entry, groups, threads, std::move(arguments)});
  };
  const Plane& frame = pyramid.levels[0].sharp;
  launch(
      "load_frame",
      {divide_up(frame.width, kThreadsX * kLoadedPerThread), divide_up(frame.height, kThreadsY), 1},
      kTileThreads, {kInputImage, static_cast<int>(input.stride[0]), planes, frame, search.sign});
  for (const Level& level : pyramid.levels) {
    launch("blur_level", tiles_of(level.sharp, 1), kTileThreads, {planes, level});
  }
  const int searched = search.levels - 1 - search.first_level;
  launch("measure_noise", {search.levels, 1, 1}, kRowOfThreads,
         {planes, levels, noise, peak_count});
  launch("find_peaks", tiles_of(pyramid.levels[search.first_level].sharp, searched), kTileThreads,
         {planes, levels, noise, search, peaks, peak_count});
  launch("choose_peaks", {1, 1, 1}, kRowOfThreads, {peaks, peak_count, search.capacity, chosen});
  launch("measure_peaks", {divide_up(search.capacity, kThreadsX), 1, 1}, {kThreadsX, 1},
         {planes, levels, noise, search, chosen, peak_count, blobs});
  return {peak_count, blobs};
}

Detection downloaded_detection(const GpuRun& run, const DetectionBuffers& buffers) {
  const std::size_t peaks = run.host_copy<int>(buffers.peak_count)[0];
  const std::span<const Blob> blobs = run.host_copy<Blob>(buffers.blobs);
  return {blobs.first(std::min(peaks, blobs.size())), peaks > blobs.size()};
}

}  // namespace fovea::spots
