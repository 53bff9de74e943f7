// Ellipses, the probes that test them, and the robust fit to a probe's edges.
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "kernels/pupil/frame_view.hpp"

namespace fovea::pupil {

struct Ellipse {
  float x = 0;
  float y = 0;
  float a = 0;  // Semi-axes, a >= b.
  float b = 0;
  float angle = 0;  // Of the major axis, in radians.

  float radius() const { return std::sqrt(a * b); }
  float distance_to(const Ellipse& other) const { return std::hypot(x - other.x, y - other.y); }
  // How far apart the two outlines are, roughly, as a share of this one's radius.
  float mismatch(const Ellipse& other) const {
    return (distance_to(other) + std::abs(a - other.a) + std::abs(b - other.b)) / radius();
  }
};

enum class Reach : std::uint8_t {
  wide,   // From near the centre to twice the radius: a starburst.
  close,  // Edges within a third of the radius, with the levels inside and outside.
  fine,   // Densely, just around the outline.
};

// Level 0 has less noise than the frame, and the frame more detail.
enum class Reading : std::uint8_t { frame, level };

Probe make_probe(const Ellipse& around, Reach reach, Reading reading);

inline float from_upper_half(std::uint16_t bits) {
  return dialect::as_float(static_cast<std::uint32_t>(bits) << 16);
}

struct Fit {
  Ellipse ellipse;
  // For each ray: how well its best edge lies on the ellipse and runs along it, from 0 to 1, and
  // that edge's weight.
  std::array<float, RAYS> agreement{};
  std::array<float, RAYS> weight{};
};

// None if the edges hold no plausible ellipse. It gives the same bits on every SIMD target.
std::optional<Fit> fit_outline(const Probe& probe, const ProbeResult& edges, Reach reach);

}  // namespace fovea::pupil
