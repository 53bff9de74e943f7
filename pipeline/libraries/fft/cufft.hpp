#pragma once

#include <memory>

#include "pipeline/backends/cuda/cuda_queue.hpp"
#include "pipeline/libraries/fft/fft_plan.hpp"

namespace fovea::cuda {

// Loads cuFFT on first use. Throws Error, with the fix, if it is not installed.
std::unique_ptr<FftPlan> make_cufft_plan(std::shared_ptr<const ContextHold> context,
                                         FftShape shape);

}  // namespace fovea::cuda
