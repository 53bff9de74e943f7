// Stands in for the CUDA driver and for nvJPEG, as far as opening a device and allocating goes.
// Device 0 is a discrete GPU with 1 MiB free. Device 1 is integrated, and answers as a Jetson Orin.
#include <cstddef>
#include <cstdint>

#include "pipeline/backends/cuda/cuda_driver.hpp"

namespace {

using namespace fovea::cuda;

constexpr Ordinal kOrin = 1;
constexpr int kDriverVersion = 13040;
constexpr Status kNotSupported = 801;
constexpr std::size_t kFreeBytes = 1 << 20;

template <typename Value>
Status give(Value* to, Value value) {
  *to = value;
  return kSuccess;
}

int attribute_of(int which, Ordinal device) {
  if (which == kIntegrated) return device == kOrin ? 1 : 0;
  if (which == kCapabilityMajor) return device == kOrin ? 8 : 9;
  if (which == kCapabilityMinor) return device == kOrin ? 7 : 0;
  return 1;
}

}  // namespace

// The arguments, whatever they are, lie in registers that these never read.
#define RETURNS(status, name) \
  Status name() { return status; }
#define SUCCEEDS(name) RETURNS(kSuccess, name)
#define REFUSES(name) RETURNS(kNotSupported, name)

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {
Status cuDriverGetVersion(int* version) { return give(version, kDriverVersion); }
Status cuDeviceGetCount(int* count) { return give(count, kOrin + 1); }
Status cuMemGetInfo_v2(std::size_t* free_bytes, std::size_t*) {
  return give(free_bytes, kFreeBytes);
}
Status cuDeviceGetAttribute(int* value, int which, Ordinal device) {
  return give(value, attribute_of(which, device));
}
Status cuGetErrorString(Status, const char** text) { return give(text, "not supported"); }

// clang-format off
REFUSES(cuDeviceGetPCIBusId) REFUSES(cuMemHostRegister_v2) REFUSES(cuMemGetAllocationGranularity)

SUCCEEDS(cuInit) SUCCEEDS(cuDeviceGetName) SUCCEEDS(cuDeviceTotalMem_v2)
SUCCEEDS(cuDevicePrimaryCtxRetain) SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuMemAlloc_v2) SUCCEEDS(cuMemFree_v2) SUCCEEDS(cuMemHostAlloc) SUCCEEDS(cuMemFreeHost)
SUCCEEDS(cuMemcpyHtoDAsync_v2) SUCCEEDS(cuMemcpyDtoHAsync_v2) SUCCEEDS(cuMemsetD8Async)
SUCCEEDS(cuMemcpyDtoDAsync_v2) SUCCEEDS(cuCtxGetStreamPriorityRange)
SUCCEEDS(cuStreamCreateWithPriority) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventQuery) SUCCEEDS(cuStreamWaitEvent)
SUCCEEDS(cuEventSynchronize) SUCCEEDS(cuModuleLoadData) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuModuleGetFunction) SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuStreamBeginCapture_v2)
SUCCEEDS(cuStreamEndCapture) SUCCEEDS(cuStreamIsCapturing) SUCCEEDS(cuGraphCreate)
SUCCEEDS(cuGraphAddKernelNode) SUCCEEDS(cuGraphExecKernelNodeSetParams) SUCCEEDS(cuGraphUpload)
SUCCEEDS(cuGraphDestroy) SUCCEEDS(cuGraphInstantiateWithFlags) SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cuGraphLaunch) SUCCEEDS(cuMemHostUnregister) SUCCEEDS(cuMemCreate) SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemAddressReserve) SUCCEEDS(cuMemAddressFree) SUCCEEDS(cuMemMap) SUCCEEDS(cuMemUnmap)
SUCCEEDS(cuMemSetAccess) SUCCEEDS(cuMemExportToShareableHandle) SUCCEEDS(nvjpegCreateSimple)
SUCCEEDS(nvjpegDestroy) SUCCEEDS(nvjpegEncoderStateCreate) SUCCEEDS(nvjpegEncoderStateDestroy)
SUCCEEDS(nvjpegEncoderParamsCreate) SUCCEEDS(nvjpegEncoderParamsDestroy)
SUCCEEDS(nvjpegEncoderParamsSetQuality) SUCCEEDS(nvjpegEncoderParamsSetSamplingFactors)
SUCCEEDS(nvjpegEncodeYUV) SUCCEEDS(nvjpegEncodeRetrieveBitstream)
// clang-format on
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
