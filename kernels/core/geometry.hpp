// Positions in an image: pixel centres lie at integers, and y points down.
#pragma once

#include <array>

namespace fovea {

struct Point {
  double x = 0;
  double y = 0;
};

// Maps the pixel coordinates of one image to those of another. Row-major 3x3.
struct Transform {
  std::array<double, 9> m{1, 0, 0, 0, 1, 0, 0, 0, 1};

  static Transform scale_and_shift(double scale_x, double scale_y, double shift_x, double shift_y) {
    return {{scale_x, 0, shift_x, 0, scale_y, shift_y, 0, 0, 1}};
  }
  // From an image resized to `width` x `height` back to the original.
  static Transform from_resized(int width, int height, int original_width, int original_height) {
    const double x = static_cast<double>(original_width) / width;
    const double y = static_cast<double>(original_height) / height;
    return scale_and_shift(x, y, (x - 1) / 2, (y - 1) / 2);
  }

  bool operator==(const Transform&) const = default;

  Point operator()(Point p) const {
    const double w = m[6] * p.x + m[7] * p.y + m[8];
    return {(m[0] * p.x + m[1] * p.y + m[2]) / w, (m[3] * p.x + m[4] * p.y + m[5]) / w};
  }

  // (a * b)(p) is a(b(p)).
  Transform operator*(const Transform& first) const {
    Transform product;
    for (int i = 0; i < 9; ++i) {
      const int row = i - i % 3;
      const int column = i % 3;
      product.m[i] = m[row] * first.m[column] + m[row + 1] * first.m[column + 3] +
                     m[row + 2] * first.m[column + 6];
    }
    return product;
  }
};

}  // namespace fovea
