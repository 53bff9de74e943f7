// The one interface that the CUDA, OpenCL and CPU back ends implement. Failures throw Error.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/weak_cache.hpp"
#include "kernels/core/operation.hpp"
#include "pipeline/device_set.hpp"
#include "pipeline/memory_budget.hpp"
#include "pipeline/urgency.hpp"

namespace fovea {

namespace cuda {
class ContextHold;
}  // namespace cuda

enum class Place : std::uint8_t { device, pinned_host };

struct Buffer {
  std::size_t bytes = 0;
  std::byte* host = nullptr;  // Null unless the host can address it.
  std::uintptr_t handle = 0;  // What a GPU kernel takes as its argument; 0 if none can.
  MemoryBudget::Reservation reservation;
  std::shared_ptr<const void> owner;  // Frees the memory.
};

struct MemoryNeed {
  std::uint64_t device_bytes = 0;
  std::uint64_t host_bytes = 0;

  MemoryNeed& operator+=(const MemoryNeed& other) {
    device_bytes += other.device_bytes;
    host_bytes += other.host_bytes;
    return *this;
  }
};

// Work that runs in order, beside that of other queues. One thread uses it at a time.
class Queue {
 public:
  virtual ~Queue() = default;
  // These copy the whole device buffer. The host memory must stay as it is until the work is done.
  virtual void upload(const std::byte* from, const Buffer& to) = 0;
  virtual void download(const Buffer& from, std::byte* to) = 0;
  virtual void copy(const Buffer& from, const Buffer& to) = 0;  // Both on the device.
  virtual void fill_with_zeros(const Buffer& buffer) = 0;
  // Sends off what has been enqueued. done() and wait() refer to the last flush.
  virtual void flush() = 0;
  virtual bool done() noexcept = 0;  // Also true after a failure, which wait() then throws.
  virtual void wait() = 0;

  void finish() {
    flush();
    wait();
  }
};

// One frame's use of a routine. A lane is a set of buffers for one frame in flight.
struct RoutineCall {
  int lane = 0;
  Queue& queue;
  const Buffer* input = nullptr;
  const Buffer* output = nullptr;
  Wanted wanted;
  const std::byte* input_on_host = nullptr;  // The same pixels as `input`, if the host has them.
  // If it points to true, `input` does not have them yet. The first launch uploads and clears it.
  bool* awaits_upload = nullptr;
  // If given, that upload is waited for, and its time goes here.
  std::chrono::nanoseconds* upload_time = nullptr;
  std::array<const Buffer*, kMaxOperands> operands{};
  std::span<Table> tables;
  std::span<const Table> earlier_tables;
  // For the images that the operation remembers: what to replace them with first, if anything, and
  // whether to keep a copy of them for fetch_memory().
  std::string_view memory_to_load;
  bool keeps_memory = false;
};

// An operation made ready for one device, with its working memory.
class Routine {
 public:
  virtual ~Routine() = default;
  virtual MemoryNeed need(int lanes) const = 0;
  // Before need(): it stands in for `older`, of the same device, whose parameters have changed.
  virtual void succeed(const Routine& /*older*/) {}
  // Returns at once. Before prepare(), it lets several routines compile at the same time.
  virtual void start_compiling() {}
  // Compiles and allocates, so that start() does neither.
  virtual void prepare(int lanes) = 0;
  virtual void start(const RoutineCall& call) = 0;
  // Once the queue is done.
  virtual void collect(const RoutineCall& call) = 0;
  // Once the queue is done: the remembered images as they were before a call that kept them.
  virtual void fetch_memory(int /*lane*/, Queue& /*queue*/, std::string& /*memory*/) {}
  // A frame failed part of the way, so the lane's next start() must not trust its working memory.
  virtual void mark_dirty(int /*lane*/) {}
};

// What a library needs to work on a device. Only the handles of the device's own API are set.
struct NativeDevice {
  std::shared_ptr<const cuda::ContextHold> cuda;
  void* opencl_context = nullptr;
  void* opencl_device = nullptr;
  int cpu_threads = 1;  // The daemon's limit, for a library that computes on the host.
};

// Thread-safe. It outlives its queues and routines.
class Device {
 public:
  Device(DeviceInfo description, std::shared_ptr<MemoryBudget> device_budget,
         std::shared_ptr<MemoryBudget> host_budget);
  virtual ~Device() = default;

  const DeviceInfo& description() const { return description_; }
  // Whether it computes on host memory at once, so that there is nothing to transfer or overlap.
  virtual bool is_host() const = 0;

  // Throws Error, with the figures, if the budgets do not have that much left.
  void require(const MemoryNeed& need, std::string_view what_for) const;
  // The contents are undefined.
  Buffer allocate(std::size_t bytes, Place place);
  MemoryBudget& budget(Place place) const;

  std::unique_ptr<Queue> make_queue(const Urgency& urgency = {}) { return new_queue(urgency); }
  // Cheap: see Routine::prepare(). A layout is empty when there is no such image.
  virtual std::unique_ptr<Routine> make_routine(std::shared_ptr<Operation> operation,
                                                const ImageLayout& input,
                                                const ImageLayout& output) = 0;

  virtual NativeDevice native() const { return {}; }
  // For what libraries share between streams, and between a plan and its successor.
  WeakCache& shared() { return shared_; }

 private:
  virtual std::unique_ptr<Queue> new_queue(const Urgency& urgency) = 0;
  virtual Buffer allocate_unbudgeted(std::size_t bytes, Place place) = 0;

  DeviceInfo description_;
  std::shared_ptr<MemoryBudget> device_budget_;
  std::shared_ptr<MemoryBudget> host_budget_;
  WeakCache shared_;
};

// Finds and opens the devices of one API. DeviceSet calls it from one thread at a time.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::string name() const = 0;
  // At least one, or it throws Error with the reason and the fix.
  virtual std::vector<DeviceInfo> find_devices() = 0;
  virtual std::shared_ptr<Device> open(const DeviceInfo& device, const DeviceOptions& options,
                                       std::shared_ptr<MemoryBudget> host_budget) = 0;
};

std::unique_ptr<Backend> make_cuda_backend();
std::unique_ptr<Backend> make_opencl_backend();
std::unique_ptr<Backend> make_cpu_backend();

}  // namespace fovea
