#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fovea {

// Threads that start tasks in the order given. Any thread may post. Callers bound what they post.
class TaskPool {
 public:
  enum class Start : std::uint8_t { at_once, with_first_task };

  // `name` is a literal that `top -H` shows: at most 15 characters.
  TaskPool(const char* name, int threads, Start start = Start::at_once);
  ~TaskPool() { stop(); }

  // The task must not throw. Throws Error if the threads have yet to start, and cannot.
  void post(std::function<void()> task);
  // Waits for the tasks that have started, and discards the rest.
  void stop();

 private:
  void start_threads();
  void work();

  const char* name_;
  const int thread_count_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace fovea
