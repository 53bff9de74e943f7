#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/core/image.hpp"
#include "pipeline/libraries/onnx/ort_api.hpp"
#include "pipeline/memory_budget.hpp"

namespace fovea::ort {

// Throws BudgetError, which names the network, if that much is not left.
MemoryBudget::Reservation reserve_for_network(MemoryBudget& budget, std::size_t bytes);

// Host memory for ONNX Runtime, counted against a budget. Blocks come from one allocation, at the
// first offset that is free, and from the heap if they do not fit. A network asks for the same
// blocks in every run, so one run in an empty arena measures the size that later ones need.
// It lives as long as any of its blocks.
class HostArena : public std::enable_shared_from_this<HostArena> {
 public:
  explicit HostArena(std::shared_ptr<MemoryBudget> budget, std::size_t bytes = 0);

  // For the environment. Outside serve(), it is the plain heap.
  static Allocator* allocator();

  // Serves what ONNX Runtime allocates on this thread during `work`. If that throws because the
  // budget refused a block, this throws the BudgetError instead. One thread calls it at a time.
  void serve(const std::function<void()>& work);

  std::size_t peak_bytes() const;

 private:
  struct Header;
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  static void* allocate(Allocator* self, std::size_t bytes);
  static void release(Allocator* self, void* block);
  std::size_t take(std::size_t bytes);
  void give_back(std::size_t offset);

  std::shared_ptr<MemoryBudget> budget_;
  std::size_t bytes_;
  MemoryBudget::Reservation reservation_;
  AlignedBytes memory_;
  std::exception_ptr refusal_;

  mutable std::mutex mutex_;
  std::vector<Range> taken_;  // In order. It goes on past the end, for blocks on the heap.
  std::size_t peak_bytes_ = 0;
};

}  // namespace fovea::ort
