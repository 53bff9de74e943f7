#include <algorithm>
#include <cmath>

#include "kernels/color/exact_color.hpp"
#include "kernels/threshold/threshold.hpp"

namespace fovea {

Expected threshold_reference(const ConstImageView& input, const Params& params) {
  const auto mode = params.choice<ThresholdMode>("mode");
  const bool is_float = input.spec.format == PixelFormat::float32;
  const double given = params.number("value");
  const double value = is_float ? static_cast<float>(given) : given;
  const double truncated = is_float ? value : std::max(std::floor(value), 0.0);

  const auto result = [&](double sample) -> double {
    const bool greater = sample > value;
    if (mode == ThresholdMode::binary) return greater ? 255 : 0;
    if (mode == ThresholdMode::binary_inverse) return greater ? 0 : 255;
    if (mode == ThresholdMode::to_zero) return greater ? sample : 0;
    return greater ? truncated : sample;
  };
  Expected expected;
  for (int y = 0; y < input.spec.height; ++y) {
    for (int x = 0; x < input.spec.width; ++x) {
      expected.planes[0].push_back(result(exact_sample(input, x, y)));
    }
  }
  return expected;
}

}  // namespace fovea
