#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include "pipeline/frame.hpp"

namespace fovea {

// Chooses the frames whose steps are timed. For the stream's thread.
class TimingSchedule {
 public:
  enum class Frames : std::uint8_t { none, few, all };

  explicit TimingSchedule(Frames frames) : frames_(frames) {}

  bool is_due() const {
    if (frames_ != Frames::few) return frames_ == Frames::all;
    return frames_to_go_ <= 0 && std::chrono::steady_clock::now() >= earliest_;
  }

  void frame_started(const PlanInfo& plan, bool was_timed) {
    if (frames_ != Frames::few) return;
    if (was_timed) {
      timed_plan_ = {plan.revision, plan.set_ups};
      frames_to_go_ = kFramesApart;
      earliest_ = std::chrono::steady_clock::now() + kTimeApart;
    }
    // A new plan's steps have no figures yet.
    const bool is_new = timed_plan_ != std::pair(plan.revision, plan.set_ups);
    if (frames_to_go_ > 0) frames_to_go_ = is_new ? 0 : frames_to_go_ - 1;
  }

 private:
  // On a GPU a timed frame is slower, so they stay well below the 99th percentile.
  static constexpr int kFramesApart = 250;
  static constexpr std::chrono::seconds kTimeApart{1};

  const Frames frames_;
  int frames_to_go_ = 0;
  std::chrono::steady_clock::time_point earliest_;
  std::pair<std::uint64_t, std::uint64_t> timed_plan_;
};

}  // namespace fovea
