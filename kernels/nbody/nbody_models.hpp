// Seeded starting states. Each has a total mass of 1, whose centre is at rest at the origin.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/nbody/nbody.hpp"

namespace fovea {

// A star cluster in equilibrium, with equal masses and a total energy near -1/4.
std::vector<Body> plummer_sphere(int count, std::uint64_t seed);
// A heavy first body, and a thin disc in the x-y plane on circular orbits around it.
std::vector<Body> rotating_disc(int count, std::uint64_t seed, double softening);
// Two such discs on their way to a close pass.
std::vector<Body> colliding_discs(int count, std::uint64_t seed, double softening);

}  // namespace fovea
