#include <cmath>

#include "kernels/nbody/nbody.hpp"

namespace fovea {
namespace {

// 0 for a pair that does not interact.
double inverse_distance(const NbodySettings& settings, const Body& a, const Body& b) {
  double squared = settings.softening * settings.softening;
  for (int axis = 0; axis < 3; ++axis) {
    const double difference = a.position[axis] - b.position[axis];
    squared += difference * difference;
  }
  const double distance = std::sqrt(squared);
  return &a == &b || distance < kClosestDistance ? 0 : 1 / distance;
}

void kick_half_step(const NbodySettings& settings, std::span<Body> bodies) {
  for (Body& body : bodies) {
    for (const Body& other : bodies) {
      const double inverse = inverse_distance(settings, body, other);
      const double strength = other.mass * inverse * inverse * inverse;
      for (int axis = 0; axis < 3; ++axis) {
        body.velocity[axis] +=
            settings.dt / 2 * strength * (other.position[axis] - body.position[axis]);
      }
    }
  }
}

}  // namespace

void nbody_reference_step(const NbodySettings& settings, std::span<Body> bodies) {
  kick_half_step(settings, bodies);
  for (Body& body : bodies) {
    for (int axis = 0; axis < 3; ++axis) body.position[axis] += settings.dt * body.velocity[axis];
  }
  kick_half_step(settings, bodies);
}

double nbody_reference_energy(const NbodySettings& settings, std::span<const Body> bodies) {
  double energy = 0;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const Body& body = bodies[i];
    for (const double speed : body.velocity) energy += body.mass * speed * speed / 2;
    for (const Body& other : bodies.first(i)) {
      energy -= body.mass * other.mass * inverse_distance(settings, body, other);
    }
  }
  return energy;
}

}  // namespace fovea
