#pragma once

#include "bench/kernel_cases.hpp"
#include "bench/report.hpp"

namespace fovea::bench {

// Times a case's plan, the fastest peer and a copy of as many bytes, all on random frames that
// together are larger than the device's cache. Throws Error if our output is wrong. A peer whose
// output is wrong is named and left out.
Row time_kernel_case(const KernelCase& one, Device& device, int cpu_threads);

}  // namespace fovea::bench
