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

// A compiled program. Thread-safe; it outlives its kernels.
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
  // Compiles a program the first time it is asked for, and keeps it as long as the device.
  GpuModule& module(const GpuProgram& program);
  std::size_t module_count() const;

 private:
  struct Compilation {
    std::mutex mutex;
    std::unique_ptr<GpuModule> module;
  };

  virtual std::unique_ptr<GpuModule> compile(const GpuProgram& program) = 0;

  mutable std::mutex mutex_;
  std::map<GpuProgram, Compilation> modules_;
};

}  // namespace fovea
