#pragma once

#include <cstdint>

#include "kernels/core/image.hpp"
#include "kernels/pupil/networks.hpp"

namespace fovea::pupil {

enum class Polarity : std::uint8_t {
  automatic = dialect::ANY_POLARITY,
  dark = dialect::DARK_ONLY,
  bright = dialect::BRIGHT_ONLY
};

struct Region {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

// In the input's pixels.
struct Settings {
  ImageSpec input;
  Region region;
  float radius_min = 0;
  float radius_max = 0;
  Polarity polarity = Polarity::automatic;
  bool track = true;
};

// The detector's input has about as many pixels for any region, or more if the smallest pupil would
// be too small in it. Its taps are limited to the frame, and not to the region.
dialect::DetectorLayout detector_layout(const Settings& settings, bool inverted = false);

}  // namespace fovea::pupil
