#include <algorithm>

#include "kernels/separable/exact_image.hpp"
#include "kernels/separable/separable.hpp"

namespace fovea {

Expected separable_reference(const ConstImageView& input, const Params& params) {
  std::vector<double> row = params.list("row");
  std::vector<double> column = params.list("column");
  if (params.text("mode") == "convolve") {
    std::ranges::reverse(row);
    std::ranges::reverse(column);
  }
  return ExactImage::copy_of(input)
      .correlated(row, column, params.choice<Border>("border"))
      .expected_as(params.text("output") == "input" ? input.spec.format : PixelFormat::float32);
}

}  // namespace fovea
