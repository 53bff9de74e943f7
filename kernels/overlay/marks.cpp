#include "kernels/overlay/marks.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fovea {
namespace {

// The viewer uses the same colours.
constexpr std::uint32_t kPupilColor = 0x3cf06e;
constexpr std::uint32_t kReflectionColor = 0xff50c8;
constexpr std::uint32_t kMinimumColor = 0x5fd4ee;
constexpr std::uint32_t kMaximumColor = 0xffc261;
// The golden angle, which keeps the hues of nearby ids far apart.
constexpr double kHueStepDeg = 137.508;

// In line widths.
constexpr double kCentreArm = 2.5;
constexpr double kExtremumArm = 5;
// In source pixels. Anything smaller looks the same: a dot.
constexpr double kSmallestRadius = 0.05;

// CSS's hsl(hue 100% 60%).
std::uint32_t color_of_id(std::uint64_t id) {
  constexpr double kLightness = 0.6;
  const double hue_deg = static_cast<double>(id) * kHueStepDeg;
  std::uint32_t color = 0;
  for (const double primary_deg : {0, 120, 240}) {
    const double apart_deg = std::abs(std::remainder(hue_deg - primary_deg, 360));
    const double share = kLightness + (1 - kLightness) * std::clamp(3 - apart_deg / 30, -1.0, 1.0);
    color = color << 8 | static_cast<std::uint32_t>(std::lround(255 * share));
  }
  return color;
}

// The adjugate, since a transform's scale does not matter.
Transform inverse(const Transform& transform) {
  const auto at = [&](int row, int column) { return transform.m[row % 3 * 3 + column % 3]; };
  Transform result;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      result.m[3 * column + row] = at(row + 1, column + 1) * at(row + 2, column + 2) -
                                   at(row + 1, column + 2) * at(row + 2, column + 1);
    }
  }
  return result;
}

}  // namespace

MarkList::MarkList(const StageInput& input, double line_width)
    : image_(input.spec), from_source_(inverse(input.to_source)), line_width_(line_width) {}

std::span<const Mark> MarkList::lay_out(const Findings& findings) {
  marks_.clear();
  for (const Spot& spot : findings.spots) add_circle(spot, color_of_id(spot.id));
  for (const Extrema& extrema : findings.extrema) {
    add_extremum(extrema.minimum, kMinimumColor);
    add_extremum(extrema.maximum, kMaximumColor);
  }
  for (const Spot& reflection : findings.reflections) add_circle(reflection, kReflectionColor);
  if (findings.pupil) {
    add_ellipse(*findings.pupil, kPupilColor);
    add_cross({findings.pupil->x, findings.pupil->y}, kCentreArm, kPupilColor);
  }
  return marks_;
}

// The two semi-axes, once they are in the image, are the columns of a matrix that takes the unit
// circle to the outline.
void MarkList::add_ellipse(const Pupil& ellipse, std::uint32_t color) {
  const Point centre = from_source_({ellipse.x, ellipse.y});
  const auto semi_axis = [&](double length, double angle_deg) {
    const double radius = std::max(length, kSmallestRadius);
    const double angle = angle_deg * std::numbers::pi / 180;
    const Point end =
        from_source_({ellipse.x + radius * std::cos(angle), ellipse.y + radius * std::sin(angle)});
    return Point{end.x - centre.x, end.y - centre.y};
  };
  const Point a = semi_axis(ellipse.a, ellipse.angle_deg);
  const Point b = semi_axis(ellipse.b, ellipse.angle_deg + 90);
  const double determinant = a.x * b.y - b.x * a.y;
  const auto entry = [&](double cofactor) { return static_cast<float>(cofactor / determinant); };
  add({.to_circle = {entry(b.y), entry(-b.x), entry(-a.y), entry(a.x)}, .color = color}, centre,
      {std::hypot(a.x, b.x), std::hypot(a.y, b.y)});
}

void MarkList::add_circle(const Spot& spot, std::uint32_t color) {
  add_ellipse({spot.x, spot.y, spot.radius, spot.radius}, color);
}

// A value of zero means that nothing of that sign was found, and its place means nothing.
void MarkList::add_extremum(const Extremum& extremum, std::uint32_t color) {
  if (extremum.value != 0) add_cross({extremum.x, extremum.y}, kExtremumArm, color);
}

void MarkList::add_cross(Point in_source, double arm_in_line_widths, std::uint32_t color) {
  const double arm = arm_in_line_widths * line_width_;
  add({.arm = static_cast<float>(arm), .color = color}, from_source_(in_source), {arm, arm});
}

void MarkList::add(Mark mark, Point centre, Point half_size) {
  const double reach = (line_width_ + 1) / 2;
  const double left = std::max(std::ceil(centre.x - half_size.x - reach), 0.0);
  const double top = std::max(std::ceil(centre.y - half_size.y - reach), 0.0);
  const double right = std::min(std::floor(centre.x + half_size.x + reach), image_.width - 1.0);
  const double bottom = std::min(std::floor(centre.y + half_size.y + reach), image_.height - 1.0);
  const bool is_in_view = left <= right && top <= bottom;  // False for a NaN too.
  if (!is_in_view) return;
  mark.left = static_cast<std::int32_t>(left);
  mark.top = static_cast<std::int32_t>(top);
  mark.right = static_cast<std::int32_t>(right);
  mark.bottom = static_cast<std::int32_t>(bottom);
  mark.x = static_cast<float>(centre.x);
  mark.y = static_cast<float>(centre.y);
  mark.reach = static_cast<float>(reach);
  marks_.push_back(mark);
}

}  // namespace fovea
