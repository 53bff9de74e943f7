#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/cpu_run.hpp"

namespace fovea {

// Threads that all streams on the CPU share. The caller of for_each() is worker 0 and works through
// its own tasks, so a stream never waits for another's. A thread that runs out of work looks out
// for more for a moment, which bridges the gap between two stages, and then sleeps. Thread-safe.
class ThreadPool final : public Workers {
 public:
  // `workers` includes the caller: a pool of one has no threads.
  explicit ThreadPool(int workers);
  ~ThreadPool() override;

  int count() const override { return static_cast<int>(threads_.size()) + 1; }

 private:
  class Batch;

  void run(int tasks, const void* context, Task task) override;
  void serve(int worker);
  // Lends a hand with the oldest open batch, if there is one.
  void help(int worker);
  std::unique_lock<std::mutex> take_lock();
  // Under the mutex.
  void close(const Batch& batch);

  std::mutex mutex_;
  std::condition_variable has_batch_;
  std::condition_variable helper_left_;
  std::vector<Batch*> open_;            // Those that may have tasks left.
  std::atomic<bool> any_open_ = false;  // Written under the mutex.
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace fovea
