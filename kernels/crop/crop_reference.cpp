#include "kernels/color/exact_color.hpp"
#include "kernels/crop/crop.hpp"

namespace fovea {

Expected crop_reference(const ConstImageView& input, const Params& params) {
  const auto within = [](int position, std::int64_t start, std::int64_t size) {
    return position >= start && (size == 0 || position < start + size);
  };
  const int channels = info(input.spec.format).channels;
  const std::int64_t left = params.integer("x");
  const std::int64_t width = params.integer("width");
  Expected expected;
  for (int y = 0; y < input.spec.height; ++y) {
    if (!within(y, params.integer("y"), params.integer("height"))) continue;
    for (int index = 0; index < input.spec.row_samples(); ++index) {
      if (!within(index / channels, left, width)) continue;
      expected.planes[0].push_back(exact_sample(input, index, y));
    }
  }
  return expected;
}

}  // namespace fovea
