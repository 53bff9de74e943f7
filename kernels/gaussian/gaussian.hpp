// Gaussian blur: a separable filter whose taps come from a standard deviation.
#pragma once

#include <vector>

#include "kernels/core/stage.hpp"
#include "kernels/separable/separable.hpp"

namespace fovea {

// Three standard deviations, rounded up.
int gaussian_radius(double sigma);
// The 2 * radius + 1 taps, which sum to one.
std::vector<float> gaussian_taps(double sigma, int radius);
SeparableFilter gaussian_filter(const Params& params);

Expected gaussian_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
