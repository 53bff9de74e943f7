#include "bench/kernel_cases.hpp"

#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "bench/pixel_cases.hpp"
#include "bench/warp_cases.hpp"

namespace fovea::bench {
namespace {

using enum PixelFormat;

constexpr int kSigma10Taps = 61;
static_assert(sigma_for_taps(kSigma10Taps) == 10);

std::vector<double> gaussian_taps(int count, double sigma) {
  std::vector<double> taps;
  for (int offset = -count / 2; offset <= count / 2; ++offset) {
    taps.push_back(std::exp(-0.5 * std::pow(offset / sigma, 2)));
  }
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

KernelCase filter_case(PixelFormat format, int count) {
  const std::vector<double> taps = gaussian_taps(count, sigma_for_taps(count));
  StageSpec stage{format == float32 ? "separable" : "gaussian"};
  if (format == float32) {
    stage.params["row"] = stage.params["column"] = taps;
  } else {
    stage.params["sigma"] = sigma_for_taps(count);
    stage.params["taps"] = std::int64_t{count};
  }
  stage.params["border"] = "replicate";
  KernelCase one{fmt::format("{} {} {} taps", stage.type, info(format).name, count), {format}};
  one.stages = {stage};
  one.peer_task = Task::filter;
  one.taps.assign(taps.begin(), taps.end());
  return one;
}

KernelCase chain_case(const StageSpec& sobel) {
  const std::vector<double> taps = gaussian_taps(kChainTaps, kChainSigma);
  const StageSpec blur{
      "gaussian",
      {{"sigma", kChainSigma}, {"taps", std::int64_t{kChainTaps}}, {"border", "replicate"}}};
  return {"chain rgb8 to gray, gaussian, sobel",
          {rgb8},
          {{"gray"}, blur, sobel},
          Task::chain,
          {taps.begin(), taps.end()}};
}

KernelCase morphology_case(Task task, PixelFormat format, ElementShape shape, int size) {
  constexpr std::array kShapeNames{"rect", "ellipse", "cross"};
  const char* type = task == Task::dilate ? "dilate" : "erode";
  const char* shape_name = kShapeNames[static_cast<int>(shape)];
  return {.name = fmt::format("{} {} {} {}", type, info(format).name, shape_name, size),
          .input = {format},
          .stages = {{type, {{"shape", shape_name}, {"size", std::int64_t{size}}}}},
          .peer_task = task,
          .shape = shape,
          .size = size};
}

std::vector<KernelCase> morphology_cases() {
  using enum ElementShape;
  using enum Task;
  return {morphology_case(dilate, gray8, rect, 3),    morphology_case(erode, gray8, rect, 3),
          morphology_case(dilate, gray8, rect, 5),    morphology_case(erode, gray8, rect, 7),
          morphology_case(dilate, gray8, rect, 15),   morphology_case(erode, gray8, rect, 63),
          morphology_case(dilate, gray8, cross, 3),   morphology_case(erode, gray8, ellipse, 5),
          morphology_case(dilate, gray8, ellipse, 7), morphology_case(erode, gray8, ellipse, 15),
          morphology_case(dilate, gray8, cross, 5),   morphology_case(erode, gray16, rect, 3),
          morphology_case(dilate, float32, rect, 3),  morphology_case(erode, float32, rect, 15),
          morphology_case(dilate, rgb8, rect, 3)};
}

std::vector<KernelCase> expr_cases() {
  const auto inverted = [](double x) { return 255 - x; };
  return {{.name = "expr gray8 to float32",
           .input = {gray8},
           .stages = {{"expr", {{"code", "255 - x"}}}},
           .formula = inverted},
          {.name = "expr gray8 to gray8",
           .input = {gray8},
           .stages = {{"expr", {{"code", "255 - x"}, {"output", "gray8"}}}},
           .formula = inverted},
          {.name = "expr float32 with a parameter",
           .input = {float32},
           .stages = {{"expr", {{"code", "gain * x + 1"}, {"gain", 2.5}}}},
           .formula = [](double x) { return 2.5 * x + 1; }}};
}

KernelCase stats_case(PixelFormat format) {
  return {fmt::format("stats {}", info(format).name), {format}, {{"stats"}}, Task::stats};
}

void add_sized(std::vector<KernelCase>& cases, const std::vector<KernelCase>& any_size, int width,
               int height) {
  for (KernelCase one : any_size) {
    one.input.width = width;
    one.input.height = height;
    cases.push_back(std::move(one));
  }
}

}  // namespace

StageSpec six_radii(int height) {
  constexpr int kRadii = 6;
  std::vector<double> radii(kRadii);
  for (int i = 0; i < kRadii; ++i)
    radii[i] = std::round(height * std::lerp(0.013, 0.12, i / (kRadii - 1.0)));
  return {"radial_symmetry", {{"radii", radii}}};
}

std::vector<KernelCase> kernel_cases() {
  const StageSpec sobel{"sobel", {{"border", "replicate"}}};
  const std::vector<KernelCase> any_size{
      {"yuv420 rgb8 to i420", {rgb8}, {{"yuv420"}}, Task::to_i420},
      {"yuv420 rgb8 to nv12", {rgb8}, {{"yuv420", {{"layout", "nv12"}}}}, Task::to_nv12},
      {"sobel float32", {float32}, {sobel}, Task::sobel_magnitude},
      {"sobel gray8", {gray8}, {sobel}, Task::sobel_magnitude},
      filter_case(float32, 5),
      filter_case(float32, 15),
      filter_case(float32, 27),
      filter_case(float32, 31),
      filter_case(gray8, 5),
      filter_case(gray8, 15),
      filter_case(gray8, kSigma10Taps),
      filter_case(rgb8, kSigma10Taps),
      chain_case(sobel),
      stats_case(gray8),
      stats_case(gray16),
      stats_case(float32),
  };
  std::vector<KernelCase> cases;
  for (const auto& [width, height] : {std::pair{3840, 2160}, {1920, 1080}}) {
    add_sized(cases, any_size, width, height);
    add_sized(cases, morphology_cases(), width, height);
    add_sized(cases, pixel_cases(), width, height);
    add_sized(cases, expr_cases(), width, height);
  }
  add_sized(cases, morphology_cases(), 640, 480);
  add_sized(cases, pixel_cases(), 640, 480);
  for (const auto& [width, height] : {std::pair{1920, 1080}, {640, 480}}) {
    cases.push_back({"radial_symmetry 6 radii", {gray8, width, height}, {six_radii(height)}});
    cases.push_back({.name = "radial_symmetry 6 radii of an eye",
                     .input = {gray8, width, height},
                     .stages = {six_radii(height)},
                     .eye = true});
  }
  for (const auto& [input, spots] : {std::pair{ImageSpec{gray8, 3840, 2160}, 24},
                                     {{gray8, 640, 480}, 24},
                                     {{gray16, 2048, 2048}, 4000}}) {
    cases.push_back({.name = fmt::format("spots {} in {}", spots, info(input.format).name),
                     .input = input,
                     .stages = {{"spots"}},
                     .spots = spots});
  }
  for (KernelCase& one : warp_cases()) cases.push_back(std::move(one));
  for (KernelCase& one : cases)
    one.name += fmt::format(" {}x{}", one.input.width, one.input.height);
  return cases;
}

}  // namespace fovea::bench
