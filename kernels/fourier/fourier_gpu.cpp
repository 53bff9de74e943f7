#include <utility>

#include "kernels/fourier/fft_shape.hpp"
#include "kernels/fourier/fourier.hpp"

namespace fovea {

GpuLaunch launch_over(std::array<int, 2> items, std::array<int, 2> threads, GpuProgram program,
                      std::string entry, std::vector<GpuArgument> arguments) {
  return {std::move(program),
          std::move(entry),
          {divide_up(items[0], threads[0]), divide_up(items[1], threads[1]), 1},
          threads,
          std::move(arguments)};
}

GpuFourier::GpuFourier(const ImageLayout& input) {
  const int width = input.spec.width;
  const int height = input.spec.height;
  const int stride = static_cast<int>(input.stride[0]);
  pedestal = recipe.add_scratch(sizeof(float));
  pairs = recipe.add_scratch(sizeof(Complex) * row_pairs(height) * width);
  columns = recipe.add_scratch(sizeof(Complex) * kept_columns(width) * height);
  recipe.library_calls = {{{"fft", FftShape{width, row_pairs(height)}}, {pairs}},
                          {{"fft", FftShape{height, kept_columns(width)}}, {columns}}};

  const GpuProgram program{{"separable/samples.cl", "fourier/fourier.cl"},
                           {{"INPUT_BYTES", std::to_string(info(input.spec.format).sample_bytes)},
                            {"GRID_SIDE", std::to_string(kPedestalGridSide)}}};
  const std::vector<GpuArgument> reading{kInputImage, stride, width, height, pedestal};
  GpuLaunch pack =
      launch_over({width, row_pairs(height)}, kAlongRows, program, "pack_pairs", reading);
  pack.arguments.emplace_back(pairs);
  recipe.passes = {{launch_over({1, 1}, {1, 1}, program, "find_pedestal", reading), pack},
                   {launch_over({kept_columns(width), row_pairs(height)}, kTransposing, program,
                                "split_pairs", {pairs, columns, width, height})}};
}

void GpuFourier::analyse(GpuRun& run) {
  run.enqueue(0);
  run.call_library(kRowFft);
  run.enqueue(1);
  run.call_library(kColumnFft);
}

}  // namespace fovea
