#include <algorithm>
#include <bit>
#include <vector>

#include "base/error.hpp"
#include "pipeline/backends/opencl/opencl_module.hpp"
#include "pipeline/backends/opencl/opencl_queue.hpp"

namespace fovea::opencl {
namespace {

constexpr std::size_t kLargestGroup = 256;

bool is_gpu(cl_device_id device) {
  return (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

std::string pci_address(cl_device_id device) {
  constexpr cl_device_info kPciBusInfo = 0x410F;  // cl_khr_pci_bus_info
  constexpr cl_device_info kNvidiaBus = 0x4008;   // cl_nv_device_attribute_query
  constexpr cl_device_info kNvidiaSlot = 0x4009;
  constexpr cl_device_info kNvidiaDomain = 0x400A;
  struct Address {
    cl_uint domain, bus, device, function;
  };

  const std::string extensions = device_text(device, CL_DEVICE_EXTENSIONS);
  Address address{};
  if (extensions.find("cl_khr_pci_bus_info") != std::string::npos) {
    address = device_value<Address>(device, kPciBusInfo);
  } else if (extensions.find("cl_nv_device_attribute_query") != std::string::npos) {
    const auto slot = device_value<cl_uint>(device, kNvidiaSlot);
    address = {device_value<cl_uint>(device, kNvidiaDomain),
               device_value<cl_uint>(device, kNvidiaBus), slot / 8, slot % 8};
  } else {
    return {};
  }
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device,
                     address.function);
}

// Of every platform, GPUs first.
std::vector<cl_device_id> list_devices() {
  cl_uint count = 0;
  api().clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) api().clGetPlatformIDs(count, platforms.data(), nullptr);

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
      continue;
    const std::size_t first = devices.size();
    devices.resize(first + count);
    api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data() + first, nullptr);
  }
  std::ranges::stable_partition(devices, is_gpu);
  return devices;
}

class MarkerFence final : public GpuFence {
 public:
  // Another queue may wait only for a command that has been sent off.
  void signal(Queue& queue) override {
    cl_command_queue commands = static_cast<OpenClQueue&>(queue).begin_work();
    cl_event marker = nullptr;
    check(api().clEnqueueMarkerWithWaitList(commands, 0, nullptr, &marker), "mark its queue");
    marker_.reset(marker);
    check(api().clFlush(commands), "send off its work");
  }

  void await(Queue& queue) override {
    cl_event marker = marker_.get();
    check(api().clEnqueueBarrierWithWaitList(static_cast<OpenClQueue&>(queue).begin_work(), 1,
                                             &marker, nullptr),
          "order two queues");
  }

 private:
  Owned<cl_event> marker_{nullptr, api().clReleaseEvent};
};

class OpenClDevice final : public GpuDevice {
 public:
  OpenClDevice(const DeviceInfo& description, cl_device_id device,
               std::shared_ptr<MemoryBudget> device_budget,
               std::shared_ptr<MemoryBudget> host_budget, int cpu_threads)
      : GpuDevice(description, std::move(device_budget), std::move(host_budget)),
        device_(device),
        cpu_threads_(cpu_threads) {
    cl_int status = CL_SUCCESS;
    context_.reset(api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
    check(status, "create a context");
    mapping_queue_ = {api().clCreateCommandQueue(context_.get(), device, 0, &status),
                      api().clReleaseCommandQueue};
    check(status, "create a queue");
  }

  NativeDevice native() const override {
    return {
        .opencl_context = context_.get(), .opencl_device = device_, .cpu_threads = cpu_threads_};
  }

  std::unique_ptr<GpuFence> make_fence() override { return std::make_unique<MarkerFence>(); }

  int compute_units() const override {
    return static_cast<int>(device_value<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS));
  }

 private:
  // OpenCL 1.2 has no priorities, and its drivers choose for themselves how to wait.
  std::unique_ptr<Queue> new_queue(const Urgency& /*urgency*/) override {
    return std::make_unique<OpenClQueue>(context_.get(), device_);
  }

  // OpenCL's way to pinned memory is a buffer that the driver allocates and that stays mapped.
  Buffer allocate_unbudgeted(std::size_t bytes, Place place) override {
    cl_int status = CL_SUCCESS;
    const cl_mem_flags flags = place == Place::device ? CL_MEM_READ_WRITE : CL_MEM_ALLOC_HOST_PTR;
    cl_mem handle = api().clCreateBuffer(context_.get(), flags, bytes, nullptr, &status);
    check(status, "allocate memory");
    const std::shared_ptr<_cl_mem> memory(handle, api().clReleaseMemObject);
    if (place == Place::device) {
      return {.bytes = bytes, .handle = std::bit_cast<std::uintptr_t>(handle), .owner = memory};
    }

    void* host =
        api().clEnqueueMapBuffer(mapping_queue_.get(), handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                 0, bytes, 0, nullptr, nullptr, &status);
    check(status, "map pinned host memory");
    const auto unmap = [queue = mapping_queue_, memory](void* mapped) {
      api().clEnqueueUnmapMemObject(queue.get(), memory.get(), mapped, 0, nullptr, nullptr);
      api().clFinish(queue.get());
    };
    return {.bytes = bytes,
            .host = static_cast<std::byte*>(host),
            .owner = std::shared_ptr<void>(host, unmap)};
  }

  std::unique_ptr<GpuModule> compile(const GpuProgram& program) override {
    return build_module(context_.get(), device_, program);
  }

  cl_device_id device_;
  int cpu_threads_;
  Owned<cl_context> context_{nullptr, api().clReleaseContext};
  std::shared_ptr<_cl_command_queue> mapping_queue_;
};

class OpenClBackend final : public Backend {
 public:
  std::string name() const override { return "opencl"; }

  std::vector<DeviceInfo> find_devices() override {
    devices_ = list_devices();
    if (devices_.empty()) {
      throw Error(
          "no OpenCL driver has a device; install your GPU's, or pocl-opencl-icd for the CPU");
    }
    std::vector<DeviceInfo> found;
    for (cl_device_id device : devices_) {
      found.push_back({name(), static_cast<int>(found.size()), device_text(device, CL_DEVICE_NAME),
                       device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                       pci_address(device), is_gpu(device)});
    }
    return found;
  }

  std::shared_ptr<Device> open(const DeviceInfo& device, const DeviceOptions& options,
                               std::shared_ptr<MemoryBudget> host_budget) override {
    cl_device_id id = devices_[device.index];
    const auto largest_group = device_value<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (largest_group < kLargestGroup) {
      throw Error("its work groups hold {} items, and the kernels need {}", largest_group,
                  kLargestGroup);
    }
    // OpenCL cannot tell how much memory is free, so the budget is a share of all of it.
    auto budget =
        device_value<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0
            ? host_budget
            : std::make_shared<MemoryBudget>("memory on " + device.id(), device.memory_bytes,
                                             options.memory_fraction);
    auto opened = std::make_shared<OpenClDevice>(
        device, id, std::move(budget), std::move(host_budget), options.cpu_thread_limit());
    // Some drivers, such as Mesa's Clover, list a GPU that they cannot compile for. That must show
    // while `auto` can still pass over it. The disk cache spares later starts the compiling.
    if (device.is_gpu) opened->module({.files = {"gpu/probe.cl"}});
    return opened;
  }

 private:
  std::vector<cl_device_id> devices_;
};

}  // namespace
}  // namespace fovea::opencl

std::unique_ptr<fovea::Backend> fovea::make_opencl_backend() {
  return std::make_unique<opencl::OpenClBackend>();
}
