// The `in_range` stage: a mask of the pixels whose colours lie within all of several ranges.
#pragma once

#include <span>

#include "kernels/color/conversion.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/fusions/fusion.hpp"
#include "kernels/in_range/color_rule.hpp"

namespace fovea {

// The `rgb` stage and then this one, from 8-bit YUV or Bayer, with no RGB image in between.
FusedOperation make_decoding_in_range(const ImageSpec& input, std::span<const Params> stages);

// The input is grey or RGB.
void in_range_on_cpu(const CpuRun& run, const ColorRule& rule);
Expected in_range_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
