#include "pipeline/backends/gpu/gpu_routine.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <utility>

#include "base/error.hpp"

namespace fovea {

namespace {

// Fewer launches than this start sooner one by one.
constexpr std::size_t kMinInBatch = 3;

}  // namespace

class GpuRoutine::Run final : public GpuRun {
 public:
  Run(GpuRoutine& routine, const RoutineCall& call) : routine_(routine), call_(call) {}

  Wanted wanted() const override { return call_.wanted; }
  std::span<Table> tables() const override { return call_.tables; }
  std::span<const Table> earlier_tables() const override { return call_.earlier_tables; }

  std::optional<ConstImageView> input_on_host() const override {
    if (call_.input_on_host == nullptr) return std::nullopt;
    return routine_.target_.input.view(const_cast<std::byte*>(call_.input_on_host));
  }

  void enqueue(int pass) override {
    upload_input();
    if (BoundBatch& bound = routine_.batches_[call_.lane][pass]; bound.batch) {
      ImageHandles images{handle(kInputImage), handle(kOutputImage)};
      for (int operand = 0; operand < kMaxOperands; ++operand) {
        images[2 + operand] = handle(operand_image(operand));
      }
      if (bound.images != images) bind(*bound.batch, pass);
      bound.images = images;
      if (bound.batch->launch(call_.queue)) return;
    }
    for_each_launch(pass, [&](std::size_t index, const GpuLaunch& launch, Arguments arguments) {
      routine_.kernels_[pass][index]->launch(call_.queue, launch, arguments);
    });
  }

  void call_library(int index) override {
    routine_.libraries_[index]->enqueue(call_.lane, call_.queue);
  }

  void bind(GpuBatch& batch, int pass) const {
    for_each_launch(pass, [&](std::size_t index, const GpuLaunch& launch, Arguments arguments) {
      batch.set(index, *routine_.kernels_[pass][index], launch, arguments);
    });
  }

  void download(BufferId id) override {
    assert(buffer(id).on_host.host != nullptr);
    if (!buffer(id).is_mapped())
      call_.queue.download(buffer(id).on_device, buffer(id).on_host.host);
  }

  void upload(BufferId id) override {
    assert(buffer(id).on_host.host != nullptr);
    if (!buffer(id).is_mapped()) call_.queue.upload(buffer(id).on_host.host, buffer(id).on_device);
  }

  void wait() override { call_.queue.finish(); }

  // Unless the device has it.
  void upload_input() {
    if (call_.awaits_upload == nullptr || !std::exchange(*call_.awaits_upload, false)) return;
    if (call_.upload_time == nullptr) return call_.queue.upload(call_.input_on_host, *call_.input);
    const auto began = std::chrono::steady_clock::now();
    call_.queue.upload(call_.input_on_host, *call_.input);
    call_.queue.finish();
    *call_.upload_time = std::chrono::steady_clock::now() - began;
  }

 private:
  using Arguments = std::span<const GpuKernel::Argument>;

  template <typename Visit>
  void for_each_launch(int pass, Visit visit) const {
    const std::vector<GpuLaunch>& launches = routine_.recipe_.passes[pass];
    for (std::size_t index = 0; index < launches.size(); ++index) {
      const GpuLaunch& launch = launches[index];
      std::array<GpuKernel::Argument, kMaxKernelArguments> arguments;
      assert(launch.arguments.size() <= arguments.size());
      std::ranges::transform(launch.arguments, arguments.begin(),
                             [&](const GpuArgument& argument) { return bytes(argument); });
      visit(index, launch, Arguments(arguments).first(launch.arguments.size()));
    }
  }

  std::span<std::byte> host_bytes(BufferId id) const override {
    return {buffer(id).on_host.host, buffer(id).on_host.bytes};
  }

  void fetch_bytes(BufferId id, std::size_t bytes) const override {
    if (bytes == 0 || buffer(id).is_mapped()) return;
    Buffer head = buffer(id).on_device;
    head.bytes = bytes;
    call_.queue.download(head, buffer(id).on_host.host);
    call_.queue.finish();
  }

  const RecipeBuffer& buffer(BufferId id) const { return routine_.buffers_[call_.lane][id.index]; }

  const std::uintptr_t& handle(BufferId id) const {
    static constexpr std::uintptr_t kNoImage = 0;
    if (id.index >= 0)
      return (buffer(id).is_mapped() ? buffer(id).on_host : buffer(id).on_device).handle;
    const Buffer* image = id.index == kInputImage.index ? call_.input : call_.output;
    if (const int operand = operand_image(0).index - id.index; operand >= 0) {
      image = call_.operands[operand];
    }
    return image != nullptr ? image->handle : kNoImage;
  }

