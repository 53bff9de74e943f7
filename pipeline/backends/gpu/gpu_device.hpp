// What the CUDA and OpenCL back ends have in common: they compile programs and launch kernels.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "pipeline/device.hpp"

namespace fovea {

constexpr std::size_t kMaxKernelArguments = 32;

// One entry point. Each launch of a recipe has its own, which one thread uses at a time.
class GpuKernel {
 public:
  using Argument = std::span<const std::byte>;

  virtual ~GpuKernel() = default;
  // `queue` is one of the same device's.
  virtual void launch(Queue& queue, const GpuLaunch& shape,
                      std::span<const Argument> arguments) = 0;
  // Whether the driver may still compile it at its first launch.
  virtual bool needs_warm_up() const { return false; }
};

// A run of launches that goes to the device in one call. One thread uses it at a time.
class GpuBatch {
 public:
  virtual ~GpuBatch() = default;
  // Before seal() this adds the next launch. Afterwards it changes one's arguments.
  virtual void set(std::size_t index, const GpuKernel& kernel, const GpuLaunch& shape,
                   std::span<const GpuKernel::Argument> arguments) = 0;
  virtual void seal(Queue& queue) = 0;
  // False if this queue takes only single launches just now, as while a benchmark records it.
  virtual bool launch(Queue& queue) = 0;
};

// Orders work across the queues of one device, without the host. One thread uses it at a time.
class GpuFence {
 public:
  virtual ~GpuFence() = default;
  // Marks the end of what has been enqueued so far.
  virtual void signal(Queue& queue) = 0;
  // What is enqueued from now on waits for the last mark, which must have been made.
  virtual void await(Queue& queue) = 0;
};

// A program. Thread-safe; it outlives its kernels. kernel() may wait for its compilation.
class GpuModule {
 public:
  virtual ~GpuModule() = default;
  virtual std::unique_ptr<GpuKernel> kernel(const std::string& entry) = 0;
};

class GpuDevice : public Device {
 public:
  using Device::Device;

  bool is_host() const final { return false; }
  std::unique_ptr<Routine> make_routine(std::shared_ptr<Operation> operation,
                                        const ImageLayout& input, const ImageLayout& output) final;

  virtual int compute_units() const = 0;
  // Whether pinned buffers have a handle.
  virtual bool maps_host_memory() const { return false; }
  virtual std::unique_ptr<GpuFence> make_fence() = 0;
  // Null if the device has no such thing.
  virtual std::unique_ptr<GpuBatch> make_batch() { return nullptr; }
  // Returns at once. The device may compile the launch's kernel beside others, before it is needed.
  virtual void start_compiling(const GpuLaunch& /*launch*/) {}
  // Compiles a program the first time it is asked for, and keeps it as long as the device.
  GpuModule& module(const GpuProgram& program);
  // The same, but a program with a user's code is freed some time after its last holder lets go.
  std::shared_ptr<GpuModule> hold_module(const GpuProgram& program);
  std::size_t module_count() const;

 private:
  struct Compilation {
    std::mutex mutex;
    std::unique_ptr<GpuModule> module;
  };

  virtual std::unique_ptr<GpuModule> compile(const GpuProgram& program) = 0;

  mutable std::mutex mutex_;
  std::map<GpuProgram, std::shared_ptr<Compilation>> modules_;
};

}  // namespace fovea
