#include <cmath>

#include "kernels/gaussian/gaussian.hpp"
#include "kernels/separable/exact_image.hpp"

namespace fovea {

Expected gaussian_reference(const ConstImageView& input, const Params& params) {
  const double sigma = params.number("sigma");
  auto count = static_cast<int>(params.integer("taps"));
  if (count == 0) count = 2 * static_cast<int>(std::ceil(3 * sigma)) + 1;
  const std::vector<double> taps = exact_gaussian(sigma, count / 2);
  return ExactImage::copy_of(input)
      .correlated(taps, taps, params.choice<Border>("border"))
      .expected_as(input.spec.format);
}

}  // namespace fovea
