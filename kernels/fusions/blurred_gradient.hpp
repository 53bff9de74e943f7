// Grey, Gaussian and Sobel as one operation, which reads each pixel once and writes only the
// result.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/color/weights.hpp"
#include "kernels/fusions/fusion.hpp"
#include "kernels/gaussian/gaussian_cpu.hpp"
#include "kernels/sobel/sobel.hpp"

namespace fovea {

struct BlurredGradient {
  ImageSpec input;  // gray8 or an RGB order.
  PixelWeights luma;
  ByteBlur blur;  // Longer blurs are bound by their arithmetic, so fusing would gain little.
  SobelOutput component = SobelOutput::magnitude;
  Border gradient_border = Border::reflect101;
};

// `stages` ends with a gaussian and a sobel. A gray comes first if the input has colour.
FusedOperation make_blurred_gradient(const ImageSpec& input, std::span<const Params> stages);

GpuRecipe blurred_gradient_recipe(const BlurredGradient& chain, const GpuTarget& target);
CpuScratch blurred_gradient_scratch(const BlurredGradient& chain);
void blurred_gradient_on_cpu(const BlurredGradient& chain, const CpuRun& run);

}  // namespace fovea
