#include "bench/timing.hpp"

#include "bench/samples.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <vector>

#include "bench/cuda_graph.hpp"
#include "pipeline/backends/gpu/gpu_device.hpp"

namespace fovea::bench {
namespace {

// Long enough that the wait at a batch's end is under 1% of it.
constexpr double kBatchUs = 10'000;
constexpr int kLargestBatch = 2000;
constexpr int kBatches = 15;

constexpr int kTurns = 5;
constexpr double kTurnUs = 3000;
constexpr int kMinCallsInTurn = 2;

double elapsed_us(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

double elapsed_us(Queue& queue, const std::function<void()>& work) {
  return elapsed_us([&] {
    work();
    queue.finish();
  });
}

}  // namespace

std::vector<double> medians_in_turns_us(const std::vector<std::function<void()>>& contenders) {
  std::vector<std::vector<double>> times(contenders.size());
  for (int turn = 0; turn < kTurns; ++turn) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      double spent_us = 0;
      for (int calls = 0; calls < kMinCallsInTurn || spent_us < kTurnUs; ++calls) {
        spent_us += times[i].emplace_back(elapsed_us(contenders[i]));
      }
    }
  }
  std::vector<double> medians(times.size());
  std::ranges::transform(times, medians.begin(), median);
  return medians;
}

double median_us(Device& device, Queue& queue, int sets, const Repetition& repetition) {
  int count = sets;
  int next_set = 0;
  if (device.is_host()) return medians_in_turns_us({[&] { repetition(next_set++ % sets); }})[0];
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
  return median(times);
}

double median_copy_us(Device& device, Queue& queue, int sets, const Buffer& frame,
                      std::size_t bytes) {
  std::vector<Buffer> buffers;
  for (int i = 0; i < 2 * sets; ++i) {
    buffers.push_back(device.allocate(std::max(bytes, frame.bytes), Place::device));
    Buffer head = buffers.back();
    head.bytes = frame.bytes;
    queue.upload(frame.host, head);
  }
  if (device.is_host()) {
    return median_us(device, queue, sets, [&](int set) {
      std::memcpy(buffers[sets + set].host, buffers[set].host, bytes);
    });
  }

  constexpr int kVectorBytes = 16;
  constexpr int kThreads = 256;
  const int count = static_cast<int>(bytes / kVectorBytes);
  const GpuLaunch shape{
      {{"yardsticks/copy.cl"}}, "copy_vectors", {divide_up(count, kThreads), 1, 1}, {kThreads, 1}};
  const auto kernel = dynamic_cast<GpuDevice&>(device).module(shape.program).kernel(shape.entry);
  return median_us(device, queue, sets, [&](int set) {
    kernel->launch(queue, shape,
                   kernel_arguments(buffers[set].handle, buffers[sets + set].handle, count));
  });
}

}  // namespace fovea::bench
