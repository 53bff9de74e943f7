#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/core/image.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea::bench {

// What a case is held against.
enum class Rival : std::uint8_t {
  libraries,
  one_thread,   // The case itself, which then runs on two.
  small_frames  // As many pixels, in frames of the usual size. The case's own are larger.
};

// One stage to time on the CPU alone, beyond the cases that every back end has.
struct CpuCase {
  std::string name;
  ImageSpec input;
  StageSpec stage;
  // The peers pick a neighbour of the pixel that Fovea picks, so noise would not compare.
  bool smooth = false;
  Rival rival = Rival::libraries;
  bool eye = false;  // The frame shows the synthetic eye.
};

std::vector<CpuCase> cpu_cases();

}  // namespace fovea::bench
