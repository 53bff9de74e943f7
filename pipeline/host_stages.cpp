#include "pipeline/host_stages.hpp"

#include "pipeline/backends/cpu/cpu_workspace.hpp"
#include "pipeline/backends/cpu/thread_pool.hpp"
#include "pipeline/graph.hpp"

namespace fovea {

Image apply_on_host(const ConstImageView& image, const std::vector<StageSpec>& stages) {
  const Graph graph = build_graph(image.spec, resolve_stages(stages));
  std::vector<Image> images(graph.images.size());
  images[kSourceImage] = Image::copy_of(image);

  ThreadPool this_thread(1);
  Findings unused;
  for (const GraphStep& step : graph.steps) {
    if (step.output == kNoImage || step.is_fused()) continue;
    images[step.output] = Image(graph.images[step.output].spec);
    const CpuWorkspace workspace(step.operation->cpu_scratch(), this_thread);
    step.operation->run_cpu(workspace.run(images[step.input].view(), images[step.output].view(),
                                          {.image = true, .findings = false}),
                            unused);
  }
  return std::move(images[graph.output_images.back()]);
}

}  // namespace fovea
