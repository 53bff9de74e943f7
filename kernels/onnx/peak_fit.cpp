#include "kernels/onnx/peak_fit.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace fovea::onnx::maps {
namespace {

// A peak that is slanted, or beyond the last cell, may be more than half a cell from the largest.
constexpr double kMaxShiftCells = 1;

// A parabola through three samples, as seen from one of them.
struct Parabola {
  double slope = 0;
  double curvature = 0;

  Parabola(const std::array<double, 3>& samples, int from)
      : curvature(samples[0] - 2 * samples[1] + samples[2]) {
    slope = (samples[2] - samples[0]) / 2 + (from - 1) * curvature;
  }
};

double limit_shift(double shift) {
  return std::isfinite(shift) ? std::clamp(shift, -kMaxShiftCells, kMaxShiftCells) : 0;
}

double fit_axis(std::array<double, 3> samples, int from) {
  if (std::ranges::all_of(samples, [](double sample) { return sample > 0; })) {
    for (double& sample : samples) sample = std::log(sample);
  }
  const Parabola parabola(samples, from);
  return parabola.curvature < 0 ? limit_shift(-parabola.slope / parabola.curvature) : 0;
}

std::array<double, 3> column_of(const PeakPatch& patch, int column) {
  return {patch[0][column], patch[1][column], patch[2][column]};
}

// The logarithm of a Gaussian is a quadratic, whose mixed term is the Gaussian's slant.
std::optional<Point> fit_slanted(PeakPatch patch, int column, int row) {
  // Fainter corners are mostly noise.
  constexpr double kMinShareOfPeak = 0.002;
  const double floor = std::max(kMinShareOfPeak * patch[row][column], 0.0);
  for (auto& samples : patch) {
    for (double& sample : samples) {
      if (!(sample > floor)) return std::nullopt;
      sample = std::log(sample);
    }
  }
  const Parabola x(patch[row], column);
  const Parabola y(column_of(patch, column), row);
  const double mixed = (patch[0][0] - patch[0][2] - patch[2][0] + patch[2][2]) / 4;
  const double determinant = x.curvature * y.curvature - mixed * mixed;
  if (!(x.curvature < 0 && determinant > 0)) return std::nullopt;
  const Point shift{(mixed * y.slope - y.curvature * x.slope) / determinant,
                    (mixed * x.slope - x.curvature * y.slope) / determinant};
  if (!(std::max(std::abs(shift.x), std::abs(shift.y)) <= kMaxShiftCells)) return std::nullopt;
  return shift;
}

}  // namespace

Point fit_peak(const PeakPatch& patch, int column, int row) {
  if (const std::optional<Point> shift = fit_slanted(patch, column, row)) return *shift;
  return {fit_axis(patch[row], column), fit_axis(column_of(patch, column), row)};
}

}  // namespace fovea::onnx::maps
