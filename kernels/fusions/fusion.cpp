#include "kernels/fusions/fusion.hpp"

namespace fovea {

std::span<const Fusion> fusions() {
  static const std::vector<Fusion> all;
  return all;
}

}  // namespace fovea
