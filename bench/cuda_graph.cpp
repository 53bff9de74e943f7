#include "bench/cuda_graph.hpp"

#include "pipeline/backends/cuda/cuda_queue.hpp"

namespace fovea::bench {

std::function<void()> capture_cuda_graph(Queue& queue, const std::function<void()>& work) {
  auto& cuda_queue = dynamic_cast<cuda::CudaQueue&>(queue);
  const cuda::Driver& api = cuda_queue.begin_work();
  cuda::check(api.begin_capture(cuda_queue.stream(), cuda::kCaptureRelaxed), "begin a graph");
  work();
  cuda::Graph graph = nullptr;
  cuda::check(api.end_capture(cuda_queue.stream(), &graph), "end a graph");
  const std::shared_ptr<cuda::GraphTag> recorded(graph, api.destroy_graph);

  cuda::Executable handle = nullptr;
  cuda::check(api.instantiate_graph(&handle, graph, 0), "instantiate a graph");
  const std::shared_ptr<cuda::ExecutableTag> executable(handle, api.destroy_executable);
  return [&cuda_queue, executable] {
    cuda::check(cuda_queue.begin_work().launch_graph(executable.get(), cuda_queue.stream()),
                "launch a graph");
  };
}

}  // namespace fovea::bench
