#include <array>
#include <cstdint>
#include <string>

#include "base/error.hpp"
#include "kernels/median/median.hpp"

namespace fovea {
namespace {

// keys.cl declares the same.
struct MedianShape {
  int width;
  int height;
  int channels;
  int in_stride;
  int out_stride;
  std::uint32_t one = 1;
  std::uint32_t minus_one = ~0U;
};

GpuLaunch size_3_launch(const ImageSpec& spec, const MedianShape& shape, int compute_units) {
  constexpr std::array<int, 2> kThreads{8, 16};
  constexpr int kThreadBytes = 16;
  constexpr int kMaxRows = 3;
  constexpr int kResidentGroups = 6;
  constexpr int kBusyThreadsPerUnit = 512;
  const int columns = divide_up(static_cast<int>(spec.row_bytes()), kThreadBytes);
  const bool is_small = columns * spec.height < kBusyThreadsPerUnit * compute_units;
  return {{{"gpu/units.cl", "median/keys.cl", "median/size_3.cl"},
           {{"SAMPLE_BYTES", std::to_string(info(spec.format).sample_bytes)},
            {"CHANNELS", std::to_string(shape.channels)},
            {"THREADS_X", std::to_string(kThreads[0])},
            {"THREADS_Y", std::to_string(kThreads[1])},
            {"MAX_ROWS", std::to_string(kMaxRows)},
            {"RESIDENT_GROUPS", std::to_string(kResidentGroups)}}},
          is_small ? "median_3_small" : "median_3_large",
          {divide_up(columns, kThreads[0]),
           divide_up(spec.height, (is_small ? 1 : kMaxRows) * kThreads[1]), 1},
          kThreads,
          {kInputImage, kOutputImage, shape}};
}

// `multiplies` says how to find the larger value where the smaller one is needed too.
std::string comparison_text(const NetworkStep& step, bool multiplies) {
  const bool has_low = step.low != NetworkStep::kUnused;
  std::string text = fmt::format("a = slot{}; b = slot{};", step.a, step.b);
  if (has_low) text += fmt::format(" slot{} = smaller(a, b);", step.low);
  if (step.high == NetworkStep::kUnused) return text;
  if (!has_low || !multiplies) return text + fmt::format(" slot{} = larger(a, b);", step.high);
  return text + fmt::format(" slot{} = remaining(a, b, slot{}, shape);", step.high, step.low);
}

std::string network_text(const MedianNetwork& network) {
  std::string text =
      "#ifndef INTERPRETS\n"
      "DEVICE void run_compiled(LOCAL const uint* window, MedianShape shape, uint* median) {\n"
      "uint a, b";
  for (int slot = 0; slot < network.slots; ++slot) text += fmt::format(", slot{}", slot);
  text += ";\n";
  int comparisons = 0;
  for (const NetworkStep& step : network.steps) {
    if (step.kind == NetworkStep::Kind::load) {
      text += fmt::format("slot{} = window[{} * THREADS + {} * shape.channels];", step.low, step.a,
                          step.b);
    } else if (step.kind == NetworkStep::Kind::store) {
      text += fmt::format("median[{}] = slot{};", step.b, step.a);
    } else {
      // Every other comparison multiplies, which keeps both halves of a multiprocessor busy.
      text += comparison_text(step, comparisons++ % 2 != 0);
    }
    text += '\n';
  }
  return text + "}\n#endif\n";
}

// Each size is a program of its own, since the networks of all would take too long to compile.
GpuLaunch any_size_launch(const Median& median, const ImageSpec& spec, const MedianShape& shape,
                          BufferId steps) {
  constexpr int kThreads = 128;
  const int group_samples = kThreads - (median.size - 1) * shape.channels;
  const int lanes = has_float_samples(spec.format) ? 1 : 2;
  return {{{"gpu/border.cl", "gpu/units.cl", "median/keys.cl", "median/any_size.cl"},
           {{"SAMPLE_BYTES", std::to_string(info(spec.format).sample_bytes)},
            {"SIZE", std::to_string(median.size)},
            {"SLOTS", std::to_string(median.network.slots)},
            {"STEPS", std::to_string(median.network.steps.size())},
            {"THREADS", std::to_string(kThreads)},
            {"TILE_ROWS", std::to_string(kMedianTileRows)}},
           network_text(median.network)},
          "median_any_size",
          {divide_up(spec.row_samples(), group_samples),
           divide_up(spec.height, lanes * kMedianTileRows), 1},
          {kThreads, 1},
          {kInputImage, kOutputImage, shape, steps}};
}

}  // namespace

GpuRecipe median_recipe(const Median& median, const GpuTarget& target) {
  const ImageSpec& spec = target.input.spec;
  const MedianShape shape{spec.width, spec.height, info(spec.format).channels,
                          static_cast<int>(target.input.stride[0]),
                          static_cast<int>(target.output.stride[0])};
  if (median.size == 3) return {.passes = {{size_3_launch(spec, shape, target.compute_units)}}};
  GpuRecipe recipe;
  const BufferId steps = recipe.add_filled(median.network.steps);
  recipe.passes = {{any_size_launch(median, spec, shape, steps)}};
  return recipe;
}

}  // namespace fovea
