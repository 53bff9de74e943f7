#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "kernels/blobs/components.hpp"
#include "kernels/core/geometry.hpp"

namespace fovea::blobs {

// The ellipses that have the same centroid and second moments as the centres of some components'
// pixels. Every SIMD target gives the same bits.
struct EllipseBatch {
  static constexpr std::size_t kSize = 32;
  using Column = std::array<double, kSize>;

  // At most kSize of them.
  void fit(std::span<const Moments> components);
  OrientedEllipse operator[](std::size_t i) const {
    return {{x[i], y[i]}, a[i], b[i], angle_deg[i]};
  }

  Column x{}, y{}, a{}, b{}, angle_deg{};
  // The covariances are multiplied by the square of the area.
  Column area{}, xx{}, xy{}, yy{};
};

}  // namespace fovea::blobs
