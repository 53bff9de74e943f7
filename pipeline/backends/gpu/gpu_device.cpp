#include "pipeline/backends/gpu/gpu_device.hpp"

#include "pipeline/backends/gpu/gpu_routine.hpp"

namespace fovea {

std::unique_ptr<Routine> GpuDevice::make_routine(std::shared_ptr<Operation> operation,
                                                 const ImageLayout& input,
                                                 const ImageLayout& output) {
  return std::make_unique<GpuRoutine>(*this, std::move(operation),
                                      GpuTarget{input, output, compute_units()});
}

GpuModule& GpuDevice::module(const GpuProgram& program) {
  std::unique_lock table(mutex_);
  Compilation& compilation = modules_[program];
  table.unlock();

  // Streams that need other programs do not wait for this one.
  const std::scoped_lock lock(compilation.mutex);
  if (!compilation.module) compilation.module = compile(program);
  return *compilation.module;
}

std::size_t GpuDevice::module_count() const {
  const std::scoped_lock lock(mutex_);
  return modules_.size();
}

}  // namespace fovea
