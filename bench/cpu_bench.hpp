#pragma once

#include "bench/cpu_cases.hpp"
#include "bench/report.hpp"
#include "pipeline/device.hpp"

namespace fovea::bench {

// Times a case's plan, its peers and a copy of as many bytes, in turns. As in a stream on the CPU,
// each frame comes from memory and each result goes to the same image. Throws Error if our output
// and a peer's differ.
Row time_cpu_case(const CpuCase& one, Device& device, int threads);

// Keeps Fovea and OpenCV from using AVX-512. OpenCV decides as it is loaded, so this may start the
// program again, with `arguments`.
void keep_to_avx2(char** arguments);

}  // namespace fovea::bench
