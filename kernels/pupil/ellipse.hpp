// The host's names for what looks take and give.
#pragma once

#include <cmath>

#include "kernels/gpu/prelude_host.hpp"

namespace fovea::dialect {
#include "kernels/pupil/messages.cl"
}  // namespace fovea::dialect

namespace fovea::pupil {

using dialect::Evidence;
using dialect::Outline;
using dialect::Sighting;
using dialect::Step;

struct Ellipse : Outline {
  Ellipse() : Outline{} {}
  Ellipse(const Outline& outline) : Outline(outline) {}  // NOLINT(google-explicit-constructor)

  bool operator==(const Ellipse& other) const {
    return x == other.x && y == other.y && a == other.a && b == other.b && cosine == other.cosine &&
           sine == other.sine;
  }

  float radius() const { return std::sqrt(a * b); }
  // Of the major axis, in radians.
  float angle() const { return std::atan2(sine, cosine) / 2; }
  float distance_to(const Ellipse& other) const {
    return std::sqrt((x - other.x) * (x - other.x) + (y - other.y) * (y - other.y));
  }
  // How far apart the two outlines are, roughly, as a share of this one's radius.
  float mismatch(const Ellipse& other) const {
    return (distance_to(other) + std::abs(a - other.a) + std::abs(b - other.b)) / radius();
  }
};

}  // namespace fovea::pupil
