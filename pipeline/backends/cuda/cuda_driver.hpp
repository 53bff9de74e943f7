// The part of the CUDA driver API that the back end uses. It is declared here, by its stable ABI,
// so that a build without the toolkit still runs on a GPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fovea::cuda {

using Status = int;
using Ordinal = int;
using Pointer = std::uint64_t;
using Context = struct ContextTag*;
using Stream = struct StreamTag*;
using Event = struct EventTag*;
using Module = struct ModuleTag*;
using Function = struct FunctionTag*;
using Graph = struct GraphTag*;
using Node = struct NodeTag*;
using Executable = struct ExecutableTag*;

constexpr Status kSuccess = 0;
constexpr Status kNoDevice = 100;
constexpr Status kNotReady = 600;
constexpr int kThreadsPerBlock = 1;
constexpr int kSharedBytesPerBlock = 8;
constexpr int kMultiprocessorCount = 16;
constexpr int kIntegrated = 18;
constexpr int kThreadsPerMultiprocessor = 39;
constexpr int kUnifiedAddressing = 41;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr int kCaptureRelaxed = 2;
constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventBlockingSync = 1;
constexpr unsigned kEventDisableTiming = 2;

// CUDA_KERNEL_NODE_PARAMS_v1.
struct KernelNode {
  Function function = nullptr;
  std::array<unsigned, 3> groups{};
  std::array<unsigned, 3> threads{};
  unsigned shared_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
};

struct Driver {
  Status (*init)(unsigned flags);
  Status (*version)(int* version);
  Status (*error_string)(Status status, const char** text);
  Status (*device_count)(int* count);
  Status (*device_name)(char* name, int length, Ordinal device);
  Status (*device_memory)(std::size_t* bytes, Ordinal device);
  Status (*device_pci_address)(char* address, int length, Ordinal device);
  Status (*device_attribute)(int* value, int attribute, Ordinal device);
  Status (*retain_primary_context)(Context* context, Ordinal device);
  Status (*release_primary_context)(Ordinal device);
  Status (*set_context)(Context context);
  Status (*memory_info)(std::size_t* free_bytes, std::size_t* total_bytes);
  Status (*allocate)(Pointer* pointer, std::size_t bytes);
  Status (*free)(Pointer pointer);
  Status (*allocate_pinned)(void** pointer, std::size_t bytes, unsigned flags);
  Status (*free_pinned)(void* pointer);
  Status (*upload)(Pointer to, const void* from, std::size_t bytes, Stream stream);
  Status (*download)(void* to, Pointer from, std::size_t bytes, Stream stream);
  Status (*copy)(Pointer to, Pointer from, std::size_t bytes, Stream stream);
  Status (*fill)(Pointer to, unsigned char value, std::size_t bytes, Stream stream);
  Status (*priority_range)(int* lowest, int* highest);
  Status (*create_stream)(Stream* stream, unsigned flags, int priority);
  Status (*destroy_stream)(Stream stream);
  Status (*create_event)(Event* event, unsigned flags);
  Status (*destroy_event)(Event event);
  Status (*record_event)(Event event, Stream stream);
  Status (*query_event)(Event event);
  Status (*wait_for_event)(Event event);
  Status (*stream_wait_for_event)(Stream stream, Event event, unsigned flags);
  Status (*load_module)(Module* module, const void* image);
  Status (*unload_module)(Module module);
  Status (*module_function)(Function* function, Module module, const char* name);
  Status (*launch)(Function function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                   unsigned threads_x, unsigned threads_y, unsigned threads_z,
                   unsigned shared_bytes, Stream stream, void** arguments, void** extra);
  Status (*begin_capture)(Stream stream, int mode);
  Status (*end_capture)(Stream stream, Graph* graph);
  Status (*is_capturing)(Stream stream, int* capturing);
  Status (*create_graph)(Graph* graph, unsigned flags);
  Status (*add_node)(Node* node, Graph graph, const Node* after, std::size_t after_count,
                     const KernelNode* kernel);
  Status (*change_node)(Executable executable, Node node, const KernelNode* kernel);
  Status (*upload_graph)(Executable executable, Stream stream);
  Status (*destroy_graph)(Graph graph);
  Status (*instantiate_graph)(Executable* executable, Graph graph, std::uint64_t flags);
  Status (*destroy_executable)(Executable executable);
  Status (*launch_graph)(Executable executable, Stream stream);
};

// Loads and starts the driver on first use. Throws Error with the reason and the fix.
const Driver& driver();

// Throws Error unless `status` is success. `action` completes "CUDA could not ...".
void check(Status status, const char* action);

int attribute(Ordinal device, int which);

}  // namespace fovea::cuda
