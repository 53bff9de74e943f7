#include "pipeline/backends/gpu/gpu_routine.hpp"

#include <array>
#include <cassert>

namespace fovea {

class GpuRoutine::Run final : public GpuRun {
 public:
  Run(const GpuRoutine& routine, const RoutineCall& call) : routine_(routine), call_(call) {}

  Wanted wanted() const override { return call_.wanted; }

  void enqueue(int pass) override {
    const std::vector<GpuLaunch>& launches = routine_.recipe_.passes[pass];
    for (std::size_t index = 0; index < launches.size(); ++index) {
      const GpuLaunch& launch = launches[index];
      std::array<GpuKernel::Argument, kMaxKernelArguments> arguments;
      assert(launch.arguments.size() <= arguments.size());
      std::ranges::transform(launch.arguments, arguments.begin(),
                             [&](const GpuArgument& argument) { return bytes(argument); });
      routine_.kernels_[pass][index]->launch(call_.queue, launch,
                                             std::span(arguments).first(launch.arguments.size()));
    }
  }

  void download(BufferId id) override {
    assert(buffer(id).on_host.host != nullptr);
    call_.queue.download(buffer(id).on_device, buffer(id).on_host.host);
  }

  void upload(BufferId id) override {
    assert(buffer(id).on_host.host != nullptr);
    call_.queue.upload(buffer(id).on_host.host, buffer(id).on_device);
  }

  void wait() override { call_.queue.finish(); }

 private:
  std::span<std::byte> host_bytes(BufferId id) const override {
    return {buffer(id).on_host.host, buffer(id).on_host.bytes};
  }

  const RecipeBuffer& buffer(BufferId id) const { return routine_.buffers_[call_.lane][id.index]; }

  const Buffer& device_buffer(BufferId id) const {
    if (id.index == kInputImage.index) return *call_.input;
    if (id.index == kOutputImage.index) return *call_.output;
    return buffer(id).on_device;
  }

  GpuKernel::Argument bytes(const GpuArgument& argument) const {
    if (const auto* id = std::get_if<BufferId>(&argument.value)) {
      return std::as_bytes(std::span(&device_buffer(*id).handle, 1));
    }
    return std::get<std::vector<std::byte>>(argument.value);
  }

  const GpuRoutine& routine_;
  const RoutineCall& call_;
};

GpuRoutine::GpuRoutine(GpuDevice& device, std::shared_ptr<Operation> operation,
                       const GpuTarget& target)
    : device_(device),
      operation_(std::move(operation)),
      target_(target),
      recipe_(operation_->gpu_recipe(target)) {}

MemoryNeed GpuRoutine::need(int lanes) const {
  MemoryNeed need;
  for (const GpuBuffer& buffer : recipe_.buffers) {
    need += {buffer.bytes * lanes, buffer.mirrored ? buffer.bytes * lanes : 0};
  }
  return need;
}

void GpuRoutine::prepare(int lanes) {
  bool cold = false;
  for (const std::vector<GpuLaunch>& pass : recipe_.passes) {
    auto& kernels = kernels_.emplace_back();
    for (const GpuLaunch& launch : pass) {
      kernels.push_back(device_.module(launch.program).kernel(launch.entry));
      cold |= kernels.back()->needs_warm_up();
    }
  }

  const std::unique_ptr<Queue> queue = device_.make_queue();
  buffers_.resize(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    for (const GpuBuffer& buffer : recipe_.buffers) {
      buffers_[lane].push_back(
          {device_.allocate(buffer.bytes, Place::device),
           buffer.mirrored ? device_.allocate(buffer.bytes, Place::pinned_host) : Buffer{}});
    }
    fill_buffers(*queue, lane);
  }
  if (cold) warm_up(*queue);
  queue->finish();
}

void GpuRoutine::fill_buffers(Queue& queue, int lane) const {
  for (std::size_t index = 0; index < recipe_.buffers.size(); ++index) {
    const std::vector<std::byte>& contents = recipe_.buffers[index].contents;
    const Buffer& buffer = buffers_[lane][index].on_device;
    if (contents.empty()) {
      queue.fill_with_zeros(buffer);
    } else {
      assert(contents.size() == buffer.bytes);
      queue.upload(contents.data(), buffer);
    }
  }
}

// Runs every pass once on a black image of its own, since the plan's images may be in use.
void GpuRoutine::warm_up(Queue& queue) {
  const auto black_image = [&](const ImageLayout& layout) {
    if (layout.bytes == 0) return Buffer{};
    Buffer image = device_.allocate(layout.bytes, Place::device);
    queue.fill_with_zeros(image);
    return image;
  };
  const Buffer input = black_image(target_.input);
  const Buffer output = black_image(target_.output);
  const RoutineCall call{0, queue, &input, &output, {}};
  Run run(*this, call);
  for (int pass = 0; pass < std::ssize(recipe_.passes); ++pass) run.enqueue(pass);
  fill_buffers(queue, 0);
  queue.finish();
}

void GpuRoutine::start(const RoutineCall& call, Findings& findings) {
  Run run(*this, call);
  operation_->run_gpu(run, findings);
}

void GpuRoutine::collect(const RoutineCall& call, Findings& findings) {
  operation_->collect_gpu(Run(*this, call), findings);
}

}  // namespace fovea
