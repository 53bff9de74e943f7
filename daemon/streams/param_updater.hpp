#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/sinks/sink.hpp"
#include "daemon/streams/stage_editor.hpp"

namespace fovea {

// Stores what the stages of a served stream have learnt in their parameters, as
// kernels/core/param_updates.hpp describes. The stream's SinkSet owns it.
class ParamUpdater final : public Sink {
 public:
  using Post = std::function<void(StageEditor::Edit, StageEditor::Done)>;

  ParamUpdater(std::string stream, Post post)
      : stream_(std::move(stream)), post_(std::move(post)) {}

  // After each change, on the thread that made it.
  void follow(const std::vector<StageSpec>& stages);

  bool wants_frames() const override { return has_open_action_; }
  void add_demand(const PlanInfo& plan, const FrameInfo& frame, Demand& demand) override;
  void write(const SinkFrame& frame) override;

 private:
  const std::string stream_;
  const Post post_;
  std::atomic<bool> has_open_action_ = false;
  std::uint64_t answered_revision_ = 0;
};

// For a stream that starts. An action that was under way when it was saved, or when its predecessor
// stopped, would meet other circumstances than the client meant.
std::vector<StageSpec> without_open_actions(std::vector<StageSpec> stages);

}  // namespace fovea
