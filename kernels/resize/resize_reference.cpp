#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/color/exact_color.hpp"
#include "kernels/resize/resize.hpp"

namespace fovea {
namespace {

// Input positions, each with its share in one output.
using Shares = std::vector<std::pair<int, double>>;

// Here pixel i covers [i, i + 1).
Shares shares_of(ResizeMethod method, int output, int inputs, int outputs) {
  const auto to_input = [&](double position) { return position * inputs / outputs; };
  const double centre = to_input(output + 0.5);
  if (method == ResizeMethod::nearest) return {{static_cast<int>(centre), 1}};
  if (method == ResizeMethod::linear) {
    const int left = static_cast<int>(std::floor(centre - 0.5));
    const double right_share = centre - 0.5 - left;
    return {{std::max(left, 0), 1 - right_share}, {std::min(left + 1, inputs - 1), right_share}};
  }
  const double from = to_input(output);
  const double to = to_input(output + 1);
  Shares shares;
  for (int i = static_cast<int>(from); i < to; ++i) {
    shares.emplace_back(i, (std::min<double>(to, i + 1) - std::max<double>(from, i)) / (to - from));
  }
  return shares;
}

double blend(const ConstImageView& input, const Shares& columns, const Shares& rows, int channel) {
  const int channels = info(input.spec.format).channels;
  double sum = 0;
  for (const auto& [y, row_share] : rows) {
    for (const auto& [x, column_share] : columns) {
      sum += row_share * column_share * exact_sample(input, x * channels + channel, y);
    }
  }
  return sum;
}

}  // namespace

Expected resize_reference(const ConstImageView& input, const Params& params) {
  const auto method = params.choice<ResizeMethod>("method");
  const ImageSpec output = resized_spec(input.spec, params);
  Expected expected;
  for (int y = 0; y < output.height; ++y) {
    const Shares rows = shares_of(method, y, input.spec.height, output.height);
    for (int x = 0; x < output.width; ++x) {
      const Shares columns = shares_of(method, x, input.spec.width, output.width);
      for (int channel = 0; channel < info(output.format).channels; ++channel) {
        expected.planes[0].push_back(blend(input, columns, rows, channel));
      }
    }
  }
  return expected;
}

}  // namespace fovea
