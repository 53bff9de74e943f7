#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/median/median.hpp"
#include "kernels/separable/exact_image.hpp"

namespace fovea {

Expected median_reference(const ConstImageView& input, const Params& params) {
  const int radius = static_cast<int>(params.integer("size")) / 2;
  const auto nan_last = [](double a, double b) { return std::isnan(b) ? !std::isnan(a) : a < b; };
  const ExactImage image = ExactImage::copy_of(input);
  Expected expected;
  std::vector<double> window;
  for (int y = 0; y < image.height; ++y) {
    for (int i = 0; i < image.width * image.channels; ++i) {
      window.clear();
      for (int dy = -radius; dy <= radius; ++dy) {
        for (int dx = -radius; dx <= radius; ++dx) {
          window.push_back(
              image.at(i / image.channels + dx, y + dy, i % image.channels, Border::replicate));
        }
      }
      const auto middle = window.begin() + std::ssize(window) / 2;
      std::ranges::nth_element(window, middle, nan_last);
      expected.planes[0].push_back(*middle);
    }
  }
  return expected;
}

}  // namespace fovea
