#pragma once

#include <memory>

#include "pipeline/backends/gpu/gpu_device.hpp"
#include "pipeline/backends/opencl/opencl_api.hpp"

namespace fovea::opencl {

// Builds a program with the device's driver, through the disk cache.
std::unique_ptr<GpuModule> build_module(cl_context context, cl_device_id device,
                                        const GpuProgram& program);

}  // namespace fovea::opencl
