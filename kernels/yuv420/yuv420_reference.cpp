#include <algorithm>

#include "kernels/color/exact_color.hpp"
#include "kernels/yuv420/yuv420.hpp"

namespace fovea {
namespace {

ExactColor block_mean(const ConstImageView& input, int left, int top) {
  ExactColor mean{};
  for (const int y : {top, std::min(top + 1, input.spec.height - 1)}) {
    for (const int x : {left, std::min(left + 1, input.spec.width - 1)}) {
      const ExactColor pixel = exact_rgb(input, x, y);
      for (int channel = 0; channel < 3; ++channel) mean[channel] += pixel[channel] / 4;
    }
  }
  return mean;
}

}  // namespace

Expected yuv420_reference(const ConstImageView& input, const Params& params) {
  const auto matrix = params.choice<ColorMatrix>("matrix");
  const auto range = params.choice<ColorRange>("range");
  const int v_plane = params.choice<Yuv420Layout>("layout") == Yuv420Layout::i420 ? 2 : 1;
  Expected expected;
  for (int y = 0; y < input.spec.height; ++y) {
    for (int x = 0; x < input.spec.width; ++x) {
      expected.planes[0].push_back(exact_yuv(exact_rgb(input, x, y), matrix, range)[0]);
      if (x % 2 != 0 || y % 2 != 0) continue;
      const ExactColor block = exact_yuv(block_mean(input, x, y), matrix, range);
      expected.planes[1].push_back(block[1]);
      expected.planes[v_plane].push_back(block[2]);
    }
  }
  return expected;
}

}  // namespace fovea
