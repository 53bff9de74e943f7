#include "kernels/fusions/fusion.hpp"

#include "kernels/fusions/blurred_gradient.hpp"

namespace fovea {

std::span<const Fusion> fusions() {
  static const std::vector<Fusion> all{{{"gray", "gaussian", "sobel"}, make_blurred_gradient},
                                       {{"gaussian", "sobel"}, make_blurred_gradient}};
  return all;
}

}  // namespace fovea
