// Inputs and parameters for any stage, made from its description alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/core/stage.hpp"

namespace fovea::test {

enum class Pattern : std::uint8_t { noise, extremes, discs, white, sliver, non_finite, eye };

struct Case {
  ImageSpec spec;
  Pattern pattern = Pattern::noise;
  std::uint64_t pattern_seed = 0;
  std::size_t extra_stride = 0;
  ParamMap params;

  // Enough to repeat it by hand.
  std::string describe() const;
};

// For every format that the stage reads: sizes from 1x1 up, with random parameters.
std::vector<Case> make_cases(const StageType& type, std::uint64_t seed);

Image make_image(const ImageSpec& spec, Pattern pattern, std::uint64_t seed);

}  // namespace fovea::test
