// The `warp` stage: flips, rotation, perspective and lens undistortion.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/core/stage.hpp"
#include "kernels/warp/warp_geometry.hpp"

namespace fovea::warp {

// For a geometry that moves whole pixels, and takes all of them from inside the input.
std::unique_ptr<Operation> make_reorient(const Geometry& geometry);
// For any other.
std::unique_ptr<Operation> make_resample(const Geometry& geometry, Interpolation interpolation,
                                         double fill);

Expected reference(const ConstImageView& input, const Params& params);

// Sets the lens's parameters from the text of a file that OpenCV or ROS has saved. Throws Error.
void read_calibration(std::string_view contents, ParamMap& params);

}  // namespace fovea::warp
