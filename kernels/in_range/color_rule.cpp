#include "kernels/in_range/color_rule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "base/error.hpp"

namespace fovea {
namespace {

using FloatLimits = std::numeric_limits<float>;

struct GivenRange {
  double low;
  double high;
};

GivenRange given_range(const Params& params, const std::string& name) {
  return {params.number(name + "_min"), params.number(name + "_max")};
}

GivenRange whole_range(const std::string& name) {
  if (name == "hue") return {0, kFullTurnDeg};
  if (name == "saturation") return {0, 1};
  return {name == "gray" ? -kLargestLevel : 0, kLargestLevel};
}

bool is_limited(const Params& params, const std::string& name) {
  const GivenRange given = given_range(params, name);
  return given.low > whole_range(name).low || given.high < whole_range(name).high;
}

LevelRange level_range(const Params& params, const std::string& name, PixelFormat format) {
  const auto [low, high] = given_range(params, name);
  if (has_float_samples(format)) {
    return {low == whole_range(name).low ? FloatLimits::lowest() : static_cast<float>(low),
            high == whole_range(name).high ? FloatLimits::max() : static_cast<float>(high)};
  }
  const double white = ImageSpec{format}.white();
  for (const double level : {low, high}) {
    if (level <= 0 || level >= 1) continue;
    throw UsageError(
        "in_range: '{0}_min' and '{0}_max' are levels of the image, from 0 to {1}, and not shares "
        "of white: for {2}, write {3:.0f}",
        name, white, level, level * white);
  }
  const auto first = static_cast<float>(std::max(std::ceil(low), 0.0));
  const auto last = static_cast<float>(std::min(std::floor(high), white));
  return first <= last ? LevelRange{first, last} : LevelRange{1, 0};
}

// `side` is 1 for the half turn that follows the hue, and -1 for the one before it.
HuePlane hue_plane(double hue_deg, double side, PixelFormat format) {
  // A channel of the hue's purest colour.
  const auto level = [&](double primary_deg) {
    const double distance_deg = std::abs(std::remainder(hue_deg - primary_deg, kFullTurnDeg));
    return std::clamp(2 - distance_deg / 60, 0.0, 1.0);
  };
  const auto of_red = static_cast<float>(side * (level(240) - level(120)));
  const auto of_blue = static_cast<float>(side * (level(120) - level(0)));
  return is_blue_first(format) ? HuePlane{of_blue, of_red} : HuePlane{of_red, of_blue};
}

void add_hue_and_saturation(const Params& params, PixelFormat format, ColorRule& rule) {
  const GivenRange hue = given_range(params, "hue");
  const double start = hue.low - kHueMarginDeg;
  const double end = hue.high + kHueMarginDeg + (hue.low > hue.high ? kFullTurnDeg : 0);
  if (end - start < kFullTurnDeg) {
    rule.hue_start = hue_plane(start, 1, format);
    rule.hue_end = hue_plane(end, -1, format);
    rule.either_plane = end - start > kFullTurnDeg / 2 ? 1 : 0;
  }

  // Greys lie in every hue's plane, but their hue is 0, so the chroma test may have to drop them.
  const GivenRange saturation = given_range(params, "saturation");
  const bool keeps_greys = (start <= 0 || end >= kFullTurnDeg) && saturation.low == 0;
  rule.saturation = {static_cast<float>(std::max(saturation.low - kSaturationMargin, 0.0)),
                     static_cast<float>(saturation.high + kSaturationMargin)};
  rule.chroma_excess = {keeps_greys ? 0 : FloatLimits::min(),
                        saturation.high == 1 ? FloatLimits::infinity() : 0};
}

ColorRule gray_rule(PixelFormat format, const Params& params) {
  for (const char* name : {"hue", "saturation", "red", "green", "blue"}) {
    if (!is_limited(params, name)) continue;
    throw UsageError(
        "in_range: '{0}_min' and '{0}_max' need a colour image, but the input is {1}; use "
        "'gray_min' and 'gray_max', or set 'input' to a stage that has colour",
        name, info(format).name);
  }
  const LevelRange gray = level_range(params, "gray", format);
  const LevelRange value = level_range(params, "value", format);
  return {.tests_gray = 1,
          .gray = {std::max(gray.low, value.low), std::min(gray.high, value.high)}};
}

}  // namespace

ColorRule make_color_rule(PixelFormat format, const Params& params) {
  if (info(format).model == ColorModel::gray) return gray_rule(format, params);
  const auto any_limited = [&](auto... names) { return (is_limited(params, names) || ...); };
  ColorRule rule{
      // The channels' test is also the one that drops NaN.
      .tests_channels = any_limited("red", "green", "blue") || has_float_samples(format) ? 1 : 0,
      .tests_gray = any_limited("gray") ? 1 : 0,
      .tests_hsv = any_limited("hue", "saturation", "value") ? 1 : 0,
      .channels = {level_range(params, "red", format), level_range(params, "green", format),
                   level_range(params, "blue", format)},
      .gray = level_range(params, "gray", format),
      .luma = rgb_to_yuv(format, ColorMatrix::bt601, ColorRange::full).y,
      .value = level_range(params, "value", format)};
  if (is_blue_first(format)) std::swap(rule.channels[0], rule.channels[2]);
  add_hue_and_saturation(params, format, rule);
  return rule;
}

}  // namespace fovea
