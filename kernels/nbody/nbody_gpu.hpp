#pragma once

#include <span>

#include "kernels/nbody/nbody.hpp"
#include "kernels/nbody/nbody_arguments.hpp"

namespace fovea {

enum class NbodyPass : std::uint8_t { first_step, step, step_with_energy, render };

// The simulation's state and launches on a GPU. The passes are in NbodyPass's order.
struct NbodyRecipe {
  GpuRecipe recipe;
  BufferId positions;
  BufferId energies;  // Floats that add up to the total, after a first_step or a step_with_energy.
};

NbodyRecipe make_nbody_recipe(std::span<const Body> bodies, const NbodyStep& step,
                              const NbodyCamera& camera, const ImageLayout& output);

}  // namespace fovea
