// Times of single frames.
#pragma once

#include <cstdint>
#include <vector>

#include "bench/report.hpp"

namespace fovea::bench {

constexpr double kMicrosecondsPerSecond = 1e6;

// From and to times of now_ns().
double microseconds_between(std::int64_t from_ns, std::int64_t to_ns);
double microseconds_since(std::int64_t time_ns);

// The smallest value that this share of them do not exceed. Both throw Error if there are none.
double quantile(std::vector<double> values, double share);
inline double median(const std::vector<double>& values) { return quantile(values, 0.5); }
inline double p99(const std::vector<double>& values) { return quantile(values, 0.99); }

inline Row latency_row(const std::vector<double>& times_us) {
  return {.ours_us = median(times_us), .p99_us = p99(times_us)};
}

}  // namespace fovea::bench
