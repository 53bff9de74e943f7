#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fovea {

// Threads that start tasks in the order given. Any thread may post. Callers bound what they post.
class TaskPool {
 public:
  // `name` is what `top -H` shows: at most 15 characters.
  TaskPool(const char* name, int threads);
  ~TaskPool() { stop(); }

  // The task must not throw.
  void post(std::function<void()> task);
  // Waits for the tasks that have started, and discards the rest.
  void stop();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace fovea
