// The arithmetic is that of marks.cl, step for step, so the bytes are the same.
#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/overlay/glyphs.hpp"
#include "kernels/overlay/overlay.hpp"

namespace fovea {
namespace {

constexpr int kStripRows = 32;
constexpr int kOpaque = 255;
// In pixels from the line. Any nearer, it is quicker to try each pixel.
constexpr float kWorthSkipping = 4;

// Rounds to even, without a call to the library. NaN gives 0.
std::uint8_t to_byte(float level) {
  constexpr float kIntegerBias = 1 << 23;
  const float biased = std::min<float>(kOpaque, std::max(0.F, level)) + kIntegerBias;
  return static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(biased));
}

float norm(float x, float y) { return std::sqrt(x * x + y * y); }

float distance_to_cross(float arm, float dx, float dy) {
  const float along = std::max(std::abs(dx), std::abs(dy));
  return norm(std::max(along - arm, 0.F), std::min(std::abs(dx), std::abs(dy)));
}

// The distance from the unit circle over its gradient: exact for a circle, and near an ellipse.
float distance_to_ellipse(const std::array<float, 4>& m, float dx, float dy) {
  constexpr float kOffCentre = 1e-6F;  // The very centre has no gradient.
  const float v = m[2] * dx + m[3] * dy;
  const float u = dx == 0 && dy == 0 ? kOffCentre : m[0] * dx + m[1] * dy;
  const float radius = norm(u, v);
  return std::abs(radius - 1) * radius / norm(m[0] * u + m[2] * v, m[1] * u + m[3] * v);
}

float distance_to_line(const std::array<float, 4>& line, float dx, float dy) {
  const float share = std::clamp((dx * line[0] + dy * line[1]) * line[2], 0.F, 1.F);
  return norm(dx - share * line[0], dy - share * line[1]);
}

bool is_on_glyph(const std::array<float, 4>& glyph, int dx, int dy) {
  constexpr int kColumnsInFloat = 3;
  const int column = dx / static_cast<int>(glyph[2]);
  const int row = dy / static_cast<int>(glyph[2]);
  if (dx < 0 || dy < 0 || column >= kGlyphColumns || row >= kGlyphRows) return false;
  const int bits = static_cast<int>(glyph[column / kColumnsInFloat]);
  return (bits >> (column % kColumnsInFloat * kGlyphRows + row) & 1) != 0;
}

float distance_to_mark(const Mark& mark, float dx, float dy) {
  if (mark.kind == MarkKind::ellipse) return distance_to_ellipse(mark.form, dx, dy);
  if (mark.kind == MarkKind::cross) return distance_to_cross(mark.form[0], dx, dy);
  if (mark.kind == MarkKind::line) return distance_to_line(mark.form, dx, dy);
  const bool is_inked = is_on_glyph(mark.form, static_cast<int>(dx), static_cast<int>(dy));
  return mark.line_radius - (is_inked ? 1.F : 0.F);
}

// At most distance_to_ellipse(), and it shrinks by at most 1 from pixel to pixel.
float gap_to_ellipse(const std::array<float, 4>& m, float dx, float dy) {
  const float radius = norm(m[0] * dx + m[1] * dy, m[2] * dx + m[3] * dy);
  return std::abs(radius - 1) / norm(norm(m[0], m[1]), norm(m[2], m[3]));
}

// How many pixels after this one the mark is sure to miss.
int clear_pixels(const Mark& mark, float dx, float dy, float distance) {
  const float gap = mark.kind == MarkKind::ellipse ? gap_to_ellipse(mark.form, dx, dy) : distance;
  const float clear = gap - mark.line_radius - 1;  // The 1 allows for rounding.
  return clear > 0 ? static_cast<int>(std::min<float>(clear, kMaxImageSide)) : 0;
}

void draw_row(const Mark& mark, int y, std::uint8_t* row) {
  const float dy = static_cast<float>(y) - mark.y;
  for (int x = mark.left; x <= mark.right; ++x) {
    const float dx = static_cast<float>(x) - mark.x;
    const float distance = distance_to_mark(mark, dx, dy);
    const int opacity = to_byte((mark.line_radius - distance) * kOpaque);
    if (opacity == 0) {
      if (distance > kWorthSkipping + mark.line_radius) x += clear_pixels(mark, dx, dy, distance);
      continue;
    }
    for (int channel = 0; channel < kRgbChannels; ++channel) {
      const int ink = static_cast<std::uint8_t>(mark.color >> (16 - 8 * channel));
      std::uint8_t& level = row[kRgbChannels * x + channel];
      level = (level * (kOpaque - opacity) + ink * opacity + kOpaque / 2) / kOpaque;
    }
  }
}

}  // namespace

void draw_on_cpu(const CpuRun& run, std::span<const Mark> marks) {
  if (marks.empty()) return;
  const int height = run.output.spec.height;
  run.workers.for_each_strip(height, kStripRows, [&](int first, int end, int /*worker*/) {
    for (const Mark& mark : marks) {
      const int last = std::min(mark.bottom, end - 1);
      for (int y = std::max(mark.top, first); y <= last; ++y) draw_row(mark, y, run.output.row(y));
    }
  });
}

}  // namespace fovea
