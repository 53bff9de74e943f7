#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/cpu_run.hpp"

namespace fovea {

// Threads that all streams on the CPU share. The caller of for_each() is worker 0 and works through
// its own tasks, so a stream never waits for another's. Thread-safe.
class ThreadPool final : public Workers {
 public:
  // `workers` includes the caller: a pool of one has no threads.
  explicit ThreadPool(int workers);
  ~ThreadPool() override;

  int count() const override { return static_cast<int>(threads_.size()) + 1; }

 private:
  struct Batch {
    int tasks = 0;
    const void* context = nullptr;
    Task task = nullptr;
    std::atomic<int> next = 0;
    int helpers = 0;  // Threads that are working on it; under the mutex.

    void work(int worker);
  };

  void run(int tasks, const void* context, Task task) override;
  void help(int worker);

  std::mutex mutex_;
  std::condition_variable has_batch_;
  std::condition_variable helper_left_;
  std::vector<Batch*> open_;  // Those that may have tasks left.
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace fovea
