#include "kernels/overlay/marks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/overlay/glyphs.hpp"

namespace fovea {

MarkList::MarkList(const StageInput& input, double line_width)
    : image_(input.spec), outlines_(input, line_width) {}

std::span<const Mark> MarkList::lay_out(std::span<const Table> tables) {
  marks_.clear();
  const std::span<const Outline> outlines = outlines_.trace(tables);
  // Keypoints lie close together, and a name must not hide a neighbour's cross.
  for (const Outline& outline : outlines) {
    if (outline.shape == Shape::points) add_label(outline);
  }
  for (const Outline& outline : outlines) {
    if (outline.shape == Shape::points) {
      add({.kind = MarkKind::cross,
           .form = {static_cast<float>(outline.half_size.x)},
           .color = outline.color},
          outline.centre, outline.centre, outline.half_size);
    } else if (outline.shape == Shape::boxes) {
      add_box(outline);
    } else if (outline.shape == Shape::polygons) {
      add_polygon(outline);
      add_label(outline);
    } else {
      add_ellipse(outline);
    }
  }
  // A detector's best box comes first, so its label lies on top.
  for (auto box = outlines.rbegin(); box != outlines.rend(); ++box) {
    if (box->shape == Shape::boxes) add_label(*box);
  }
  return marks_;
}

// The two semi-axes are the columns of a matrix that takes the unit circle to the outline.
void MarkList::add_ellipse(const Outline& ellipse) {
  const Point a = ellipse.first_axis;
  const Point b = ellipse.second_axis;
  const double determinant = a.x * b.y - b.x * a.y;
  const auto entry = [&](double cofactor) { return static_cast<float>(cofactor / determinant); };
  add({.form = {entry(b.y), entry(-b.x), entry(-a.y), entry(a.x)}, .color = ellipse.color},
      ellipse.centre, ellipse.centre, ellipse.half_size);
}

// A side is one arm of a cross whose centre lies outside the pixels that the mark may touch.
void MarkList::add_box(const Outline& box) {
  constexpr double kFringe = 0.5;  // A side's ends do not fade, so they stop short of it.
  const auto [x, y] = box.centre;
  const auto [half_width, half_height] = box.half_size;
  const double outside = 2 * outlines_.line_radius() + 1;
  const auto arm = static_cast<float>(2 * (std::max(half_width, half_height) + outside));
  const Mark side{.kind = MarkKind::cross, .form = {arm}, .color = box.color};
  for (const double sign : {-1, 1}) {
    const double row = y + sign * half_height;
    add(side, {x - half_width - outside, row}, {x, row}, {half_width - kFringe, 0});
    const double column = x + sign * half_width;
    add(side, {column, y - half_height - outside}, {column, y}, {0, half_height - kFringe});
  }
}

void MarkList::add_line(Mark mark, Point from, Point to) {
  constexpr double kShortest = 1e-3;
  const Point step{to.x - from.x, to.y - from.y};
  const double length = std::max(std::hypot(step.x, step.y), kShortest);
  mark.kind = MarkKind::line;
  mark.form = {static_cast<float>(step.x), static_cast<float>(step.y),
               static_cast<float>(1 / (length * length))};
  add(mark, from, {from.x + step.x / 2, from.y + step.y / 2},
      {std::abs(step.x) / 2, std::abs(step.y) / 2});
}

void MarkList::add_polygon(const Outline& polygon) {
  const std::span<const Point> vertices = outlines_.vertices(polygon);
  Point from = vertices.back();
  for (const Point to : vertices) add_line({.color = polygon.color}, std::exchange(from, to), to);
}

// Above the top left corner, or within the box where the image ends there.
Point MarkList::place_box_label(const Outline& box, Point size) const {
  const double gap = 2 * outlines_.line_radius() + 1;
  const double left = std::min(box.centre.x - box.half_size.x, image_.width - size.x);
  const double top = box.centre.y - box.half_size.y;
  const double above = top - gap - size.y;
  return {std::max(left, 0.0), above >= 0 ? above : std::max(top, 0.0) + gap};
}

void MarkList::add_label(const Outline& outline) {
  const auto begins_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  const double dot = std::max(std::floor(outlines_.line_radius()), 1.0);
  const Point size{kGlyphColumns * dot, kGlyphRows * dot};
  const auto characters = std::ranges::count_if(outline.label, begins_character);
  const double width = static_cast<double>(characters) * (size.x + dot) - dot;
  const auto place = outline.shape == Shape::polygons
                         ? outlines_.place_label(outline, {width, size.y})
                         : place_box_label(outline, {width, size.y});
  if (!place || characters == 0) return;
  Point corner{std::round(place->x), std::round(place->y)};
  // A wide black line lies under the letters, so that they show on any picture.
  const double middle = corner.y + (size.y - 1) / 2;
  add_line({.line_radius = static_cast<float>(size.y / 2 + dot + 0.5)}, {corner.x + dot, middle},
           {corner.x + width - 1 - dot, middle});
  for (const char byte : outline.label) {
    if (!begins_character(byte)) continue;
    const Glyph glyph = glyph_of(byte);
    const std::array<float, 4> form{
        static_cast<float>(glyph[0] | glyph[1] << kGlyphRows | glyph[2] << 2 * kGlyphRows),
        static_cast<float>(glyph[3] | glyph[4] << kGlyphRows), static_cast<float>(dot)};
    add({.kind = MarkKind::glyph, .form = form, .color = outline.color}, corner,
        {corner.x + size.x / 2, corner.y + size.y / 2}, {size.x / 2, size.y / 2});
    corner.x += size.x + dot;
  }
}

void MarkList::add(Mark mark, Point origin, Point centre, Point half_size) {
  const double radius = mark.line_radius > 0 ? mark.line_radius : outlines_.line_radius();
  const double left = std::max(std::ceil(centre.x - half_size.x - radius), 0.0);
  const double top = std::max(std::ceil(centre.y - half_size.y - radius), 0.0);
  const double right = std::min(std::floor(centre.x + half_size.x + radius), image_.width - 1.0);
  const double bottom = std::min(std::floor(centre.y + half_size.y + radius), image_.height - 1.0);
  const bool is_in_view = left <= right && top <= bottom;  // False for a NaN too.
  if (!is_in_view) return;
  mark.left = static_cast<std::int32_t>(left);
  mark.top = static_cast<std::int32_t>(top);
  mark.right = static_cast<std::int32_t>(right);
  mark.bottom = static_cast<std::int32_t>(bottom);
  mark.x = static_cast<float>(origin.x);
  mark.y = static_cast<float>(origin.y);
  mark.line_radius = static_cast<float>(radius);
  marks_.push_back(mark);
}

}  // namespace fovea
