// A gravitational n-body simulation (G = 1) that runs as a stream's generator.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/core/operation.hpp"

namespace fovea {

constexpr int kMaxBodies = 1 << 20;
// Coordinates, speeds and masses up to this size keep every product within a float's range.
constexpr double kLargestBodyValue = 1e12;
// Bodies closer than this, softening included, do not act on each other.
constexpr double kClosestDistance = 1e-8;
constexpr int kMaxSpotSigma = 32;

using Vector3 = std::array<double, 3>;

struct Body {
  Vector3 position{};
  Vector3 velocity{};
  double mass = 0;
};

struct NbodySettings {
  double dt = 0.01;
  double softening = 0.05;
  int steps = 1;  // Per frame.
  // If given, it is asked between a frame's steps. When it agrees, that frame fails.
  std::function<bool()> gives_up;

  // The picture looks along z, with the origin at its centre and y pointing down.
  int width = 640;
  int height = 480;
  double extent = 2.5;  // From the centre to the nearer edge, in units of length.
  double spot_sigma = 1.2;
  double spot_peak = 120;  // In levels. Spots add up, and sums above 160 are compressed.
};

// The first frame shows `bodies` as given, and each later one is `steps` leapfrog steps on. A
// frame's positions, energy and gray8 picture are of the same instant. It serves one stream.
// Throws UsageError unless there are 1 to kMaxBodies bodies.
std::unique_ptr<Operation> make_nbody(const NbodySettings& settings, std::vector<Body> bodies);

// The same physics in double precision, slow and obvious.
void nbody_reference_step(const NbodySettings& settings, std::span<Body> bodies);
double nbody_reference_energy(const NbodySettings& settings, std::span<const Body> bodies);

}  // namespace fovea
