// Images of doubles, for the filters' references.
#pragma once

#include <vector>

#include "kernels/core/stage.hpp"
#include "kernels/separable/border.hpp"

namespace fovea {

struct ExactImage {
  int width = 0;
  int height = 0;
  int channels = 1;
  std::vector<double> samples;

  static ExactImage copy_of(const ConstImageView& image);

  // At any position, inside the image or not.
  double at(int x, int y, int channel, Border border) const;
  // Each sample becomes the sum of its neighbours times the taps, whose middles lie on it.
  ExactImage correlated(const std::vector<double>& row, const std::vector<double>& column,
                        Border border) const;
  // Limited to what `format` can hold.
  Expected expected_as(PixelFormat format) const;
};

// exp(-i^2 / 2 sigma^2) for i from -radius to radius, scaled to a sum of one.
std::vector<double> exact_gaussian(double sigma, int radius);

}  // namespace fovea
