#pragma once

#include <string>
#include <vector>

#include "kernels/core/image.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea::bench {

// One stage to time on the CPU alone, beyond the cases that every back end has.
struct CpuCase {
  std::string name;
  ImageSpec input;
  StageSpec stage;
  // The peers pick a neighbour of the pixel that Fovea picks, so noise would not compare.
  bool smooth = false;
  // Fovea on two threads is held against itself on one.
  bool scaling = false;
};

std::vector<CpuCase> cpu_cases();

}  // namespace fovea::bench
