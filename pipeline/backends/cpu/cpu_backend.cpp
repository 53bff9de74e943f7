#include <cstring>
#include <fstream>
#include <mutex>

#include "base/error.hpp"
#include "base/shared_pool.hpp"
#include "pipeline/backends/cpu/compiled_routine.hpp"
#include "pipeline/backends/cpu/cpu_workspace.hpp"
#include "pipeline/backends/cpu/thread_pool.hpp"
#include "pipeline/device.hpp"
#include "pipeline/libraries/library.hpp"

namespace fovea {
namespace {

std::string processor_name() {
#if defined(__aarch64__)
  // Linux does not name Arm processors, but a board names itself.
  std::string board;
  std::getline(std::ifstream("/proc/device-tree/model"), board, '\0');
  return board.empty() ? "64-bit Arm" : board;
#else
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t separator = line.find(": ");
    if (line.starts_with("model name") && separator != std::string::npos) {
      return line.substr(separator + 2);
    }
  }
  return "CPU";
#endif
}

// Work is done by the time it has been asked for.
class CpuQueue final : public Queue {
 public:
  void upload(const std::byte* from, const Buffer& to) override {
    std::memcpy(to.host, from, to.bytes);
  }
  void download(const Buffer& from, std::byte* to) override {
    std::memcpy(to, from.host, from.bytes);
  }
  void copy(const Buffer& from, const Buffer& to) override { upload(from.host, to); }
  void fill_with_zeros(const Buffer& buffer) override { std::memset(buffer.host, 0, buffer.bytes); }
  void flush() override {}
  bool done() noexcept override { return true; }
  void wait() override {}
};

class CpuRoutine final : public Routine {
 public:
  CpuRoutine(Device& device, Workers& workers, std::shared_ptr<Operation> operation,
             const ImageLayout& input, const ImageLayout& output)
      : device_(device),
        workers_(workers),
        operation_(std::move(operation)),
        input_(input),
        output_(output) {}

  MemoryNeed need(int /*lanes*/) const override {
    const CpuScratch scratch = operation_->cpu_scratch();
    return {.host_bytes = working_bytes(scratch) + (memory_ ? 0 : 2 * scratch.memory_bytes)};
  }

  void succeed(const Routine& older) override {
    const auto& memory = static_cast<const CpuRoutine&>(older).memory_;
    if (memory && memory->images.bytes == operation_->cpu_scratch().memory_bytes) memory_ = memory;
  }

  void prepare(int /*lanes*/) override {
    const CpuScratch scratch = operation_->cpu_scratch();
    reservation_ = device_.budget(Place::pinned_host).reserve(working_bytes(scratch));
    workspace_ = std::make_unique<CpuWorkspace>(scratch, workers_);
    prepare_libraries();
    if (memory_ || scratch.memory_bytes == 0) return;
    memory_ = std::make_shared<Memory>();
    for (Buffer* buffer : {&memory_->images, &memory_->kept}) {
      *buffer = device_.allocate(scratch.memory_bytes, Place::device);
      CpuQueue().fill_with_zeros(*buffer);
    }
  }

  void start(const RoutineCall& call) override {
    if (!call.memory_to_load.empty()) load_memory(call);
    if (memory_ && call.keeps_memory) call.queue.copy(memory_->images, memory_->kept);
    const ImageView input = call.input != nullptr ? input_.view(call.input->host) : ImageView{};
    const ImageView output = call.output != nullptr ? output_.view(call.output->host) : ImageView{};
    CpuRun run = workspace_->run(input, output, call.wanted);
    run.tables = call.tables;
    run.earlier_tables = call.earlier_tables;
    if (memory_) run.memory = memory_->images.host;
    run.call_library = [&](int index) { libraries_[index]->enqueue(0, call.queue); };
    operation_->run_cpu(run);
  }

  void collect(const RoutineCall& /*call*/) override {}

  void fetch_memory(int /*lane*/, Queue& /*queue*/, std::string& memory) override {
    memory.clear();
    if (!memory_) return;
    memory.assign(reinterpret_cast<const char*>(memory_->kept.host), memory_->kept.bytes);
  }

 private:
  struct Memory {
    Buffer images;
    Buffer kept;  // A copy from before the last frame that asked for one.
  };

  std::size_t working_bytes(const CpuScratch& scratch) const {
    return scratch.shared_bytes + scratch.worker_bytes * workers_.count();
  }

  void prepare_libraries() {
    std::byte* const scratch = workspace_->run({}, {}, {}).shared_scratch;
    for (const auto& [call, ranges] : operation_->cpu_library_calls()) {
      LaneBuffers buffers(1);
      for (const auto& [offset, bytes] : ranges) buffers[0].push_back({bytes, scratch + offset});
      libraries_.push_back(prepare_library_call(call, device_, buffers));
    }
  }

  void load_memory(const RoutineCall& call) const {
    const std::size_t bytes = memory_ ? memory_->images.bytes : 0;
    if (bytes != call.memory_to_load.size()) {
      throw Error("a stage's recorded memory has {} bytes, and it takes {}",
                  call.memory_to_load.size(), bytes);
    }
    std::memcpy(memory_->images.host, call.memory_to_load.data(), bytes);
  }

  Device& device_;
  Workers& workers_;
  std::shared_ptr<Operation> operation_;
  ImageLayout input_;
  ImageLayout output_;
  MemoryBudget::Reservation reservation_;
  std::unique_ptr<CpuWorkspace> workspace_;
  std::vector<std::unique_ptr<LibraryRoutine>> libraries_;
  std::shared_ptr<Memory> memory_;  // Shared with the routines before and after it. May be null.
};

class CpuDevice final : public Device {
 public:
  CpuDevice(const DeviceInfo& description, const std::shared_ptr<MemoryBudget>& budget, int threads)
      : Device(description, budget, budget), budget_(budget), pool_(threads) {}

  bool is_host() const override { return true; }
  NativeDevice native() const override { return {.cpu_threads = pool_.count()}; }

  std::unique_ptr<Routine> make_routine(std::shared_ptr<Operation> operation,
                                        const ImageLayout& input,
                                        const ImageLayout& output) override {
    if (operation->needs_compiler()) {
      return make_compiled_routine(compiler(), std::move(operation), input, output);
    }
    return std::make_unique<CpuRoutine>(*this, pool_, std::move(operation), input, output);
  }

 private:
  std::unique_ptr<Queue> new_queue(const Urgency& /*urgency*/) override {
    return std::make_unique<CpuQueue>();
  }

  Buffer allocate_unbudgeted(std::size_t bytes, Place /*place*/) override {
    const auto memory = std::make_shared<AlignedBytes>(bytes);
    return {.bytes = bytes, .host = memory->data(), .owner = memory};
  }

  Device& compiler() {
    const std::scoped_lock lock(compiler_mutex_);
    if (!compiler_) compiler_ = open_cpu_compiler(budget_);
    return *compiler_;
  }

  const std::shared_ptr<MemoryBudget> budget_;
  std::mutex compiler_mutex_;
  std::shared_ptr<Device> compiler_;
  ThreadPool pool_;
};

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }

  std::vector<DeviceInfo> find_devices() override {
    const int cores = usable_cores();
    return {{name(), 0, fmt::format("{}, {} core{}", processor_name(), cores, cores > 1 ? "s" : ""),
             host_memory().total_bytes}};
  }

  std::shared_ptr<Device> open(const DeviceInfo& device, const DeviceOptions& options,
                               std::shared_ptr<MemoryBudget> host_budget) override {
    return std::make_shared<CpuDevice>(device, host_budget, options.cpu_thread_limit());
  }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace fovea
