// What the CPU back end hands to an operation for one frame.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/core/library_call.hpp"
#include "kernels/core/table.hpp"

namespace fovea {

// Runs independent tasks side by side. Results must not depend on how many workers there are.
class Workers {
 public:
  virtual ~Workers() = default;
  virtual int count() const = 0;

  // Calls body(task, worker) for each task in [0, tasks) and returns when all have ended. No two
  // calls at the same time share a `worker`, which is below count(). `body` must not throw.
  template <typename Body>
  void for_each(int tasks, const Body& body) {
    run(tasks, &body, [](const void* context, int task, int worker) {
      (*static_cast<const Body*>(context))(task, worker);
    });
  }

  // Calls body(first_row, end_row, worker) for strips of `strip_rows` rows.
  template <typename Body>
  void for_each_strip(int rows, int strip_rows, const Body& body) {
    for_each(divide_up(rows, strip_rows), [&](int strip, int worker) {
      body(strip * strip_rows, std::min(rows, (strip + 1) * strip_rows), worker);
    });
  }

 protected:
  using Task = void (*)(const void* context, int task, int worker);
  virtual void run(int tasks, const void* context, Task task) = 0;
};

// Working memory, allocated with the plan. It starts as zeros and is kept from frame to frame.
struct CpuScratch {
  std::size_t shared_bytes = 0;
  std::size_t worker_bytes = 0;
  // For the images that it remembers. They are treated as a GpuBuffer that is_memory(), and laid
  // out alike, so that a recording made on one back end replays on another.
  std::size_t memory_bytes = 0;

  bool operator==(const CpuScratch&) const = default;
};

// A part of the shared scratch.
struct ScratchRange {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct CpuLibraryCall {
  LibraryCall call;
  std::vector<ScratchRange> buffers;
};

// Which of an operation's products someone is waiting for. It may skip the work for the other.
struct Wanted {
  bool image = true;
  bool tables = true;
};

// Images have the padded layout. Images and scratch are aligned, and have slack, as AlignedBytes.
struct CpuRun {
  ConstImageView input;  // Empty for a generator.
  ImageView output;      // Empty when the operation passes its input on.
  Wanted wanted;
  Workers& workers;
  std::byte* shared_scratch = nullptr;
  const AlignedBytes* worker_scratch = nullptr;
  std::span<Table> tables;  // The operation's own, as it declared them. They start without rows.
  std::span<const Table> earlier_tables;        // Complete if the frame's tables are wanted.
  std::byte* memory = nullptr;                  // See CpuScratch::memory_bytes.
  std::function<void(int index)> call_library;  // See Operation::cpu_library_calls().

  template <typename T>
  T* shared() const {
    return reinterpret_cast<T*>(shared_scratch);
  }
  template <typename T>
  T* scratch(int worker) const {
    return reinterpret_cast<T*>(worker_scratch[worker].data());
  }
};

}  // namespace fovea
