// OpenCL 1.2, through the ICD loader, which is loaded at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

namespace fovea::opencl {

// clang-format off
#define FOVEA_OPENCL_FUNCTIONS(X)                                                            \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)                \
  X(clReleaseContext) X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clCreateBuffer)     \
  X(clReleaseMemObject) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)                     \
  X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueFillBuffer)                      \
  X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel) X(clFlush) X(clFinish)            \
  X(clGetEventInfo) X(clWaitForEvents) X(clReleaseEvent) X(clCreateProgramWithSource)        \
  X(clCreateProgramWithBinary) X(clBuildProgram) X(clGetProgramBuildInfo)                    \
  X(clGetProgramInfo) X(clReleaseProgram) X(clCreateKernel) X(clSetKernelArg)                \
  X(clReleaseKernel) X(clEnqueueCopyBuffer) X(clEnqueueBarrierWithWaitList)
// clang-format on

struct Api {
#define FOVEA_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  FOVEA_OPENCL_FUNCTIONS(FOVEA_DECLARE)
#undef FOVEA_DECLARE
};

// Throws Error, with the fix, if there is no loader.
const Api& api();

// Throws Error unless `status` is success. `action` completes "OpenCL could not ...".
void check(cl_int status, const char* action);

// Objects keep their context alive themselves.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// Zero if the device does not know `what`.
template <typename T>
T device_value(cl_device_id device, cl_device_info what) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
  api().clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  return value;
}
std::string device_text(cl_device_id device, cl_device_info what);

}  // namespace fovea::opencl
