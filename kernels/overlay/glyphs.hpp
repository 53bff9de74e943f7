// A bitmap font for names: capitals, digits, the space, '_', '-' and '.'.
#pragma once

#include <array>
#include <cstdint>

namespace fovea {

constexpr int kGlyphColumns = 5;
constexpr int kGlyphRows = 7;

// From the left, a number for each column, whose lowest bit is its top row.
using Glyph = std::array<std::uint8_t, kGlyphColumns>;

// A small letter gives its capital, and any other character a box.
Glyph glyph_of(char character);

}  // namespace fovea
