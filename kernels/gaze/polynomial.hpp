// Least-squares polynomials from one plane to another.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "kernels/gaze/eye_sample.hpp"

namespace fovea::gaze {

constexpr int kMaxOrder = 3;

constexpr std::size_t term_count(int order) {
  return static_cast<std::size_t>((order + 1) * (order + 2) / 2);
}

class Polynomial {
 public:
  using Terms = std::array<double, term_count(kMaxOrder)>;

  // None if the layout of `from` leaves a term undetermined, or nearly so.
  static std::optional<Polynomial> fit(std::span<const Point> from, std::span<const Point> to,
                                       int order);

  Point operator()(Point from) const;
  // From the centre of the fitted points, in their standard deviations.
  double distance_from_centre(Point from) const { return length(whitened(from)); }

 private:
  Point whitened(Point from) const;
  Terms terms_at(Point from) const;

  // These give the fitted points a mean of 0 and a covariance of 1, however the camera is turned.
  Point mean_;
  Point spread_;
  double shear_ = 0;
  std::array<Point, term_count(kMaxOrder)> coefficients_;
};

}  // namespace fovea::gaze
