#include "pipeline/backends/cpu/thread_pool.hpp"

namespace fovea {

void ThreadPool::Batch::work(int worker) {
  for (int index = next++; index < tasks; index = next++) task(context, index, worker);
}

ThreadPool::ThreadPool(int workers) {
  for (int worker = 1; worker < workers; ++worker) {
    threads_.emplace_back([this, worker] { help(worker); });
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_batch_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int tasks, const void* context, Task task) {
  Batch batch{tasks, context, task};
  if (tasks <= 1 || threads_.empty()) {
    batch.work(0);
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    open_.push_back(&batch);
  }
  for (int helper = 1; helper < std::min(tasks, count()); ++helper) has_batch_.notify_one();
  batch.work(0);

  std::unique_lock lock(mutex_);
  std::erase(open_, &batch);
  helper_left_.wait(lock, [&] { return batch.helpers == 0; });
}

void ThreadPool::help(int worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    has_batch_.wait(lock, [&] { return stopping_ || !open_.empty(); });
    if (stopping_) return;
    Batch* batch = open_.front();
    ++batch->helpers;
    lock.unlock();
    batch->work(worker);
    lock.lock();
    std::erase(open_, batch);
    if (--batch->helpers == 0) helper_left_.notify_all();
  }
}

}  // namespace fovea
