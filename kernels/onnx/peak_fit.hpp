#pragma once

#include <array>

#include "kernels/core/geometry.hpp"

namespace fovea::onnx::maps {

// Three rows of three scores.
using PeakPatch = std::array<std::array<double, 3>, 3>;

// Where the peak lies, in cells from the largest one, which is at `column` and `row` of the patch.
// It is exact for any Gaussian. Scores that are not positive get a parabola instead.
Point fit_peak(const PeakPatch& patch, int column, int row);

}  // namespace fovea::onnx::maps
