#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>

#include "daemon/service/latency_histogram.hpp"
#include "pipeline/step_time.hpp"

namespace fovea {

// The times of one stream's steps, by name. Thread-safe.
class StepHistograms {
 public:
  using ByName = std::map<std::string, LatencyHistogram, std::less<>>;

  void add(std::span<const StepTime> times);
  // Forgets every other step. No names, as between two plans, give nothing and forget nothing.
  ByName keep_only(std::span<const std::string> names);

 private:
  std::mutex mutex_;
  ByName histograms_;
};

}  // namespace fovea
