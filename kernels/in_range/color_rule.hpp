// The ranges of `in_range` in the form that its kernels test, which takes no division.
// in_range.cl declares the same structs.
#pragma once

#include <array>
#include <cstdint>

#include "base/params.hpp"
#include "kernels/color/weights.hpp"
#include "kernels/core/image.hpp"

namespace fovea {

constexpr double kFullTurnDeg = 360;
// A level's limit that is left at the end of its range is no limit.
constexpr double kLargestLevel = 65535;
// Ranges are this much wider at each end, so that rounding cannot leave out a colour that lies
// exactly on a limit. That is less than the way from a limit with two decimals (four for
// saturation) to any other 8-bit colour.
constexpr double kHueMarginDeg = 2e-5;
constexpr double kSaturationMargin = 2e-7;

// Both ends are included. For integer samples they are values of their type.
struct LevelRange {
  float low = 0;
  float high = 0;
};

// The colours of one hue and its opposite form a plane through the greys. A pixel lies on the
// right side of it if first * (its first sample - green) >= third * (green - its third).
struct HuePlane {
  float first = 0;
  float third = 0;
};

struct ColorRule {
  // Kernels skip the tests that are off. A grey image has only `gray`.
  std::int32_t tests_channels = 0;
  std::int32_t tests_gray = 0;
  std::int32_t tests_hsv = 0;

  std::array<LevelRange, 3> channels;  // In the order of a pixel's samples.
  LevelRange gray;
  PixelWeights luma;  // For 8-bit samples.

  LevelRange value;
  HuePlane hue_start;
  HuePlane hue_end;
  std::int32_t either_plane = 0;  // The hues span more than half a turn, so one plane is enough.
  // With chroma as the largest sample less the smallest, a pixel passes if
  // chroma - saturation.low * |value| >= chroma_excess.low, and likewise <= for `high`.
  LevelRange saturation;
  LevelRange chroma_excess;
};

// For a grey or RGB image. Throws UsageError if a range makes no sense for its format.
ColorRule make_color_rule(PixelFormat format, const Params& params);

}  // namespace fovea
