#include "pipeline/libraries/onnx/cuda_graph.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <exception>
#include <mutex>
#include <set>
#include <vector>

#include "base/shared_library.hpp"
#include "kernels/core/image.hpp"
#include "pipeline/libraries/onnx/host_arena.hpp"

namespace fovea::ort {
namespace {

using cuda::Graph;
using cuda::Node;
using cuda::Pointer;

constexpr const char* kNeedsHost = "some of its nodes need the CPU";
// A thread that sleeps through such a run wakes a fifth of its time late.
constexpr std::chrono::milliseconds kSmallNetworkTime{2};
constexpr std::size_t kDriverStepBytes = 32 << 20;  // In which it takes memory for graphs.

constexpr int kCopyNode = 1;
constexpr int kHostNode = 3;
constexpr int kAllocationNode = 10;
constexpr int kMemoryTypeAttribute = 2;
constexpr unsigned kHostMemory = 1;
constexpr unsigned kDeviceMemory = 2;

// CUDA_MEMCPY3D.
struct CopyNode {
  struct End {
    std::size_t x_bytes, y, z, level;
    unsigned memory_type;
    std::byte* host;
    Pointer device;
    void* array;
    void* reserved;
    std::size_t pitch, height;

    Pointer address() const {
      return x_bytes + (memory_type == kHostMemory ? reinterpret_cast<Pointer>(host) : device);
    }
  };

