// NVIDIA's run-time compiler. It needs no GPU or driver. Thread-safe; failures throw Error.
#pragma once

#include <string>
#include <vector>

#include "kernels/core/gpu_recipe.hpp"

namespace fovea::cuda {

// Where a library of the CUDA Toolkit, such as "nvrtc", may be, the likeliest place first.
std::vector<std::string> toolkit_library_paths(const std::string& name);

// Throws, with the fix, unless NVRTC is installed.
void require_nvrtc();
// The same, and that it can compile for a compute capability, such as 90 for 9.0.
void require_nvrtc(int capability);

// Machine code, or PTX for a GPU that is newer than NVRTC. It goes through the disk cache.
std::string compile_program(const GpuProgram& program, int capability);

}  // namespace fovea::cuda
