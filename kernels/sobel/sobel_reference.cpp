#include <cmath>

#include "kernels/separable/exact_image.hpp"
#include "kernels/sobel/sobel.hpp"

namespace fovea {

Expected sobel_reference(const ConstImageView& input, const Params& params) {
  const auto border = params.choice<Border>("border");
  const ExactImage image = ExactImage::copy_of(input);
  const ExactImage x = image.correlated({-1, 0, 1}, {1, 2, 1}, border);
  const ExactImage y = image.correlated({1, 2, 1}, {-1, 0, 1}, border);

  const auto output = params.choice<SobelOutput>("output");
  ExactImage result = output == SobelOutput::y ? y : x;
  if (output == SobelOutput::magnitude) {
    for (std::size_t i = 0; i < result.samples.size(); ++i) {
      result.samples[i] = std::hypot(x.samples[i], y.samples[i]);
    }
  }
  return result.expected_as(PixelFormat::float32);
}

}  // namespace fovea
