// The bytes of small image files, as seeds.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/image.hpp"

namespace fovea::fuzz {

std::string png_of(const ImageSpec& spec);
std::string jpeg_of(const ImageSpec& spec);

using TiffTags = std::vector<std::pair<std::uint32_t, int>>;
// A black page in one strip or tile.
std::string flat_tiff(int width, int height, const TiffTags& tags);

}  // namespace fovea::fuzz
