#pragma once

#include <array>
#include <memory>
#include <vector>

#include "pipeline/backends/gpu/gpu_device.hpp"
#include "pipeline/libraries/library.hpp"

namespace fovea {

// Carries out an operation's recipe on either GPU back end.
class GpuRoutine final : public Routine {
 public:
  GpuRoutine(GpuDevice& device, std::shared_ptr<Operation> operation, const GpuTarget& target);

  MemoryNeed need(int lanes) const override;
  void succeed(const Routine& older) override;
  void start_compiling() override;
  void prepare(int lanes) override;
  void start(const RoutineCall& call) override;
  void collect(const RoutineCall& call) override;
  void fetch_memory(int lane, Queue& queue, std::string& memory) override;
  void mark_dirty(int lane) override;

 private:
  class Run;
  struct RecipeBuffer {
    Buffer on_device;  // Empty if it is mapped.
    Buffer on_host;    // Only if it is mirrored.
    Buffer kept;       // Of a memory: the lane's own copy, from before its last frame.

    bool is_mapped() const { return on_device.bytes == 0; }
  };
  // The input, the output and the operands.
  using ImageHandles = std::array<std::uintptr_t, 2 + kMaxOperands>;
  // A pass, and the images that its launches were last given. Those change with the plan.
  struct BoundBatch {
    std::unique_ptr<GpuBatch> batch;
    ImageHandles images{};
  };

  bool is_mapped(const GpuBuffer& buffer) const;
  RecipeBuffer make_buffer(int lane, std::size_t index);
  void prepare_libraries();
  void make_batches(Queue& queue, int lane);
  void fill_buffers(Queue& queue, int lane) const;
  void fill_buffer(Queue& queue, int lane, std::size_t index) const;
  void clear_scratch(Queue& queue, int lane) const;
  void load_memory(const RoutineCall& call) const;
  void warm_up(Queue& queue);

  GpuDevice& device_;
  std::shared_ptr<Operation> operation_;
  GpuTarget target_;
  GpuRecipe recipe_;
  std::map<std::size_t, RecipeBuffer> inherited_;  // By BufferId.
  std::vector<std::shared_ptr<GpuModule>> modules_;
  std::vector<std::vector<std::unique_ptr<GpuKernel>>> kernels_;  // By pass, then launch.
  std::vector<std::vector<RecipeBuffer>> buffers_;                // By lane, then BufferId.
  std::vector<std::vector<BoundBatch>> batches_;                  // By lane, then pass.
  std::vector<std::unique_ptr<LibraryRoutine>> libraries_;
  std::vector<bool> is_dirty_;  // By lane.
  // Only with a memory and several lanes. It keeps their frames in order on the device.
  std::unique_ptr<GpuFence> fence_;
  const Queue* signalled_by_ = nullptr;
};

}  // namespace fovea
