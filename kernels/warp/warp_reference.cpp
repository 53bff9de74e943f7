// Each pixel's position is worked out by itself, in doubles. The geometry is tested against OpenCV.
#include <cmath>
#include <optional>

#include "kernels/color/exact_color.hpp"
#include "kernels/warp/warp.hpp"

namespace fovea::warp {
namespace {

struct FilledChannel {
  const ConstImageView& image;
  int channel;
  double fill;

  double at(double x, double y) const {
    if (!(x >= 0 && x < image.spec.width && y >= 0 && y < image.spec.height)) return fill;
    const int index = static_cast<int>(x) * info(image.spec.format).channels + channel;
    return exact_sample(image, index, static_cast<int>(y));
  }

  double nearest(Point p) const {
    return at(std::floor(p.x + 0.5 + kRoundingSlack), std::floor(p.y + 0.5 + kRoundingSlack));
  }

  double linear(Point p) const {
    const double left = std::floor(p.x);
    const double top = std::floor(p.y);
    const auto row = [&](double y) { return std::lerp(at(left, y), at(left + 1, y), p.x - left); };
    return std::lerp(row(top), row(top + 1), p.y - top);
  }
};

}  // namespace

Expected reference(const ConstImageView& input, const Params& params) {
  const Geometry geometry = make_geometry(input.spec, params);
  const bool is_nearest = params.choice<Interpolation>("interpolation") == Interpolation::nearest;
  const double fill = fill_level(input.spec.format, params);
  Expected expected;
  for (int y = 0; y < geometry.output.height; ++y) {
    for (int x = 0; x < geometry.output.width; ++x) {
      const std::optional<Point> p = geometry.position(x, y);
      for (int channel = 0; channel < info(input.spec.format).channels; ++channel) {
        const FilledChannel samples{input, channel, fill};
        double value = fill;
        if (p && std::isfinite(p->x + p->y)) {
          value = is_nearest ? samples.nearest(*p) : samples.linear(*p);
        }
        expected.planes[0].push_back(value);
      }
    }
  }
  return expected;
}

}  // namespace fovea::warp
