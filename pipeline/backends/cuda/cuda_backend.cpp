#include <array>
#include <cctype>
#include <future>

#include "base/error.hpp"
#include "pipeline/backends/cuda/cuda_launch.hpp"
#include "pipeline/backends/cuda/cuda_module.hpp"
#include "pipeline/backends/cuda/nvrtc.hpp"
#include "pipeline/backends/gpu/gpu_device.hpp"

namespace fovea::cuda {
namespace {

CompileTarget compile_target(Ordinal device) {
  int version = 0;
  check(driver().version(&version), "tell its version");
  return {10 * attribute(device, kCapabilityMajor) + attribute(device, kCapabilityMinor), version};
}

DeviceInfo describe(Ordinal device) {
  std::array<char, 256> name{};
  std::array<char, 32> address{};
  std::size_t memory_bytes = 0;
  check(driver().device_name(name.data(), name.size(), device), "describe a device");
  check(driver().device_memory(&memory_bytes, device), "describe a device");
  // An integrated GPU may have no address, which leaves it empty.
  driver().device_pci_address(address.data(), address.size(), device);
  for (char& letter : address) letter = static_cast<char>(std::tolower(letter));
  return {"cuda", device, name.data(), memory_bytes, address.data(), true};
}

std::shared_ptr<MemoryBudget> make_device_budget(const ContextHold& context,
                                                 const DeviceInfo& device, double fraction) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(context.enter().memory_info(&free_bytes, &total_bytes), "measure its free memory");
  return std::make_shared<MemoryBudget>("memory on " + device.id(), free_bytes, fraction);
}

class CudaDevice final : public GpuDevice {
 public:
  CudaDevice(const DeviceInfo& description, std::shared_ptr<const ContextHold> context,
             std::shared_ptr<MemoryBudget> device_budget, std::shared_ptr<MemoryBudget> host_budget,
             const DeviceOptions& options)
      : GpuDevice(description, std::move(device_budget), std::move(host_budget)),
        context_(std::move(context)),
        uploads_(std::make_shared<SharedUploads>(context_)),
        fixed_parameters_(options.fixed_parameters),
        cpu_threads_(options.cpu_thread_limit()) {}

  int compute_units() const override {
    return attribute(description().index, kMultiprocessorCount);
  }

  bool maps_host_memory() const override {
    return attribute(description().index, kUnifiedAddressing) != 0;
  }

  NativeDevice native() const override { return {.cuda = context_, .cpu_threads = cpu_threads_}; }

  std::unique_ptr<GpuFence> make_fence() override { return make_event_fence(context_); }
  std::unique_ptr<GpuBatch> make_batch() override { return make_graph_batch(context_); }

  // A user's code is left until it is needed, since a module that nobody holds may be freed.
  void start_compiling(const GpuLaunch& launch) override {
    if (!launch.program.own_text.empty()) return;
    static_cast<CudaModule&>(module(launch.program)).start_compiling(launch.entry);
  }

 private:
  std::unique_ptr<Queue> new_queue(const Urgency& urgency) override {
    return std::make_unique<CudaQueue>(context_, urgency, uploads_);
  }

  Buffer allocate_unbudgeted(std::size_t bytes, Place place) override {
    const Driver& api = context_->enter();
    if (place == Place::pinned_host) {
      void* host = nullptr;
      check(api.allocate_pinned(&host, bytes, 0), "allocate pinned host memory");
      return {.bytes = bytes,
              .host = static_cast<std::byte*>(host),
              .handle = maps_host_memory() ? reinterpret_cast<std::uintptr_t>(host) : 0,
              .owner = own(context_, host, api.free_pinned)};
    }
    Pointer pointer = 0;
    check(api.allocate(&pointer, bytes), "allocate device memory");
    const auto release = [context = context_, pointer](const void*) {
      context->enter().free(pointer);
    };
    return {.bytes = bytes, .handle = pointer, .owner = {nullptr, release}};
  }

  std::unique_ptr<GpuModule> compile(const GpuProgram& program) override {
    return std::make_unique<CudaModule>(context_, program, compile_target(description().index),
                                        fixed_parameters_ && program.own_text.empty());
  }

  std::shared_ptr<const ContextHold> context_;
  std::shared_ptr<SharedUploads> uploads_;
  bool fixed_parameters_;
  int cpu_threads_;
};

class CudaBackend final : public Backend {
 public:
  std::string name() const override { return "cuda"; }

  std::vector<DeviceInfo> find_devices() override {
    int count = 0;
    check(driver().device_count(&count), "count its devices");
    if (count == 0) throw Error("the driver sees no GPU; check nvidia-smi");
    require_nvrtc();
    std::vector<DeviceInfo> devices;
    devices.reserve(count);
    for (Ordinal device = 0; device < count; ++device) devices.push_back(describe(device));
    return devices;
  }

  std::shared_ptr<Device> open(const DeviceInfo& device, const DeviceOptions& options,
                               std::shared_ptr<MemoryBudget> host_budget) override {
    // An empty program shows now, while `auto` can still pass over this GPU, whether an NVRTC
    // compiles for it, and the driver accepts what that makes.
    auto empty_program = std::async(compile_program, GpuProgram{}, compile_target(device.index));
    auto context = std::make_shared<const ContextHold>(device.index);
    load_module(context, empty_program.get());
    // An integrated GPU's memory is the host's, which two budgets would promise twice.
    auto budget = attribute(device.index, kIntegrated) != 0
                      ? host_budget
                      : make_device_budget(*context, device, options.memory_fraction);
    return std::make_shared<CudaDevice>(device, std::move(context), std::move(budget),
                                        std::move(host_budget), options);
  }
};

}  // namespace
}  // namespace fovea::cuda

std::unique_ptr<fovea::Backend> fovea::make_cuda_backend() {
  return std::make_unique<cuda::CudaBackend>();
}
