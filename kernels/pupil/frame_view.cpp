#include "kernels/pupil/frame_view.hpp"

#include <cmath>
#include <numbers>

namespace fovea::pupil {

dialect::Plane plane_of(const ImageSpec& spec, std::size_t stride_bytes) {
  return {0, static_cast<int>(stride_bytes), spec.width, spec.height};
}

const RayDirections& ray_directions() {
  static const auto table = [] {
    RayDirections cosines{};
    for (int ray = 0; ray < std::ssize(cosines); ++ray) {
      cosines[ray] = static_cast<float>(std::cos(2 * std::numbers::pi * (ray % RAYS) / RAYS));
    }
    return cosines;
  }();
  return table;
}

}  // namespace fovea::pupil
