#include "daemon/service/step_histograms.hpp"

namespace fovea {

void StepHistograms::add(std::span<const StepTime> times) {
  const std::scoped_lock lock(mutex_);
  for (const StepTime& step : times) {
    auto found = histograms_.find(step.name);
    if (found == histograms_.end()) found = histograms_.try_emplace(std::string(step.name)).first;
    found->second.add(std::chrono::duration<double>(step.time).count());
  }
}

StepHistograms::ByName StepHistograms::keep_only(std::span<const std::string> names) {
  if (names.empty()) return {};
  const std::scoped_lock lock(mutex_);
  std::erase_if(histograms_,
                [&](const auto& entry) { return std::ranges::count(names, entry.first) == 0; });
  return histograms_;
}

}  // namespace fovea
