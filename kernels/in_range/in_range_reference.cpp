#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "kernels/color/exact_color.hpp"
#include "kernels/in_range/in_range.hpp"

namespace fovea {
namespace {

struct ExactRange {
  double low;
  double high;

  bool has(double value) const { return value >= low && value <= high; }
};

ExactRange exact_levels(const Params& params, const std::string& name, bool is_float) {
  constexpr double kOpen = std::numeric_limits<float>::max();
  const auto limit = [&](const char* end) {
    const double given = params.number(name + end);
    return is_float ? static_cast<float>(given) : given;
  };
  return {limit("_min") == (name == "gray" ? -kLargestLevel : 0) ? -kOpen : limit("_min"),
          limit("_max") == kLargestLevel ? kOpen : limit("_max")};
}

double exact_hue_deg(const ExactColor& color) {
  const auto [red, green, blue] = color;
  const auto [least, most] = std::ranges::minmax(color);
  if (least == most) return 0;
  if (most == green) return 120 + 60 * (blue - red) / (most - least);
  if (most == blue) return 240 + 60 * (red - green) / (most - least);
  return 60 * (green - blue) / (most - least);
}

// For 8 bits it is the level that OpenCV's cvtColor gives. Deep colour's is not rounded.
double exact_gray(const ExactColor& color, const FormatInfo& format) {
  const auto [red, green, blue] = color;
  if (red == green && green == blue) return green;
  if (format.sample_bytes > 1) return 0.299 * red + 0.587 * green + 0.114 * blue;
  return std::floor((9798 * red + 19235 * green + 3735 * blue) / 32768 + 0.5);
}

bool has_hue(const ExactRange& given, double hue) {
  const double wrap = given.low > given.high ? kFullTurnDeg : 0;
  const ExactRange range{given.low - kHueMarginDeg, given.high + wrap + kHueMarginDeg};
  return range.has(hue) || range.has(hue + kFullTurnDeg) || range.has(hue + 2 * kFullTurnDeg) ||
         range.has(hue - kFullTurnDeg);
}

bool has_saturation(const ExactRange& given, const ExactColor& color) {
  const auto [least, most] = std::ranges::minmax(color);
  if (least == most) return given.low == 0;
  const double saturation = std::min((most - least) / std::abs(most), 1.0);
  return ExactRange{given.low - kSaturationMargin, given.high + kSaturationMargin}.has(saturation);
}

}  // namespace

Expected in_range_reference(const ConstImageView& input, const Params& params) {
  const FormatInfo& format = info(input.spec.format);
  const auto levels = [&](const char* name) {
    return exact_levels(params, name, has_float_samples(format.format));
  };
  const std::array channels{levels("red"), levels("green"), levels("blue")};
  const ExactRange value = levels("value");
  const ExactRange gray = levels("gray");
  const ExactRange hue{params.number("hue_min"), params.number("hue_max")};
  const ExactRange saturation{params.number("saturation_min"), params.number("saturation_max")};

  Expected expected;
  for (int y = 0; y < input.spec.height; ++y) {
    for (int x = 0; x < input.spec.width; ++x) {
      ExactColor color = exact_rgb(input, x, y);
      if (format.model == ColorModel::gray) color.fill(exact_sample(input, x, y));
      const bool inside = channels[0].has(color[0]) && channels[1].has(color[1]) &&
                          channels[2].has(color[2]) && value.has(std::ranges::max(color)) &&
                          gray.has(exact_gray(color, format)) &&
                          has_hue(hue, exact_hue_deg(color)) && has_saturation(saturation, color);
      expected.planes[0].push_back(inside ? 255 : 0);
    }
  }
  return expected;
}

}  // namespace fovea
