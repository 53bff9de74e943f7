#pragma once

#include <memory>

#include "pipeline/backends/opencl/opencl_api.hpp"
#include "pipeline/libraries/fft/fft_plan.hpp"

namespace fovea::opencl {

// VkFFT writes kernels for the shape, and the driver compiles them.
std::unique_ptr<FftPlan> make_vkfft_plan(cl_context context, cl_device_id device, FftShape shape);

}  // namespace fovea::opencl
