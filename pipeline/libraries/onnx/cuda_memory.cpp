#include "pipeline/libraries/onnx/cuda_memory.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "base/error.hpp"
#include "pipeline/libraries/onnx/session.hpp"

namespace fovea::ort {
namespace {

constexpr std::size_t kPageBytes = 2 << 20;  // The driver takes device memory in such steps.
constexpr std::size_t kSmallStepBytes = 64 << 10;
constexpr int kCpuOutputMemory = -1;

thread_local SessionMemory* serving_memory = nullptr;

}  // namespace

GraphMemory::GraphMemory(Device& device)
    : activations(device, Place::device, kPageBytes),
      constants(device, Place::device, kSmallStepBytes) {}

// One of the environment's allocators. It throws, as ONNX Runtime's own do, since a null pointer
// would reach a kernel.
struct SessionMemory::Hook : Allocator {
  Hook(Place where, Handle<MemoryInfo> description) : place(where), memory(std::move(description)) {
    allocate = [](Allocator* self, std::size_t bytes) {
      if (serving_memory == nullptr) throw Error("ONNX Runtime allocates on a thread of its own");
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<void*>(serving_memory->allocate(of(self).place, bytes));
    };
    free = [](Allocator* self, void* block) {
      if (serving_memory == nullptr || block == nullptr) return;
      serving_memory->free(of(self).place, reinterpret_cast<std::uintptr_t>(block));
    };
    info = [](const Allocator* self) -> const MemoryInfo* { return of(self).memory.get(); };
  }

  static const Hook& of(const Allocator* self) { return static_cast<const Hook&>(*self); }

  Place place;
  Handle<MemoryInfo> memory;
};

SessionMemory::SessionMemory(Device& device, Env& environment)
    : on_device_(register_hooks(environment, device.description().index)),
      device_(device, Place::device, kPageBytes),
      pinned_(device, Place::pinned_host, kSmallStepBytes) {}

// The provider's own option for an allocator cannot be combined with a stream of ours.
const MemoryInfo& SessionMemory::register_hooks(Env& environment, int device) {
  static std::mutex mutex;
  static auto& hooks = *new std::map<std::pair<int, Place>, Hook>;
  const std::scoped_lock lock(mutex);
  const auto add = [&](Place place, const char* name, int type) -> const MemoryInfo& {
    const auto [entry, is_new] = hooks.try_emplace(
        {device, place}, place,
        create<MemoryInfo>(api().create_memory_info, name, kDeviceAllocator, device, type));
    if (is_new) register_allocator(environment, entry->second);
    return *entry->second.memory;
  };
  add(Place::pinned_host, "CudaPinned", kCpuOutputMemory);
  return add(Place::device, "Cuda", kDefaultMemory);
}

void SessionMemory::serve(const std::function<void()>& work) {
  refusal_ = nullptr;
  serving_memory = this;
  try {
    work();
  } catch (...) {
    serving_memory = nullptr;
    if (refusal_) std::rethrow_exception(refusal_);
    throw;
  }
  serving_memory = nullptr;
}

std::shared_ptr<void> SessionMemory::divert_to(GraphMemory& graph) {
  graph_ = &graph;
  return {nullptr, [this](void*) {
            graph_ = nullptr;
            pinned_sizes_.clear();
            for (const std::uintptr_t address : pinned_to_free_) pinned_.free(address);
            pinned_to_free_.clear();
          }};
}

// An upload's destination is known by its size, since its pinned source is allocated first.
std::uintptr_t SessionMemory::allocate(Place place, std::size_t bytes) try {
  if (bytes == 0) return 0;
  if (place == Place::pinned_host) {
    if (graph_ != nullptr) pinned_sizes_.insert(bytes);
    return pinned_.allocate(bytes);
  }
  if (graph_ == nullptr) return device_.allocate(bytes);
  return (pinned_sizes_.contains(bytes) ? graph_->constants : graph_->activations).allocate(bytes);
} catch (const Error&) {
  refusal_ = std::current_exception();
  throw;
}

void SessionMemory::free(Place place, std::uintptr_t address) {
  if (place == Place::pinned_host) {
    if (graph_ != nullptr) return pinned_to_free_.push_back(address);
    pinned_.free(address);
  } else if (device_.bytes_at(address) > 0) {
    device_.free(address);
  } else if (graph_ != nullptr && graph_->activations.bytes_at(address) > 0) {
    graph_->activations.free(address);
  }
}

}  // namespace fovea::ort
