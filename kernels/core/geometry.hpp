// Positions in an image: pixel centres lie at integers, and y points down.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <optional>

namespace fovea {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

struct Point {
  double x = 0;
  double y = 0;
};

// The semi-axes have a >= b. The major axis's angle runs from +x towards +y, in [0, 180).
struct OrientedEllipse {
  Point centre;
  double a = 0;
  double b = 0;
  double angle_deg = 0;
};

// A homography, row by row.
using Matrix3 = std::array<double, 9>;
constexpr Matrix3 kIdentity3{1, 0, 0, 0, 1, 0, 0, 0, 1};

// In the order of proto/fovea/v1/image.proto, which explains each value.
enum class LensModel : std::uint8_t { brown_conrady, fisheye };

// The way from an undistorted image to a distorted one: `before` leads to normalised camera
// coordinates, the model distorts those, and `after` leads on to pixels.
struct Lens {
  LensModel model = LensModel::brown_conrady;
  std::array<double, 12> coefficients{};  // In OpenCV's order.
  Matrix3 before = kIdentity3;
  Matrix3 after = kIdentity3;

  bool operator==(const Lens&) const = default;
};

// Maps the pixel coordinates of one image to those of another.
struct Transform {
  Matrix3 m = kIdentity3;  // With a lens, this is the map as it would be without distortion.
  std::optional<Lens> lens;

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
  bool is_identity() const { return m == kIdentity3 && !lens; }

  Point operator()(Point p) const { return lens ? through_lens(p) : project(m, p); }
  // The point that is mapped to `p`.
  Point inverse(Point p) const;
  // Through the affine map that matches this one at the ellipse's centre.
  OrientedEllipse map_ellipse(const OrientedEllipse& ellipse) const;
  // How much longer a small distance at `p` becomes, on average over directions.
  double magnification(Point p) const;

  // (a * b)(p) is a(b(p)). At most one of the two has a lens.
  Transform operator*(const Transform& first) const;

  static Point project(const Matrix3& m, Point p) {
    const double w = m[6] * p.x + m[7] * p.y + m[8];
    return {(m[0] * p.x + m[1] * p.y + m[2]) / w, (m[3] * p.x + m[4] * p.y + m[5]) / w};
  }

 private:
  Point through_lens(Point p) const;
};

Matrix3 multiply(const Matrix3& second, const Matrix3& first);
// The inverse, but for a factor, which does not matter to a homography.
Matrix3 adjugate(const Matrix3& m);

}  // namespace fovea
