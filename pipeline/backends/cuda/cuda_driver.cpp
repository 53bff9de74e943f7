#include "pipeline/backends/cuda/cuda_driver.hpp"

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace fovea::cuda {
namespace {

std::string describe(const Driver& api, Status status) {
  const char* text = nullptr;
  api.error_string(status, &text);
  return fmt::format("{} (error {})", text != nullptr ? text : "unknown", status);
}

Driver bind_functions(const SharedLibrary& library) {
  Driver api{};
  library.bind(api.init, "cuInit");
  library.bind(api.version, "cuDriverGetVersion");
  library.bind(api.error_string, "cuGetErrorString");
  library.bind(api.device_count, "cuDeviceGetCount");
  library.bind(api.device_name, "cuDeviceGetName");
  library.bind(api.device_memory, "cuDeviceTotalMem_v2");
  library.bind(api.device_pci_address, "cuDeviceGetPCIBusId");
  library.bind(api.device_attribute, "cuDeviceGetAttribute");
  library.bind(api.retain_primary_context, "cuDevicePrimaryCtxRetain");
  library.bind(api.release_primary_context, "cuDevicePrimaryCtxRelease_v2");
  library.bind(api.set_context, "cuCtxSetCurrent");
  library.bind(api.memory_info, "cuMemGetInfo_v2");
  library.bind(api.allocate, "cuMemAlloc_v2");
  library.bind(api.free, "cuMemFree_v2");
  library.bind(api.allocate_pinned, "cuMemHostAlloc");
  library.bind(api.free_pinned, "cuMemFreeHost");
  library.bind(api.upload, "cuMemcpyHtoDAsync_v2");
  library.bind(api.download, "cuMemcpyDtoHAsync_v2");
  library.bind(api.fill, "cuMemsetD8Async");
  library.bind(api.copy, "cuMemcpyDtoDAsync_v2");
  library.bind(api.priority_range, "cuCtxGetStreamPriorityRange");
  library.bind(api.create_stream, "cuStreamCreateWithPriority");
  library.bind(api.destroy_stream, "cuStreamDestroy_v2");
  library.bind(api.create_event, "cuEventCreate");
  library.bind(api.destroy_event, "cuEventDestroy_v2");
  library.bind(api.record_event, "cuEventRecord");
  library.bind(api.query_event, "cuEventQuery");
  library.bind(api.wait_for_event, "cuEventSynchronize");
  library.bind(api.stream_wait_for_event, "cuStreamWaitEvent");
  library.bind(api.load_module, "cuModuleLoadData");
  library.bind(api.unload_module, "cuModuleUnload");
  library.bind(api.module_function, "cuModuleGetFunction");
  library.bind(api.launch, "cuLaunchKernel");
  library.bind(api.begin_capture, "cuStreamBeginCapture_v2");
  library.bind(api.end_capture, "cuStreamEndCapture");
  library.bind(api.is_capturing, "cuStreamIsCapturing");
  library.bind(api.create_graph, "cuGraphCreate");
  library.bind(api.add_node, "cuGraphAddKernelNode");
  library.bind(api.change_node, "cuGraphExecKernelNodeSetParams");
  library.bind(api.upload_graph, "cuGraphUpload");
  library.bind(api.destroy_graph, "cuGraphDestroy");
  library.bind(api.instantiate_graph, "cuGraphInstantiateWithFlags");
  library.bind(api.destroy_executable, "cuGraphExecDestroy");
  library.bind(api.launch_graph, "cuGraphLaunch");
  return api;
}

Driver load_driver() {
  const auto library = SharedLibrary::open({"libcuda.so.1"});
  if (!library) {
    throw Error("libcuda.so.1 was not found; on a machine with an NVIDIA GPU, install its driver");
  }
  const Driver api = bind_functions(*library);
  const Status status = api.init(0);
  if (status == kNoDevice) {
    throw Error("the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (status != kSuccess) {
    throw Error("the driver would not start: {}; check nvidia-smi", describe(api, status));
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = load_driver();
  return api;
}

void check(Status status, const char* action) {
  if (status != kSuccess) throw Error("CUDA could not {}: {}", action, describe(driver(), status));
}

int attribute(Ordinal device, int which) {
  int value = 0;
  check(driver().device_attribute(&value, which, device), "describe a device");
  return value;
}

}  // namespace fovea::cuda