  End from, to;
  std::size_t width_bytes, height, depth;
};

// CUDA_MEM_ALLOC_NODE_PARAMS_v1.
struct AllocationNode {
  std::array<std::byte, 88> pool_properties;
  const void* peers;
  std::size_t peer_count;
  std::size_t bytes;
  Pointer address;
};

// The driver's functions for editing a graph, by their stable ABI.
struct GraphApi {
  cuda::Status (*nodes)(Graph graph, Node* nodes, std::size_t* count);
  cuda::Status (*dependencies)(Node node, Node* nodes, std::size_t* count);
  cuda::Status (*dependents)(Node node, Node* nodes, std::size_t* count);
  cuda::Status (*node_type)(Node node, int* type);
  cuda::Status (*copy_node)(Node node, CopyNode* copy);
  cuda::Status (*allocation_node)(Node node, AllocationNode* allocation);
  cuda::Status (*set_enabled)(cuda::Executable executable, Node node, unsigned is_enabled);
  cuda::Status (*trim_memory)(cuda::Ordinal device);
  cuda::Status (*destroy_node)(Node node);
  cuda::Status (*add_edges)(Graph graph, const Node* from, const Node* to, std::size_t count);
  cuda::Status (*pointer_attribute)(void* value, int attribute, Pointer pointer);
};

GraphApi load_graph_api() {
  const auto library = SharedLibrary::open({"libcuda.so.1"});
  if (!library) throw Error("libcuda.so.1 was not found");
  GraphApi api{};
  library->bind(api.nodes, "cuGraphGetNodes");
  library->bind(api.dependencies, "cuGraphNodeGetDependencies");
  library->bind(api.dependents, "cuGraphNodeGetDependentNodes");
  library->bind(api.node_type, "cuGraphNodeGetType");
  library->bind(api.copy_node, "cuGraphMemcpyNodeGetParams");
  library->bind(api.allocation_node, "cuGraphMemAllocNodeGetParams");
  library->bind(api.set_enabled, "cuGraphNodeSetEnabled");
  library->bind(api.trim_memory, "cuDeviceGraphMemTrim");
  library->bind(api.destroy_node, "cuGraphDestroyNode");
  library->bind(api.add_edges, "cuGraphAddDependencies");
  library->bind(api.pointer_attribute, "cuPointerGetAttribute");
  return api;
}

const GraphApi& graph_api() {
  static const GraphApi api = load_graph_api();
  return api;
}

std::shared_mutex& capture_mutex() {
  static std::shared_mutex mutex;
  return mutex;
}

template <typename Owner>
std::vector<Node> list_nodes(cuda::Status (*list)(Owner, Node*, std::size_t*), Owner owner) {
  std::size_t count = 0;
  cuda::check(list(owner, nullptr, &count), "read a graph");
  std::vector<Node> nodes(count);
  if (count > 0) cuda::check(list(owner, nodes.data(), &count), "read a graph");
  return nodes;
}

std::vector<Node> nodes_of_type(Graph graph, int wanted) {
  std::vector<Node> nodes = list_nodes(graph_api().nodes, graph);
  std::erase_if(nodes, [&](Node node) {
    int type = 0;
    cuda::check(graph_api().node_type(node, &type), "read a graph");
    return type != wanted;
  });
  return nodes;
}

// What came after it still comes after what came before it.
void remove_node(Graph graph, Node node) {
  const std::vector<Node> before = list_nodes(graph_api().dependencies, node);
  const std::vector<Node> after = list_nodes(graph_api().dependents, node);
  cuda::check(graph_api().destroy_node(node), "edit a graph");
  for (Node to : after) {
    const std::vector<Node> known = list_nodes(graph_api().dependencies, to);
    for (Node from : before) {
      if (std::ranges::count(known, from) > 0) continue;
      cuda::check(graph_api().add_edges(graph, &from, &to, 1), "edit a graph");
    }
  }
}

// 0 for host memory that is not pinned.
unsigned memory_type(Pointer address) {
  unsigned type = 0;
  graph_api().pointer_attribute(&type, kMemoryTypeAttribute, address);
  return type;
}

// Kernels such as Concat's get lists of addresses and sizes, which are the same in every run. This
// uploads them once, and returns the nodes that would have done so.
std::vector<Node> upload_constants(Graph graph, cuda::CudaQueue& queue, const WorkArea& pinned,
                                   const WorkArea& constants) {
  std::vector<Node> uploads;
  std::set<Pointer> seen;
  for (Node node : nodes_of_type(graph, kCopyNode)) {
    CopyNode copy{};
    cuda::check(graph_api().copy_node(node, &copy), "read a graph");
    const Pointer from = copy.from.address();
    const Pointer to = copy.to.address();
    if (memory_type(from) == kDeviceMemory && memory_type(to) == kDeviceMemory) continue;
    const std::size_t bytes = copy.width_bytes;
    const bool is_constant = pinned.bytes_at(from) == bytes && constants.bytes_at(to) == bytes &&
                             seen.insert(from).second && seen.insert(to).second;
    if (!is_constant) throw NotCapturable(kNeedsHost);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    queue.upload(reinterpret_cast<const std::byte*>(from), {.bytes = bytes, .handle = to});
    queue.finish();
    uploads.push_back(node);
  }
  return uploads;
}

// In a graph, cuBLAS allocates a work space for each call and frees it again. Null if it does not.
std::shared_ptr<const void> reserve_driver_memory(Graph graph, Device& device) {
  std::size_t bytes = 0;
  for (Node node : nodes_of_type(graph, kAllocationNode)) {
    AllocationNode allocation{};
    cuda::check(graph_api().allocation_node(node, &allocation), "read a graph");
    bytes = std::max(bytes, allocation.bytes);
  }
  if (bytes == 0) return nullptr;
  const auto reservation =
      reserve_for_network(device.budget(Place::device), round_up(bytes, kDriverStepBytes));
  return {reservation.get(), [reservation, context = device.native().cuda,
                              index = device.description().index](const void*) {
            context->enter();
            graph_api().trim_memory(index);
          }};
}

std::shared_ptr<cuda::GraphTag> record(const std::shared_ptr<const cuda::ContextHold>& context,
                                       cuda::Stream stream, const std::function<void()>& run) {
  const std::scoped_lock lock(capture_mutex());
  const cuda::Driver& api = context->enter();
  cuda::check(api.begin_capture(stream, cuda::kCaptureRelaxed), "begin a graph");
  std::exception_ptr failure;
  try {
    run();
  } catch (...) {
    failure = std::current_exception();
  }
  Graph graph = nullptr;
  if (context->enter().end_capture(stream, &graph) != cuda::kSuccess) {
    throw NotCapturable(kNeedsHost);
  }
  auto owned = cuda::own(context, graph, api.destroy_graph);
  if (failure) std::rethrow_exception(failure);
  return owned;
}

}  // namespace

std::shared_lock<std::shared_mutex> hold_off_captures() {
  return std::shared_lock(capture_mutex());
}

NetworkGraph::NetworkGraph(Device& device, cuda::CudaQueue& queue, SessionMemory& session,
                           const std::function<void()>& run)
    : memory_(device) {
  const auto context = device.native().cuda;
  const auto diversion = session.divert_to(memory_);
  const auto graph = record(context, queue.stream(), run);
  if (!nodes_of_type(graph.get(), kHostNode).empty()) throw NotCapturable(kNeedsHost);
  std::vector<Node> uploads =
      upload_constants(graph.get(), queue, session.pinned(), memory_.constants);
  driver_memory_ = reserve_driver_memory(graph.get(), device);
  // CUDA removes no node from a graph that allocates, but it can leave one out.
  if (!driver_memory_) {
    for (Node node : uploads) remove_node(graph.get(), node);
    uploads.clear();
  }
  const cuda::Driver& api = queue.begin_work();
  cuda::Executable executable = nullptr;
  cuda::check(api.instantiate_graph(&executable, graph.get(), 0), "instantiate a graph");
  executable_ = cuda::own(context, executable, api.destroy_executable);
  for (Node node : uploads) {
    cuda::check(graph_api().set_enabled(executable, node, 0), "edit a graph");
  }
}

void NetworkGraph::launch(Queue& queue) const {
  auto& cuda_queue = static_cast<cuda::CudaQueue&>(queue);
  cuda_queue.extend_brief_spin(kSmallNetworkTime);
  cuda::check(cuda_queue.begin_work().launch_graph(executable_.get(), cuda_queue.stream()),
              "launch a network");
}

}  // namespace fovea::ort
