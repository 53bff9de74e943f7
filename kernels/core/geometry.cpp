#include "kernels/core/geometry.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>

namespace fovea {
namespace {

constexpr double kLargestPlainScale = 4;
constexpr int kNewtonSteps = 40;
constexpr double kConvergedPixels = 1e-9;

// Where a step of one pixel to the right, and one down, lead.
struct Jacobian {
  Point right;
  Point down;

  double determinant() const { return right.x * down.y - right.y * down.x; }
};

double depth(const Matrix3& m, Point p) { return m[6] * p.x + m[7] * p.y + m[8]; }

double determinant(const Matrix3& m) { return multiply(m, adjugate(m))[0]; }

Jacobian jacobian_at(const Transform& transform, Point p) {
  // Where a unit is many pixels, as a metre is, a whole step would not see the slope at `p`.
  const double scale =
      std::sqrt(std::abs(determinant(transform.m) / std::pow(depth(transform.m, p), 3)));
  const double step = scale > kLargestPlainScale ? 1 / scale : 1;
  const auto difference = [&](double half_x, double half_y) {
    const Point to = transform({p.x + half_x, p.y + half_y});
    const Point from = transform({p.x - half_x, p.y - half_y});
    return Point{(to.x - from.x) / step, (to.y - from.y) / step};
  };
  return {difference(step / 2, 0), difference(0, step / 2)};
}

Point distort_brown_conrady(const std::array<double, 12>& coefficients, Point p) {
  const auto [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = coefficients;
  const double r2 = p.x * p.x + p.y * p.y;
  const double radial =
      (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
  const double cross = 2 * p.x * p.y;
  return {p.x * radial + p1 * cross + p2 * (r2 + 2 * p.x * p.x) + r2 * (s1 + r2 * s2),
          p.y * radial + p2 * cross + p1 * (r2 + 2 * p.y * p.y) + r2 * (s3 + r2 * s4)};
}

Point distort_fisheye(const std::array<double, 12>& k, Point p) {
  const double radius = std::hypot(p.x, p.y);
  if (radius == 0) return p;
  const double angle = std::atan(radius);
  const double a2 = angle * angle;
  const double scale = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius;
  return {p.x * scale, p.y * scale};
}

}  // namespace

Matrix3 multiply(const Matrix3& second, const Matrix3& first) {
  Matrix3 product{};
  for (int i = 0; i < 9; ++i) {
    const int row = i - i % 3;
    const int column = i % 3;
    product[i] = second[row] * first[column] + second[row + 1] * first[column + 3] +
                 second[row + 2] * first[column + 6];
  }
  return product;
}

Matrix3 adjugate(const Matrix3& m) {
  const auto at = [&](int row, int column) { return m[row % 3 * 3 + column % 3]; };
  Matrix3 result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      result[3 * column + row] = at(row + 1, column + 1) * at(row + 2, column + 2) -
                                 at(row + 1, column + 2) * at(row + 2, column + 1);
    }
  }
  return result;
}

Point Transform::through_lens(Point p) const {
  const Lens& optics = lens.value();
  const auto distort = optics.model == LensModel::fisheye ? distort_fisheye : distort_brown_conrady;
  return project(optics.after, distort(optics.coefficients, project(optics.before, p)));
}

// NaN if `p` lies behind the horizon, or beyond all that the lens reaches.
Point Transform::inverse(Point p) const {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  Point guess = project(adjugate(m), p);
  if (!lens) return depth(m, guess) > 0 ? guess : Point{kNone, kNone};
  for (int step = 0; step < kNewtonSteps; ++step) {
    const Point reached = through_lens(guess);
    const Point miss{p.x - reached.x, p.y - reached.y};
    if (std::hypot(miss.x, miss.y) < kConvergedPixels && depth(m, guess) > 0) return guess;
    const Jacobian slope = jacobian_at(*this, guess);
    guess.x += (slope.down.y * miss.x - slope.down.x * miss.y) / slope.determinant();
    guess.y += (slope.right.x * miss.y - slope.right.y * miss.x) / slope.determinant();
  }
  return {kNone, kNone};
}

OrientedEllipse Transform::map_ellipse(const OrientedEllipse& ellipse) const {
  if (is_identity()) return ellipse;
  const Jacobian slope = jacobian_at(*this, ellipse.centre);
  const auto mapped = [&](double x, double y) {
    return Point{slope.right.x * x + slope.down.x * y, slope.right.y * x + slope.down.y * y};
  };
  const double cosine = std::cos(ellipse.angle_deg * kRadiansPerDegree);
  const double sine = std::sin(ellipse.angle_deg * kRadiansPerDegree);
  const Point major = mapped(ellipse.a * cosine, ellipse.a * sine);
  const Point minor = mapped(-ellipse.b * sine, ellipse.b * cosine);
  // The mapped axes are conjugate diameters. The new ones are the eigenvectors of this matrix.
  const double xx = major.x * major.x + minor.x * minor.x;
  const double xy = major.x * major.y + minor.x * minor.y;
  const double yy = major.y * major.y + minor.y * minor.y;
  const double spread = std::hypot((xx - yy) / 2, xy);
  return {(*this)(ellipse.centre), std::sqrt((xx + yy) / 2 + spread),
          std::sqrt(std::max((xx + yy) / 2 - spread, 0.0)),
          std::fmod(std::atan2(2 * xy, xx - yy) / 2 / kRadiansPerDegree + 180, 180)};
}

double Transform::magnification(Point p) const {
  return is_identity() ? 1 : std::sqrt(std::abs(jacobian_at(*this, p).determinant()));
}

Transform Transform::operator*(const Transform& first) const {
  assert(!lens || !first.lens);
  Transform product{multiply(m, first.m), lens ? lens : first.lens};
  if (!product.lens) return product;
  if (lens) {
    product.lens->before = multiply(lens->before, first.m);
  } else {
    product.lens->after = multiply(m, product.lens->after);
  }
  return product;
}

}  // namespace fovea
