#pragma once

#include <functional>

#include "pipeline/device.hpp"

namespace fovea::bench {

// Enqueues one repetition, on the given set of buffers.
using Repetition = std::function<void(int set)>;

// The median time of one repetition. Batches of them go through the sets in turn, and the host's
// clock times each batch from its start to the device's end. On CUDA a batch is replayed from a
// graph, so that the host's cost of a launch, ours or a peer's, stays out of it.
double median_us(Device& device, Queue& queue, int sets, const Repetition& repetition);

}  // namespace fovea::bench
