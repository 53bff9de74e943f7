// For code that moves whole pixels, whatever they hold.
#pragma once

#include "kernels/core/image.hpp"

namespace fovea::warp {

inline int pixel_bytes(PixelFormat format) {
  return info(format).channels * info(format).sample_bytes;
}

// Calls visit<pixel_bytes(format)>(), for a grey or an RGB format.
template <typename Visit>
void with_pixel_bytes(PixelFormat format, const Visit& visit) {
  switch (pixel_bytes(format)) {
    case 1:
      return visit.template operator()<1>();
    case 2:
      return visit.template operator()<2>();
    case 3:
      return visit.template operator()<3>();
    case 4:
      return visit.template operator()<4>();
    case 6:
      return visit.template operator()<6>();
    default:
      return visit.template operator()<12>();
  }
}

}  // namespace fovea::warp
