// Outlines in the form that the drawing code takes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/overlay/outlines.hpp"

namespace fovea {

enum class MarkKind : std::int32_t { ellipse, cross, line, glyph };  // NOLINT(*-enum-size)

// marks.cl declares the same struct, and the same kinds.
struct Mark {
  std::int32_t left = 0;  // The pixels that it may touch. They lie within the image.
  std::int32_t top = 0;
  std::int32_t right = 0;  // Inclusive, as is `bottom`.
  std::int32_t bottom = 0;
  MarkKind kind = MarkKind::ellipse;
  float x = 0;  // The centre, the start of a line, or the top left pixel of a glyph.
  float y = 0;
  // ellipse: a row-major matrix that takes an offset from the centre to the unit circle.
  // cross:   the length of its arms, which are upright.
  // line:    the step from its start to its end, and 1 over the square of its length.
  // glyph:   the bits of its first three columns and of the others, and the side of a dot.
  std::array<float, 4> form{};
  float line_radius = 0;    // See OutlineList.
  std::uint32_t color = 0;  // 0xRRGGBB
};

// One frame's marks. It keeps its capacity, so a running stream does not allocate.
class MarkList {
 public:
  MarkList(const StageInput& input, double line_width);

  // In drawing order, without those outside the image. Valid until the next call.
  std::span<const Mark> lay_out(std::span<const Table> tables);

 private:
  void add_ellipse(const Outline& ellipse);
  void add_box(const Outline& box);
  void add_line(Mark mark, Point from, Point to);
  void add_polygon(const Outline& polygon);
  Point place_box_label(const Outline& box, Point size) const;
  void add_label(const Outline& outline);
  // The mark lies at `origin`, and may touch the pixels of a line within the given box.
  // Without a `line_radius` it gets the usual one.
  void add(Mark mark, Point origin, Point centre, Point half_size);

  ImageSpec image_;
  OutlineList outlines_;
  std::vector<Mark> marks_;
};

}  // namespace fovea
