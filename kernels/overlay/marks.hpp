// Findings as shapes in the pixels of the image that they are drawn on.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/stage.hpp"

namespace fovea {

// The outline of an ellipse, or an upright cross. marks.cl declares the same struct.
struct Mark {
  std::int32_t left = 0;  // The pixels that it may touch. They lie within the image.
  std::int32_t top = 0;
  std::int32_t right = 0;  // Inclusive, as is `bottom`.
  std::int32_t bottom = 0;
  float x = 0;
  float y = 0;
  // Row-major. It takes an offset from the centre to where the ellipse is the unit circle.
  std::array<float, 4> to_circle{};
  float arm = 0;            // The length of a cross's arms; 0 for an ellipse.
  float reach = 0;          // How far from the middle of the line its colour has faded to nothing.
  std::uint32_t color = 0;  // 0xRRGGBB
};

// One frame's marks. It keeps its capacity, so a running stream does not allocate.
class MarkList {
 public:
  MarkList(const StageInput& input, double line_width);

  // In drawing order, without those outside the image. Valid until the next call.
  std::span<const Mark> lay_out(const Findings& findings);

 private:
  void add_ellipse(const Pupil& ellipse, std::uint32_t color);
  void add_circle(const Spot& spot, std::uint32_t color);
  void add_extremum(const Extremum& extremum, std::uint32_t color);
  void add_cross(Point in_source, double arm_in_line_widths, std::uint32_t color);
  void add(Mark mark, Point centre, Point half_size);

  ImageSpec image_;
  Transform from_source_;
  double line_width_;
  std::vector<Mark> marks_;
};

}  // namespace fovea
