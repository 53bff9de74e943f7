#include "pipeline/backends/cpu/thread_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <latch>

namespace fovea::test {
namespace {

// Whether every task ran once, and no two ran at the same time as one worker.
bool runs_each_task_once(ThreadPool& pool, int tasks) {
  std::vector<std::atomic<int>> runs(tasks);
  std::vector<std::atomic<bool>> busy(pool.count());
  std::atomic<bool> shared_a_worker = false;
  pool.for_each(tasks, [&](int task, int worker) {
    if (busy.at(worker).exchange(true)) shared_a_worker = true;
    ++runs.at(task);
    if (task % 16 == 0) std::this_thread::yield();
    busy.at(worker) = false;
  });
  return !shared_a_worker && std::ranges::all_of(runs, [](int count) { return count == 1; });
}

TEST(ThreadPool, RunsEachTaskOnceForSeveralCallers) {
  for (const int workers : {1, 2, 5, 19}) {
    ThreadPool pool(workers);
    const auto call = [&] {
      for (int tasks = 0; tasks < 70; ++tasks) {
        EXPECT_TRUE(runs_each_task_once(pool, tasks)) << tasks << " on " << workers;
      }
    };
    const std::jthread second(call);
    const std::jthread third(call);
    call();
  }
}

TEST(ThreadPool, SleepsWhenIdleAndWakesEveryWorker) {
  constexpr int kWorkers = 6;
  constexpr std::chrono::duration<double> kIdle{0.2};
  ThreadPool pool(kWorkers);
  for (int round = 0; round < 2; ++round) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(kIdle);
    EXPECT_LT(static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC, kIdle.count() / 10);
    // This ends only if all of them take part.
    std::latch all(kWorkers);
    pool.for_each(kWorkers, [&](int /*task*/, int /*worker*/) { all.arrive_and_wait(); });
  }
}

}  // namespace
}  // namespace fovea::test
