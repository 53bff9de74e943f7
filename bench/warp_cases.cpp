#include "bench/warp_cases.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <utility>

namespace fovea::bench {
namespace {

std::vector<std::pair<std::string, ParamMap>> warps_of(std::int64_t width, std::int64_t height) {
  const auto w = static_cast<double>(width);
  const auto h = static_cast<double>(height);
  // An arena seen from one side, and a lens that takes in 70 degrees.
  const std::vector arena{0.2 * w,  0.1 * h,  0.85 * w, 0.05 * h,
                          0.98 * w, 0.97 * h, 0.03 * w, 0.9 * h};
  const std::vector camera{0.7 * w, 0.0, 0.51 * w, 0.0, 0.7 * w, 0.49 * h, 0.0, 0.0, 1.0};
  const std::vector distortion{-0.28, 0.09, 0.001, -0.0005, -0.01};
  return {{"flip horizontal", {{"flip", "horizontal"}}},
          {"flip vertical", {{"flip", "vertical"}}},
          {"rotate 90", {{"rotate", 90.0}}},
          {"rotate 30", {{"rotate", 30.0}, {"width", width}, {"height", height}}},
          {"perspective", {{"corners", arena}, {"width", width}, {"height", height}}},
          {"lens", {{"camera_matrix", camera}, {"distortion", distortion}}}};
}

}  // namespace

std::vector<KernelCase> warp_cases() {
  using enum PixelFormat;
  std::vector<KernelCase> cases;
  for (const auto& [width, height] : {std::pair{3840, 2160}, {1920, 1080}, {640, 480}}) {
    for (const PixelFormat format : {gray8, rgb8, gray16, float32}) {
      for (const auto& [name, params] : warps_of(width, height)) {
        cases.push_back({fmt::format("warp {} {}", info(format).name, name),
                         {format, width, height},
                         {{"warp", params}},
                         Task::warp});
      }
    }
  }
  return cases;
}

warp::Geometry geometry_of(const PeerJob& job) {
  return warp::make_geometry(job.input.spec, find_stage_type("warp").bind(job.params));
}

PositionMaps::PositionMaps(const warp::Geometry& geometry) {
  for (int row = 0; row < geometry.output.height; ++row) {
    for (int column = 0; column < geometry.output.width; ++column) {
      const Point position = geometry.position(column, row).value();
      x.push_back(static_cast<float>(position.x));
      y.push_back(static_cast<float>(position.y));
    }
  }
}

}  // namespace fovea::bench
