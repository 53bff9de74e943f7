#include "pipeline/backends/cuda/cuda_launch.hpp"

#include <algorithm>
#include <vector>

namespace fovea::cuda {
namespace {

using ArgumentPointers = std::array<void*, kMaxKernelArguments>;

ArgumentPointers pointers_to(std::span<const GpuKernel::Argument> arguments) {
  ArgumentPointers pointers{};
  std::ranges::transform(arguments, pointers.begin(), [](GpuKernel::Argument bytes) {
    return const_cast<std::byte*>(bytes.data());
  });
  return pointers;
}

class CudaKernel final : public GpuKernel {
 public:
  explicit CudaKernel(Function function) : function_(function) {}

  Function function() const { return function_; }

  void launch(Queue& queue, const GpuLaunch& shape, std::span<const Argument> arguments) override {
    ArgumentPointers pointers = pointers_to(arguments);
    auto& cuda_queue = static_cast<CudaQueue&>(queue);
    check(cuda_queue.begin_work().launch(function_, shape.groups[0], shape.groups[1],
                                         shape.groups[2], shape.threads[0], shape.threads[1], 1, 0,
                                         cuda_queue.stream(), pointers.data(), nullptr),
          "launch a kernel");
  }

 private:
  Function function_;
};

// The graph is built node by node: a stream capture would be broken by any library that waits for
// the whole device on another thread.
class GraphBatch final : public GpuBatch {
 public:
  explicit GraphBatch(std::shared_ptr<const ContextHold> context) : context_(std::move(context)) {
    Graph graph = nullptr;
    check(context_->enter().create_graph(&graph, 0), "create a graph");
    graph_ = own(context_, graph, driver().destroy_graph);
  }

  void set(std::size_t index, const GpuKernel& kernel, const GpuLaunch& shape,
           std::span<const GpuKernel::Argument> arguments) override {
    ArgumentPointers pointers = pointers_to(arguments);
    KernelNode node{.function = static_cast<const CudaKernel&>(kernel).function(),
                    .threads = {1, 1, 1},
                    .arguments = pointers.data()};
    std::ranges::copy(shape.groups, node.groups.begin());
    std::ranges::copy(shape.threads, node.threads.begin());
    const Driver& api = context_->enter();
    if (executable_) {
      check(api.change_node(executable_.get(), nodes_[index], &node), "change a graph");
      return;
    }
    Node added = nullptr;
    const bool first = nodes_.empty();
    check(
        api.add_node(&added, graph_.get(), first ? nullptr : &nodes_.back(), first ? 0 : 1, &node),
        "build a graph");
    nodes_.push_back(added);
  }

  void seal(Queue& queue) override {
    auto& cuda_queue = static_cast<CudaQueue&>(queue);
    const Driver& api = cuda_queue.begin_work();
    Executable executable = nullptr;
    check(api.instantiate_graph(&executable, graph_.get(), 0), "instantiate a graph");
    executable_ = own(context_, executable, api.destroy_executable);
    check(api.upload_graph(executable, cuda_queue.stream()), "upload a graph");
  }

  bool launch(Queue& queue) override {
    auto& cuda_queue = static_cast<CudaQueue&>(queue);
    const Driver& api = cuda_queue.begin_work();
    int capturing = 0;
    check(api.is_capturing(cuda_queue.stream(), &capturing), "examine a stream");
    if (capturing != 0) return false;
    check(api.launch_graph(executable_.get(), cuda_queue.stream()), "launch a graph");
    return true;
  }

 private:
  std::shared_ptr<const ContextHold> context_;
  std::shared_ptr<GraphTag> graph_;  // It owns the nodes.
  std::vector<Node> nodes_;
  std::shared_ptr<ExecutableTag> executable_;
};

class EventFence final : public GpuFence {
 public:
  explicit EventFence(const std::shared_ptr<const ContextHold>& context) {
    Event event = nullptr;
    check(context->enter().create_event(&event, kEventDisableTiming), "create an event");
    event_ = own(context, event, driver().destroy_event);
  }

  void signal(Queue& queue) override {
    auto& cuda_queue = static_cast<CudaQueue&>(queue);
    check(cuda_queue.begin_work().record_event(event_.get(), cuda_queue.stream()),
          "record an event");
  }

  void await(Queue& queue) override {
    auto& cuda_queue = static_cast<CudaQueue&>(queue);
    check(cuda_queue.begin_work().stream_wait_for_event(cuda_queue.stream(), event_.get(), 0),
          "order two streams");
  }

 private:
  std::shared_ptr<EventTag> event_;
};

}  // namespace

std::unique_ptr<GpuFence> make_event_fence(const std::shared_ptr<const ContextHold>& context) {
  return std::make_unique<EventFence>(context);
}

std::unique_ptr<GpuKernel> make_kernel(Function function) {
  return std::make_unique<CudaKernel>(function);
}

std::unique_ptr<GpuBatch> make_graph_batch(std::shared_ptr<const ContextHold> context) {
  return std::make_unique<GraphBatch>(std::move(context));
}

}  // namespace fovea::cuda
