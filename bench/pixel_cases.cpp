#include "bench/pixel_cases.hpp"

#include <cstdint>
#include <string>

#include "base/error.hpp"

namespace fovea::bench {
namespace {

KernelCase median_case(PixelFormat format, int size) {
  return {.name = fmt::format("median {} size {}", info(format).name, size),
          .input = {format},
          .stages = {{"median", {{"size", std::int64_t{size}}}}},
          .peer_task = Task::median,
          .size = size};
}

KernelCase hsv_range_case(PixelFormat format) {
  const StageSpec stage{"in_range",
                        {{"hue_min", kHsvLow[0]},
                         {"hue_max", kHsvHigh[0]},
                         {"saturation_min", kHsvLow[1] / 255},
                         {"value_min", kHsvLow[2]},
                         {"value_max", kHsvHigh[2]}}};
  return {fmt::format("in_range {} hsv", info(format).name), {format}, {stage}, Task::hsv_range};
}

KernelCase level_range_case(PixelFormat format) {
  using Names = std::vector<std::string>;
  const bool is_gray = info(format).model == ColorModel::gray;
  StageSpec stage{"in_range"};
  for (const std::string& name : is_gray ? Names{"gray"} : Names{"red", "green", "blue"}) {
    stage.params[name + "_min"] = lowest_level({format});
    stage.params[name + "_max"] = highest_level({format});
  }
  return {
      fmt::format("in_range {} levels", info(format).name), {format}, {stage}, Task::level_range};
}

}  // namespace

std::vector<KernelCase> pixel_cases() {
  using enum PixelFormat;
  std::vector<KernelCase> cases;
  for (const PixelFormat format : {gray8, gray16, float32, rgb8}) {
    cases.insert(cases.end(),
                 {median_case(format, 3), median_case(format, 5), level_range_case(format)});
  }
  for (const int size : {7, 11}) cases.push_back(median_case(gray8, size));
  for (const PixelFormat format : {rgb8, bgra8, nv12, bayer_rggb8}) {
    cases.push_back(hsv_range_case(format));
  }
  return cases;
}

}  // namespace fovea::bench
