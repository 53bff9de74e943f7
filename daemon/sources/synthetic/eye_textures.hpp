// The parts of the synthetic eye that are computed once. They never change afterwards.
#pragma once

#include <cstdint>
#include <vector>

#include "daemon/sources/synthetic/scene.hpp"
#include "daemon/sources/synthetic/sensor.hpp"
#include "kernels/core/geometry.hpp"

namespace fovea {

// Between a frame's pixels and the scene units of eye_pose.hpp.
struct EyeFraming {
  EyeFraming(const SceneSettings& scene, Point shift_px);

  Point to_pixels(Point p) const { return {origin.x + p.x * scale, origin.y + p.y * scale}; }
  Point to_scene(Point p) const { return {(p.x - origin.x) / scale, (p.y - origin.y) / scale}; }

  Point origin;
  double scale;  // Pixels per unit.
};

// The face around a shut eye, as gray8.
Image paint_skin(const SceneSettings& scene, const EyeFraming& framing);

// The iris seen from the front, on the unit disc. Its inner edge lies at kInnerRadius.
class IrisTexture {
 public:
  static constexpr float kInnerRadius = 0.33F;
  // The level next to the pupil. It is even all round, so that no texture shifts the pupil's edge.
  static constexpr float kInnerLevel = 98;

  explicit IrisTexture(std::uint64_t seed);

  // `u` and `v` are from -1 to 1.
  PaintBlock at(const PaintBlock& u, const PaintBlock& v) const;

 private:
  std::vector<float> levels_;
};

}  // namespace fovea
