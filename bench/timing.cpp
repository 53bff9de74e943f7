#include "bench/timing.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "bench/cuda_graph.hpp"

namespace fovea::bench {
namespace {

// Long enough that the wait at a batch's end is under 1% of it.
constexpr double kBatchUs = 10'000;
constexpr int kLargestBatch = 2000;
constexpr int kBatches = 15;

double elapsed_us(Queue& queue, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  queue.finish();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

double median_us(Device& device, Queue& queue, int sets, const Repetition& repetition) {
  int count = sets;
  int next_set = 0;
  std::function<void()> batch = [&] {
    for (int i = 0; i < count; ++i) repetition(next_set++ % sets);
  };
  elapsed_us(queue, batch);
  const double estimate_us = elapsed_us(queue, batch) / count;
  count = std::clamp(static_cast<int>(kBatchUs / estimate_us), 1, kLargestBatch);
  if (device.description().backend == "cuda") {
    count = round_up(count, sets);
    batch = capture_cuda_graph(queue, batch);
    elapsed_us(queue, batch);
  }

  std::vector<double> times(kBatches);
  for (double& time : times) time = elapsed_us(queue, batch) / count;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace fovea::bench
