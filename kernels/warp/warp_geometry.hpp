// What the parameters of `warp` make of an image of a given size.
#pragma once

#include <optional>

#include "base/params.hpp"
#include "kernels/core/geometry.hpp"
#include "kernels/core/image.hpp"

namespace fovea::warp {

// A position this little short of halfway between two pixels counts as halfway, and is rounded up.
constexpr double kRoundingSlack = 1e-7;

enum class Interpolation : std::uint8_t { linear, nearest };

struct Geometry {
  ImageSpec input;
  ImageSpec output;
  // Its matrix gives a positive w to the points in front of the horizon.
  Transform to_input;

  // Where a point of the output lies in the input. None behind the horizon.
  std::optional<Point> position(double x, double y) const;
  // Whether it only flips, turns by quarters and shifts by whole pixels.
  bool moves_whole_pixels() const;
};

// All that can be checked without a frame. Throws SettingError.
void check_params(const Params& params);
bool has_corners(const Params& params);
bool has_calibration(const Params& params);
// Of checked parameters. Throws UsageError if they do not suit the input.
Geometry make_geometry(const ImageSpec& input, const Params& params);

// `fill` as a sample of this format.
double fill_level(PixelFormat format, const Params& params);

}  // namespace fovea::warp
