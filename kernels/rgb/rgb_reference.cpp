#include "kernels/color/exact_color.hpp"
#include "kernels/rgb/rgb.hpp"

namespace fovea {

Expected rgb_reference(const ConstImageView& input, const Params& /*params*/) {
  Expected expected;
  for (int y = 0; y < input.spec.height; ++y) {
    for (int x = 0; x < input.spec.width; ++x) {
      for (const double level : exact_rgb(input, x, y)) expected.planes[0].push_back(level);
    }
  }
  return expected;
}

}  // namespace fovea
