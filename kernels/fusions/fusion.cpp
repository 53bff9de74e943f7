#include "kernels/fusions/fusion.hpp"

#include "kernels/fusions/blurred_gradient.hpp"
#include "kernels/in_range/in_range.hpp"

namespace fovea {

std::span<const Fusion> fusions() {
  static const std::vector<Fusion> all{{{"gray", "gaussian", "sobel"}, make_blurred_gradient},
                                       {{"gaussian", "sobel"}, make_blurred_gradient},
                                       {{"rgb", "in_range"}, make_decoding_in_range}};
  return all;
}

}  // namespace fovea
