// Labelled eyes as another camera might have seen them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "eval/data_sets.hpp"

namespace fovea::eval {

struct Distortion {
  std::string name;
  // Takes gray8 frames. The labels' centres and sizes, and the distance, change along with them.
  std::function<LabelledEyes(const LabelledEyes&)> apply;
};

std::vector<Distortion> distortions();

LabelledEyes invert(const LabelledEyes& eyes);

}  // namespace fovea::eval