  GpuKernel::Argument bytes(const GpuArgument& argument) const {
    if (const auto* id = std::get_if<BufferId>(&argument.value)) {
      return std::as_bytes(std::span(&handle(*id), 1));
    }
    return std::get<std::vector<std::byte>>(argument.value);
  }

  GpuRoutine& routine_;
  const RoutineCall& call_;
};

GpuRoutine::GpuRoutine(GpuDevice& device, std::shared_ptr<Operation> operation,
                       const GpuTarget& target)
    : device_(device),
      operation_(std::move(operation)),
      target_(target),
      recipe_(operation_->gpu_recipe(target)) {}

bool GpuRoutine::is_mapped(const GpuBuffer& buffer) const {
  return buffer.mapped && device_.maps_host_memory();
}

MemoryNeed GpuRoutine::need(int lanes) const {
  MemoryNeed need;
  for (std::size_t index = 0; const GpuBuffer& buffer : recipe_.buffers) {
    if (buffer.is_memory()) need.device_bytes += buffer.bytes * lanes;
    if (inherited_.contains(index++)) continue;
    const std::size_t bytes = buffer.bytes * (buffer.shared ? 1 : lanes);
    need += {is_mapped(buffer) ? 0 : bytes, buffer.mirrored ? bytes : 0};
  }
  return need;
}

void GpuRoutine::succeed(const Routine& older) {
  const auto& before = static_cast<const GpuRoutine&>(older);
  const auto same_programs = [](const auto& pass, const auto& other) {
    return std::ranges::equal(pass, other, {}, &GpuLaunch::program, &GpuLaunch::program);
  };
  if (!std::ranges::equal(recipe_.passes, before.recipe_.passes, same_programs) ||
      !std::ranges::equal(recipe_.buffers, before.recipe_.buffers, {}, &GpuBuffer::bytes,
                          &GpuBuffer::bytes)) {
    return;
  }
  for (std::size_t index = 0; index < recipe_.buffers.size(); ++index) {
    if (recipe_.buffers[index].is_memory())
      inherited_[index] = {before.buffers_[0][index].on_device};
  }
}

GpuRoutine::RecipeBuffer GpuRoutine::make_buffer(int lane, std::size_t index) {
  const GpuBuffer& buffer = recipe_.buffers[index];
  if (inherited_.contains(index)) return inherited_.at(index);
  if (buffer.shared && lane > 0) return buffers_[0][index];
  return {is_mapped(buffer) ? Buffer{} : device_.allocate(buffer.bytes, Place::device),
          buffer.mirrored ? device_.allocate(buffer.bytes, Place::pinned_host) : Buffer{}};
}

void GpuRoutine::start_compiling() {
  for (const std::vector<GpuLaunch>& pass : recipe_.passes) {
    for (const GpuLaunch& launch : pass) device_.start_compiling(launch);
  }
}

void GpuRoutine::prepare(int lanes) {
  bool cold = false;
  for (const std::vector<GpuLaunch>& pass : recipe_.passes) {
    auto& kernels = kernels_.emplace_back();
    for (const GpuLaunch& launch : pass) {
      modules_.push_back(device_.hold_module(launch.program));
      kernels.push_back(modules_.back()->kernel(launch.entry));
      cold |= kernels.back()->needs_warm_up();
    }
  }

  const std::unique_ptr<Queue> queue = device_.make_queue();
  buffers_.resize(lanes);
  is_dirty_.resize(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    for (std::size_t index = 0; index < recipe_.buffers.size(); ++index) {
      RecipeBuffer& made = buffers_[lane].emplace_back(make_buffer(lane, index));
      if (!recipe_.buffers[index].is_memory()) continue;
      made.kept = device_.allocate(made.on_device.bytes, Place::device);
    }
    fill_buffers(*queue, lane);
    make_batches(*queue, lane);
  }
  if (lanes > 1 && std::ranges::any_of(recipe_.buffers, &GpuBuffer::is_memory)) {
    fence_ = device_.make_fence();
  }
  // A library may try its buffers on a queue of its own.
  queue->finish();
  prepare_libraries();
  cold |= std::ranges::any_of(libraries_, &LibraryRoutine::needs_warm_up);
  if (cold) warm_up(*queue);
}

void GpuRoutine::prepare_libraries() {
  for (const auto& [call, ids] : recipe_.library_calls) {
    LaneBuffers named(buffers_.size());
    for (std::size_t lane = 0; lane < buffers_.size(); ++lane) {
      for (const BufferId id : ids) named[lane].push_back(buffers_[lane][id.index].on_device);
    }
    libraries_.push_back(prepare_library_call(call, device_, named));
  }
}

void GpuRoutine::make_batches(Queue& queue, int lane) {
  const RoutineCall without_images{.lane = lane, .queue = queue};
  std::vector<BoundBatch>& batches = batches_.emplace_back(recipe_.passes.size());
  for (int pass = 0; pass < std::ssize(batches); ++pass) {
    std::unique_ptr<GpuBatch>& batch = batches[pass].batch;
    if (recipe_.passes[pass].size() >= kMinInBatch) batch = device_.make_batch();
    if (!batch) continue;
    Run(*this, without_images).bind(*batch, pass);
    batch->seal(queue);
  }
}

void GpuRoutine::fill_buffers(Queue& queue, int lane) const {
  for (std::size_t index = 0; index < recipe_.buffers.size(); ++index) {
    const bool is_filled =
        inherited_.contains(index) || (recipe_.buffers[index].shared && lane > 0);
    if (!is_filled) fill_buffer(queue, lane, index);
  }
}

void GpuRoutine::fill_buffer(Queue& queue, int lane, std::size_t index) const {
  const std::vector<std::byte>& contents = recipe_.buffers[index].contents;
  const Buffer& buffer = buffers_[lane][index].on_device;
  if (buffers_[lane][index].is_mapped()) {
    const Buffer& on_host = buffers_[lane][index].on_host;
    std::fill(std::ranges::copy(contents, on_host.host).out, on_host.host + on_host.bytes,
              std::byte{});
  } else if (contents.empty()) {
    queue.fill_with_zeros(buffer);
  } else {
    assert(contents.size() == buffer.bytes);
    queue.upload(contents.data(), buffer);
  }
}

// A frame's last launch may be the one that zeroes a sum for the next. Buffers with contents are
// constants or a simulation's state, and stay.
void GpuRoutine::clear_scratch(Queue& queue, int lane) const {
  for (std::size_t index = 0; index < recipe_.buffers.size(); ++index) {
    if (recipe_.buffers[index].contents.empty()) fill_buffer(queue, lane, index);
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
  RoutineCall call{0, queue, &input, &output, {}};
  std::array<Buffer, kMaxOperands> operands;
  for (std::size_t index = 0; const ImageSpec& spec : operation_->operands()) {
    operands[index] = black_image(target_.input.padded_alike(spec));
    call.operands[index] = &operands[index];
    ++index;
  }
  Run run(*this, call);
  for (int pass = 0; pass < std::ssize(recipe_.passes); ++pass) run.enqueue(pass);
  for (int index = 0; index < std::ssize(libraries_); ++index) run.call_library(index);
  fill_buffers(queue, 0);
  queue.finish();
}

void GpuRoutine::start(const RoutineCall& call) {
  Run run(*this, call);
  if (signalled_by_ != nullptr && signalled_by_ != &call.queue) {
    // The upload need not wait for the last frame's turn with the memory.
    run.upload_input();
    fence_->await(call.queue);
  }
  if (is_dirty_[call.lane]) {
    clear_scratch(call.queue, call.lane);
    is_dirty_[call.lane] = false;
  }
  if (!call.memory_to_load.empty()) load_memory(call);
  for (const RecipeBuffer& buffer : buffers_[call.lane]) {
    if (call.keeps_memory && buffer.kept.bytes > 0) call.queue.copy(buffer.on_device, buffer.kept);
  }
  operation_->run_gpu(run);
  if (!fence_) return;
  fence_->signal(call.queue);
  signalled_by_ = &call.queue;
}

// Waiting for work that has failed would fail the next frame too.
void GpuRoutine::mark_dirty(int lane) {
  is_dirty_[lane] = true;
  signalled_by_ = nullptr;
}

void GpuRoutine::load_memory(const RoutineCall& call) const {
  std::size_t bytes = 0;
  for (const RecipeBuffer& buffer : buffers_[call.lane]) bytes += buffer.kept.bytes;
  if (bytes != call.memory_to_load.size()) {
    throw Error("a stage's recorded memory has {} bytes, and it takes {}",
                call.memory_to_load.size(), bytes);
  }
  const auto* next = reinterpret_cast<const std::byte*>(call.memory_to_load.data());
  for (const RecipeBuffer& buffer : buffers_[call.lane]) {
    if (buffer.kept.bytes > 0) call.queue.upload(next, buffer.on_device);
    next += buffer.kept.bytes;
  }
}

void GpuRoutine::fetch_memory(int lane, Queue& queue, std::string& memory) {
  memory.clear();
  for (const RecipeBuffer& buffer : buffers_[lane]) {
    if (buffer.kept.bytes == 0) continue;
    const std::size_t start = memory.size();
    memory.resize(start + buffer.kept.bytes);
    queue.download(buffer.kept, reinterpret_cast<std::byte*>(memory.data() + start));
    queue.finish();
  }
}

void GpuRoutine::collect(const RoutineCall& call) { operation_->collect_gpu(Run(*this, call)); }

}  // namespace fovea
