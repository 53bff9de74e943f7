#include "bench/kernel_cases.hpp"

#include <cmath>
#include <numeric>

#include "kernels/core/error.hpp"

namespace fovea::bench {
namespace {

using enum PixelFormat;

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
      filter_case(float32, 31),
      filter_case(gray8, 5),
      filter_case(gray8, 15),
      chain_case(sobel),
  };
  std::vector<KernelCase> cases;
  for (const auto& [width, height] : {std::pair{3840, 2160}, {1920, 1080}}) {
    for (KernelCase one : any_size) {
      one.input.width = width;
      one.input.height = height;
      cases.push_back(std::move(one));
    }
  }
  for (const auto& [width, height] : {std::pair{1920, 1080}, {640, 480}}) {
    cases.push_back({"radial_symmetry 6 radii", {gray8, width, height}, {six_radii(height)}});
  }
  for (KernelCase& one : cases)
    one.name += fmt::format(" {}x{}", one.input.width, one.input.height);
  return cases;
}

}  // namespace fovea::bench
