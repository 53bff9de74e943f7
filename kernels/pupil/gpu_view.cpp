#include <string>
#include <vector>

#include "kernels/pupil/frame_view.hpp"

namespace fovea::pupil {

using dialect::LookRequest;

void GpuView::add_to(GpuRecipe& recipe, const GpuTarget& target) {
  const GpuProgram program{
      {"pupil/messages.cl", "pupil/team.cl", "pupil/pixels.cl", "pupil/probe.cl", "pupil/levels.cl",
       "pupil/edge_filter.cl", "pupil/rays.cl", "pupil/conic.cl", "pupil/fit.cl",
       "pupil/evidence.cl", "pupil/look.cl", "pupil/glints.cl"},
      {{"SAMPLE_BYTES", std::to_string(info(input_.format).sample_bytes)}}};
  const dialect::Plane plane = plane_of(input_, target.input.stride[0]);
  const BufferId directions =
      recipe.add_filled(std::vector(ray_directions().begin(), ray_directions().end()));
  const auto add_exchange = [&](const char* entry, std::size_t request_bytes,
                                std::size_t answer_bytes) {
    const Exchange exchange{static_cast<int>(recipe.passes.size()),
                            recipe.add_mapped(request_bytes), recipe.add_mapped(answer_bytes)};
    recipe.passes.push_back(
        {{program,
          entry,
          {1, 1, 1},
          {TEAM_THREADS, 1},
          {kInputImage, plane, directions, exchange.request, exchange.answer}}});
    return exchange;
  };
  looks_ = add_exchange("take_looks", sizeof(LookRequest), MAX_LOOKS * sizeof(Sighting));
  glints_ = add_exchange("find_glints", sizeof(GlintQuery), sizeof(Glints));
}

void GpuView::begin_frame(GpuRun& run) {
  run_ = &run;
  on_host_ = run.input_on_host();
  fine_step_.reset();
}

void GpuView::run(const Exchange& exchange) {
  run_->upload(exchange.request);
  run_->enqueue(exchange.pass);
  run_->download(exchange.answer);
  run_->wait();
}

// A close look is mostly followed by a fine one around what it found, so the device takes both.
Sighting GpuView::look(const Ellipse& around, Step step) {
  if (on_host_) return look_on_host(*on_host_, around, step);
  const auto seen = run_->host_copy<const Sighting>(looks_.answer);
  if (fine_step_ && step.reach == REACH_FINE && step.bright == fine_step_->bright &&
      step.hidden == fine_step_->hidden && around == Ellipse(seen[0].outline)) {
    return seen[1];
  }
  fine_step_ = step.reach == REACH_CLOSE ? std::optional(step) : std::nullopt;
  run_->host_copy<LookRequest>(looks_.request)[0] = {around, step, fine_step_ ? MAX_LOOKS : 1};
  run(looks_);
  return seen[0];
}

Glints GpuView::find_glints(const GlintQuery& query) {
  if (on_host_) return find_glints_on_host(*on_host_, query);
  run_->host_copy<GlintQuery>(glints_.request)[0] = query;
  run(glints_);
  return run_->host_copy<const Glints>(glints_.answer)[0];
}

}  // namespace fovea::pupil
