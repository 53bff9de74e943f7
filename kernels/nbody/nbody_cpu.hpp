#pragma once

#include <span>
#include <vector>

#include "kernels/nbody/nbody.hpp"
#include "kernels/nbody/nbody_arguments.hpp"

namespace fovea {

// The simulation's state on the CPU, one array for each component. Its operation owns it.
struct NbodyArrays {
  // Each array is padded to a multiple of this, which is also the work of one task.
  static constexpr int kBlock = 64;
  using Components = std::array<std::vector<float>, 3>;

  explicit NbodyArrays(std::span<const Body> bodies);

  Components position;
  Components velocity;
  Components acceleration;
  std::vector<float> mass;
  std::vector<float> potential;  // The sum of mass / distance over all other bodies.
  std::vector<float> reported;   // Packed positions at the instant of the last step's forces.
};

// Returns the total energy at the reported instant, or 0 if it was not asked for.
double nbody_step_cpu(const NbodyStep& step, bool with_energy, NbodyArrays& state,
                      Workers& workers);

CpuScratch nbody_render_scratch(const NbodyCamera& camera);
void nbody_render_cpu(const NbodyCamera& camera, std::span<const float> positions,
                      const CpuRun& run);

}  // namespace fovea
