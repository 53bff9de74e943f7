#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "pipeline/device.hpp"

namespace fovea::bench {

// For GpuKernel::launch(). The values must outlive the call.
template <typename... Values>
std::array<std::span<const std::byte>, sizeof...(Values)> kernel_arguments(
    const Values&... values) {
  return {std::as_bytes(std::span(&values, 1))...};
}

// Enqueues one repetition, on the given set of buffers.
using Repetition = std::function<void(int set)>;

// The median time of one repetition. Batches of them go through the sets in turn, and the host's
// clock times each batch from its start to the device's end. On CUDA a batch is replayed from a
// graph, so that the host's cost of a launch, ours or a peer's, stays out of it. On the CPU each
// repetition is timed alone.
double median_us(Device& device, Queue& queue, int sets, const Repetition& repetition);

// The same of a copy of `bytes` on the device. Its buffers begin with the host's `frame`.
double median_copy_us(Device& device, Queue& queue, int sets, const Buffer& frame,
                      std::size_t bytes);

// The median time of one call of each. They take short turns, and each call is timed alone, so
// that other work on the machine touches few of the times, and all contenders alike.
std::vector<double> medians_in_turns_us(const std::vector<std::function<void()>>& contenders);

}  // namespace fovea::bench
