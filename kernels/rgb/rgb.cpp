#include "kernels/rgb/rgb.hpp"

#include "kernels/color/conversion.hpp"

namespace fovea {

StageType rgb_stage() {
  return {
      .name = "rgb",
      .help = "Converts any format to 8-bit RGB, by the source's colour matrix and range.",
      .tolerance = {.levels = 0.6},
      .reads = [](const Params&) { return Reads::anything; },
      .does_nothing = [](const ImageSpec& input,
                         const Params&) { return input.format == PixelFormat::rgb8; },
      .make = [](const StageInput& input,
                 const Params&) { return make_conversion(input.spec, PixelFormat::rgb8); },
      .reference = rgb_reference,
  };
}

}  // namespace fovea
