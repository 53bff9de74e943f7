#include "kernels/pupil/settings.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::pupil {

dialect::DetectorLayout detector_layout(const Settings& settings, bool inverted) {
  constexpr double kUsualPixels = 160 * 120;
  constexpr double kMaxPixels = 640 * 480;
  constexpr double kSmallestRadius = 1.25;  // In pixels of the detector's input.
  const Region& region = settings.region;
  const double area = static_cast<double>(region.width) * region.height;
  const double pixel = std::clamp(settings.radius_min / kSmallestRadius,
                                  std::sqrt(area / kMaxPixels), std::sqrt(area / kUsualPixels));
  const auto side = [&](int length) { return std::max(static_cast<int>(length / pixel + 0.5), 1); };
  return {region.left,
          region.top,
          side(region.width),
          side(region.height),
          static_cast<float>(pixel),
          settings.radius_min,
          settings.radius_max,
          static_cast<int>(inverted ? Polarity::dark : settings.polarity),
          inverted ? dialect::INVERTED : 0};
}

}  // namespace fovea::pupil
