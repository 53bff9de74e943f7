#include "kernels/nbody/nbody_models.hpp"

#include <cmath>
#include <numbers>

#include "kernels/core/random.hpp"

namespace fovea {
namespace {

Vector3 in_any_direction(double length, Random& random) {
  const double z = random.uniform(-1, 1);
  const double angle = random.angle();
  const double across = length * std::sqrt(1 - z * z);
  return {across * std::cos(angle), across * std::sin(angle), length * z};
}

void shift(std::span<Body> bodies, const Vector3& position, const Vector3& velocity, double sign) {
  for (Body& body : bodies) {
    for (int axis = 0; axis < 3; ++axis) {
      body.position[axis] += sign * position[axis];
      body.velocity[axis] += sign * velocity[axis];
    }
  }
}

// Gives the bodies this total mass, and puts its centre at rest at the origin.
void normalise(std::span<Body> bodies, double total_mass) {
  double mass = 0;
  for (const Body& body : bodies) mass += body.mass;
  Body centre;
  for (Body& body : bodies) {
    for (int axis = 0; axis < 3; ++axis) {
      centre.position[axis] += body.position[axis] * body.mass / mass;
      centre.velocity[axis] += body.velocity[axis] * body.mass / mass;
    }
    body.mass *= total_mass / mass;
  }
  shift(bodies, centre.position, centre.velocity, -1);
}

// As a share q of the escape speed, whose density is proportional to q^2 (1 - q^2)^3.5.
double plummer_speed_share(Random& random) {
  constexpr double kHighestDensity = 0.1;
  while (true) {
    const double share = random.uniform();
    const double density = share * share * std::pow(1 - share * share, 3.5);
    if (random.uniform(0, kHighestDensity) < density) return share;
  }
}

struct Disc {
  double mass = 1;
  double radius = 1;
  double tilt = 0;  // About the x axis, in radians.
};

std::vector<Body> make_disc(const Disc& disc, int count, double softening, Random& random) {
  // Heavy enough to raise spiral arms, and light enough not to break into clumps.
  constexpr double kDiscShare = 0.2;
  constexpr double kInnerRadius = 0.05;
  constexpr double kThickness = 0.015;
  constexpr double kSpeedScatter = 0.03;

  const double central_mass = (1 - kDiscShare) * disc.mass;
  std::vector<Body> bodies{{.mass = central_mass}};
  for (int i = 1; i < count; ++i) {
    const double share_inside = random.uniform();
    const double radius = disc.radius * std::lerp(kInnerRadius, 1.0, share_inside);
    const double central_pull = central_mass * radius / std::pow(std::hypot(radius, softening), 3);
    const double speed =
        std::sqrt(central_pull * radius + kDiscShare * disc.mass * share_inside / radius);
    const double angle = random.angle();
    Body body{{radius * std::cos(angle), radius * std::sin(angle),
               kThickness * disc.radius * random.normal()},
              {-speed * std::sin(angle), speed * std::cos(angle), 0},
              kDiscShare * disc.mass / (count - 1)};
    for (double& component : body.velocity) component += kSpeedScatter * speed * random.normal();
    for (Vector3* vector : {&body.position, &body.velocity}) {
      const auto [x, y, z] = *vector;
      *vector = {x, y * std::cos(disc.tilt) - z * std::sin(disc.tilt),
                 y * std::sin(disc.tilt) + z * std::cos(disc.tilt)};
    }
    bodies.push_back(body);
  }
  normalise(bodies, disc.mass);
  return bodies;
}

}  // namespace

// After Aarseth, Hénon and Wielen (1974).
std::vector<Body> plummer_sphere(int count, std::uint64_t seed) {
  constexpr double kScaleRadius = 3 * std::numbers::pi / 16;
  // The last thousandth of the mass would lie at any distance up to infinity.
  constexpr double kMassKept = 0.999;
  Random random(seed);
  std::vector<Body> bodies(count);
  for (Body& body : bodies) {
    const double mass_inside = random.uniform(0, kMassKept);
    const double radius = kScaleRadius / std::sqrt(std::pow(mass_inside, -2.0 / 3) - 1);
    const double escape_speed = std::sqrt(2 / std::hypot(radius, kScaleRadius));
    body = {in_any_direction(radius, random),
            in_any_direction(escape_speed * plummer_speed_share(random), random), 1};
  }
  normalise(bodies, 1);
  return bodies;
}

std::vector<Body> rotating_disc(int count, std::uint64_t seed, double softening) {
  Random random(seed);
  return make_disc({.radius = 2}, count, softening, random);
}

std::vector<Body> colliding_discs(int count, std::uint64_t seed, double softening) {
  // Of one disc; the other mirrors it. The orbit turns the way the discs do, which draws long
  // tails.
  constexpr Vector3 kPosition{1.7, 0.35, 0};
  constexpr Vector3 kVelocity{-0.2, 0.13, 0};
  if (count == 1) return rotating_disc(count, seed, softening);

  Random random(seed);
  std::vector<Body> bodies = make_disc({0.5, 0.9, 0.25}, count - count / 2, softening, random);
  std::vector<Body> others = make_disc({0.5, 0.9, -0.9}, count / 2, softening, random);
  shift(bodies, kPosition, kVelocity, 1);
  shift(others, kPosition, kVelocity, -1);
  bodies.insert(bodies.end(), others.begin(), others.end());
  return bodies;
}

}  // namespace fovea
