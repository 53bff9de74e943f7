#include "kernels/overlay/glyphs.hpp"

#include <cstddef>
#include <string_view>

namespace fovea {
namespace {

constexpr std::string_view kCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr std::size_t kGlyphsAcross = 13;
constexpr auto kPictures = std::to_array<std::string_view>({
    // A     B     C     D     E     F     G     H     I     J     K     L     M
    ".###. ####. .#### ####. ##### ##### .#### #...# .###. ....# #...# #.... #...#",
    "#...# #...# #.... #...# #.... #.... #.... #...# ..#.. ....# #..#. #.... ##.##",
    "#...# #...# #.... #...# #.... #.... #.... #...# ..#.. ....# #.#.. #.... #.#.#",
    "##### ####. #.... #...# ####. ####. #..## ##### ..#.. ....# ##... #.... #.#.#",
    "#...# #...# #.... #...# #.... #.... #...# #...# ..#.. #...# #.#.. #.... #...#",
    "#...# #...# #.... #...# #.... #.... #...# #...# ..#.. #...# #..#. #.... #...#",
    "#...# ####. .#### ####. ##### #.... .###. #...# .###. .###. #...# ##### #...#",
    // N     O     P     Q     R     S     T     U     V     W     X     Y     Z
    "#...# .###. ####. .###. ####. .#### ##### #...# #...# #...# #...# #...# #####",
    "##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# #...# #...# ....#",
    "##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#.",
    "#.#.# #...# ####. #...# ####. .###. ..#.. #...# #...# #.#.# ..#.. ..#.. ..#..",
    "#..## #...# #.... #.#.# #..#. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#...",
    "#..## #...# #.... #..#. #...# ....# ..#.. #...# .#.#. ##.## #...# ..#.. #....",
    "#...# .###. #.... .##.# #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. #####",
    // 0     1     2     3     4     5     6     7     8     9     _
    ".###. ..#.. .###. ####. #..#. ##### .###. ##### .###. .###. .....",
    "#...# .##.. #...# ....# #..#. #.... #.... ....# #...# #...# .....",
    "#..## ..#.. ....# ....# #..#. ####. #.... ...#. #...# #...# .....",
    "#.#.# ..#.. ..##. .###. ##### ....# ####. ...#. .###. .#### .....",
    "##..# ..#.. .#... ....# ...#. ....# #...# ..#.. #...# ....# .....",
    "#...# ..#.. #.... ....# ...#. #...# #...# ..#.. #...# ....# .....",
    ".###. .###. ##### ####. ...#. .###. .###. ..#.. .###. .###. #####",
});
constexpr Glyph kBox{0x7f, 0x41, 0x41, 0x41, 0x7f};

}  // namespace

Glyph glyph_of(char character) {
  const bool is_small = character >= 'a' && character <= 'z';
  const std::size_t index =
      kCharacters.find(is_small ? static_cast<char>(character - 'a' + 'A') : character);
  if (index == std::string_view::npos) return kBox;
  const std::size_t top = index / kGlyphsAcross * kGlyphRows;
  const std::size_t left = index % kGlyphsAcross * (kGlyphColumns + 1);
  Glyph glyph{};
  for (int row = 0; row < kGlyphRows; ++row) {
    for (int column = 0; column < kGlyphColumns; ++column) {
      if (kPictures[top + row][left + column] == '#') glyph[column] |= 1U << row;
    }
  }
  return glyph;
}

}  // namespace fovea
