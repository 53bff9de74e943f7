#include "kernels/linking/linking_operation.hpp"

#include <utility>

#include "kernels/linking/linker.hpp"

namespace fovea::linking {

std::vector<ParamSpec> with_linking_params(std::vector<ParamSpec> params) {
  params.insert(
      params.end(),
      {ParamSpec::flag("track", true, "Give objects ids that stay with them from frame to frame."),
       ParamSpec::number(
           "max_step", 0, 0, 500,
           "How far an object may move in a frame and keep its id, in pixels. With 0, "
           "the range follows the data."),
       ParamSpec::integer("memory", 3, 0, 100,
                          "For how many frames an object may be missing and keep its id.")});
  return params;
}

OptionalLinker::OptionalLinker(const Scene& scene, const Params& params) {
  if (!params.flag("track")) return;
  linker_ = std::make_unique<Linker>(scene, params.number("max_step"),
                                     static_cast<int>(params.integer("memory")));
}

OptionalLinker::~OptionalLinker() = default;

StateChange OptionalLinker::state_change() const {
  return linker_ ? StateChange::in_collect : StateChange::never;
}

void OptionalLinker::save_state(std::vector<double>& state) const {
  if (linker_) linker_->save_state(state);
}

void OptionalLinker::load_state(StateReader state) {
  if (linker_) linker_->load_state(state);
}

void OptionalLinker::count_with(IdCounter counter) {
  if (linker_) linker_->count_with(std::move(counter));
}

void OptionalLinker::link(std::span<Detection> detections) {
  if (linker_) linker_->link(detections);
}

}  // namespace fovea::linking
