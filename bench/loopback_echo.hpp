#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

namespace fovea::bench {

// The times to send a request over a bare loopback TCP connection, to a thread that reads it and
// answers at once, and to read the answer. Each follows a pause. Throws Error.
std::vector<double> loopback_echoes_us(std::size_t request_bytes, std::size_t answer_bytes,
                                       std::chrono::microseconds pause);

}  // namespace fovea::bench
