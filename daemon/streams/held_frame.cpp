#include "daemon/streams/held_frame.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "daemon/formats/messages/result.hpp"
#include "fovea/v1/session.pb.h"

namespace fovea {
namespace {

// A video that was trimmed without encoding states up to a GOP more frames than it shows.
constexpr std::uint64_t kMaxMissingFrames = 300;

// The stage's type and the size of its image; none if the plan lacks it.
std::optional<std::pair<std::string, ImageSpec>> kind_of(const PlanInfo& plan,
                                                         const std::string& stage) {
  const auto spec = std::ranges::find(plan.stages, stage, &StageSpec::name);
  const auto output = std::ranges::find(plan.outputs, stage, &OutputInfo::name);
  if (spec == plan.stages.end() || output == plan.outputs.end()) return std::nullopt;
  return std::pair(spec->type, output->spec);
}

}  // namespace

HeldFrame::HeldFrame(Options options)
    : options_(std::move(options)),
      encoder_(options_.subscribers->stream(), *options_.subscribers, options_.encoders) {}

bool HeldFrame::wants_frames() const { return options_.frame_count == next_blank_id_ + 1; }

void HeldFrame::skip(const FrameInfo& frame, Skip why, std::string_view /*reason*/) {
  if (why == Skip::blank) next_blank_id_ = frame.id + 1;
}

bool HeldFrame::keeps(const FrameInfo& frame) const {
  return keeps_all_ ||
         (options_.ends && frame.id + kMaxMissingFrames >= options_.frame_count.value_or(0));
}

void HeldFrame::add_demand(const PlanInfo& /*plan*/, const FrameInfo& frame, Demand& demand) {
  if (!keeps(frame)) return;
  demand.images.set(0);
  if (demand.tables || demand.subscribed.tables || demand.compute_all) {
    demand.tables = demand.states = true;
  }
}

void HeldFrame::write(const SinkFrame& frame) {
  pixels_.reset();
  if (!keeps(frame.frame) || !frame.demand.images[0]) return;
  frame_ = frame.frame;
  frame_.markers.clear();
  frame_.states.resize(frame.states.size());
  for (std::size_t index = 0; index < frame.states.size(); ++index) {
    const StageState& saved = frame.states[index];
    StageState& kept = frame_.states[index];
    kept.stage = saved.stage;
    kept.values = saved.values;
    kept.memory.clear();
    if (saved.fetch_memory) saved.fetch_memory(kept.memory);
  }
  if (plan_.revision != frame.plan.revision || plan_.set_ups != frame.plan.set_ups) {
    plan_ = frame.plan;
  }
  pixels_ = pool_.copy(frame.images[0]);
}

void HeldFrame::trim() {
  pool_.trim();
  encoder_.trim_memory();
}

void HeldFrame::release(Clock::duration idle_for) {
  if (Clock::now() - last_use_ >= idle_for) pipeline_.reset();
}

std::vector<StageState> HeldFrame::states_for(const PlanInfo& plan) const {
  std::vector<StageState> states = frame_.states;
  std::erase_if(states, [&](const StageState& state) {
    return kind_of(plan, state.stage) != kind_of(plan_, state.stage);
  });
  return states;
}

void HeldFrame::show(const PlanInfo& plan) {
  if (!pixels_) return;
  delivery_ = options_.subscribers->schedule_again(plan, frame_);
  if (delivery_.images.empty()) return;
  run(plan, states_for(plan));
  // A state may not suit its stage's new parameters.
  if (failure_ && !frame_.states.empty()) run(plan, {});
  last_use_ = Clock::now();
  if (!failure_) return;
  for (const ImageOrder& order : delivery_.images) {
    options_.subscribers->send_image_error({&order.recipient, 1}, *failure_);
  }
}

void HeldFrame::run(const PlanInfo& plan, std::vector<StageState> states) try {
  if (std::exchange(is_dirty_, false) || failure_) pipeline_.reset();
  failure_.reset();
  if (!pipeline_) {
    StreamListener& listener = *this;
    pipeline_ = std::make_unique<Stream>(
        StreamOptions{.name = options_.subscribers->stream(), .queue_frames = 1}, options_.device,
        listener);
    revision_ = 0;
  }
  if (revision_ != plan.revision) revision_ = pipeline_->reconfigure(plan.stages, plan.revision);
  Frame frame = pipeline_->acquire(pixels_->layout.spec);
  copy_pixels(pixels_->view(), frame.pixels());
  frame.info() = frame_;
  frame.info().states = std::move(states);
  pipeline_->submit(std::move(frame));
  pipeline_->drain();
} catch (const std::exception& error) {
  failure_ = message_of(error);
}

Demand HeldFrame::demand(const PlanInfo& plan, const FrameInfo& /*frame*/) {
  Demand wanted{.tables = true, .states = true};
  encoder_.add_demand(delivery_.images, plan, wanted);
  return wanted;
}

void HeldFrame::on_result(const FrameResult& result) {
  is_dirty_ = result.states.size() > result.frame.states.size();
  v1::ServerMessage message;
  fill_result(*message.mutable_result(), options_.subscribers->stream(), result);
  // By this a client tells that it is no new frame.
  message.mutable_result()->set_ready_time_ns(frame_.ready_time_ns);
  encoder_.fill(delivery_.images, {}, result, serialise(message));
}

void HeldFrame::on_failed(const FrameInfo& /*frame*/, std::string_view reason) {
  failure_ = reason;
}

}  // namespace fovea
