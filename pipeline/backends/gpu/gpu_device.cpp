#include "pipeline/backends/gpu/gpu_device.hpp"

#include "pipeline/backends/gpu/gpu_routine.hpp"

namespace fovea {

std::unique_ptr<Routine> GpuDevice::make_routine(std::shared_ptr<Operation> operation,
                                                 const ImageLayout& input,
                                                 const ImageLayout& output) {
  return std::make_unique<GpuRoutine>(*this, std::move(operation),
                                      GpuTarget{input, output, compute_units()});
}

GpuModule& GpuDevice::module(const GpuProgram& program) { return *hold_module(program); }

std::shared_ptr<GpuModule> GpuDevice::hold_module(const GpuProgram& program) {
  // Unloading may wait for the device, so it happens after the lock is let go.
  std::vector<std::shared_ptr<Compilation>> unused;
  std::unique_lock table(mutex_);
  std::shared_ptr<Compilation>& entry = modules_[program];
  if (!entry) entry = std::make_shared<Compilation>();
  const std::shared_ptr<Compilation> compilation = entry;
  std::erase_if(modules_, [&](const auto& other) {
    if (other.first.own_text.empty() || other.second.use_count() > 1) return false;
    unused.push_back(other.second);
    return true;
  });
  table.unlock();

  // Streams that need other programs do not wait for this one.
  const std::scoped_lock lock(compilation->mutex);
  if (!compilation->module) compilation->module = compile(program);
  return {compilation, compilation->module.get()};
}

std::size_t GpuDevice::module_count() const {
  const std::scoped_lock lock(mutex_);
  return modules_.size();
}

}  // namespace fovea
