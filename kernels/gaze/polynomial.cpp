#include "kernels/gaze/polynomial.hpp"

#include <cmath>

namespace fovea::gaze {
namespace {

// Points whose spread across a line is less than about this share of that along it lie on the line.
constexpr double kMinAspect = 0.03;
// The mean square of the part of a whitened term that the earlier terms do not explain.
constexpr double kMinPivot = 1e-3;

}  // namespace

Point Polynomial::whitened(Point from) const {
  const Point offset = from - mean_;
  return {offset.x / spread_.x, (offset.y - shear_ * offset.x) / spread_.y};
}

Polynomial::Terms Polynomial::terms_at(Point from) const {
  const auto [x, y] = whitened(from);
  return {1, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y};
}

Point Polynomial::operator()(Point from) const {
  const Terms terms = terms_at(from);
  Point sum;
  for (std::size_t term = 0; term < terms.size(); ++term) {
    sum = sum + coefficients_[term] * terms[term];
  }
  return sum;
}

std::optional<Polynomial> Polynomial::fit(std::span<const Point> from, std::span<const Point> to,
                                          int order) {
  const std::size_t size = term_count(order);
  if (from.size() < size) return std::nullopt;
  const auto count = static_cast<double>(from.size());

  Polynomial fitted;
  fitted.mean_ = centroid(from);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const Point& point : from) {
    const auto [x, y] = point - fitted.mean_;
    xx += x * x / count;
    xy += x * y / count;
    yy += y * y / count;
  }
  const double determinant = xx * yy - xy * xy;
  const double least_area = kMinAspect * (xx + yy);
  if (determinant <= least_area * least_area) return std::nullopt;
  fitted.spread_ = {std::sqrt(xx), std::sqrt(determinant / xx)};
  fitted.shear_ = xy / xx;

  std::array<Terms, term_count(kMaxOrder)> normal{};
  auto& solution = fitted.coefficients_;
  for (std::size_t point = 0; point < from.size(); ++point) {
    const Terms terms = fitted.terms_at(from[point]);
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t column = 0; column < size; ++column) {
        normal[row][column] += terms[row] * terms[column] / count;
      }
      solution[row] = solution[row] + to[point] * (terms[row] / count);
    }
  }

  // Gauss-Jordan elimination. The matrix is positive definite, so it needs no row exchanges.
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    if (normal[pivot][pivot] < kMinPivot) return std::nullopt;
    for (std::size_t row = 0; row < size; ++row) {
      if (row == pivot) continue;
      const double factor = normal[row][pivot] / normal[pivot][pivot];
      for (std::size_t column = pivot; column < size; ++column) {
        normal[row][column] -= factor * normal[pivot][column];
      }
      solution[row] = solution[row] - solution[pivot] * factor;
    }
  }
  for (std::size_t row = 0; row < size; ++row) solution[row] = solution[row] / normal[row][row];
  return fitted;
}

}  // namespace fovea::gaze
