// The part of ONNX Runtime's C API that is used, declared by its stable ABI and loaded at run time.
// The library hands out one table of functions, to which later versions only append.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace fovea::ort {

struct Status;  // Null for success.
struct Env;
struct ThreadingOptions;
struct SessionOptions;
struct Session;
struct RunOptions;
struct IoBinding;
struct MemoryInfo;
struct Value;
struct TypeInfo;
struct TensorInfo;
struct Metadata;
struct CudaOptions;

constexpr std::uint32_t kApiVersion = 16;  // That of 1.16, the oldest release that will do.
constexpr int kDeviceAllocator = 0;        // As opposed to an arena.
constexpr int kDefaultMemory = 0;
constexpr int kLogWarnings = 2;

struct Allocator {
  std::uint32_t version = kApiVersion;  // It says which members there are.
  void* (*allocate)(Allocator* self, std::size_t bytes) = nullptr;
  void (*free)(Allocator* self, void* block) = nullptr;
  const MemoryInfo* (*info)(const Allocator* self) = nullptr;
};

using LogFunction = void (*)(void* context, int severity, const char* category, const char* id,
                             const char* location, const char* message);
using ThreadFunction = void (*)(void* argument);
using StartThread = const void* (*)(void* context, ThreadFunction function, void* argument);
using JoinThread = void (*)(const void* thread);

// One of the table's functions, which takes the type of the member that it initialises.
struct TableEntry {
  void* address;

  template <typename Function>
  operator Function*() const {  // NOLINT(google-explicit-constructor)
    return reinterpret_cast<Function*>(address);
  }
};

// The numbers are positions in struct OrtApi of onnxruntime_c_api.h.
struct Api {
  void* const* table;
  std::string version;  // Such as "1.26.0".

  TableEntry at(int position) const { return {table[position]}; }

  const char* (*error_message)(const Status*) = at(2);
  Status* (*available_providers)(char*** names, int* count) = at(125);
  Status* (*release_available_providers)(char** names, int count) = at(126);
  Status* (*default_allocator)(Allocator**) = at(78);

  Status* (*create_threading_options)(ThreadingOptions**) = at(121);
  Status* (*set_global_intra_op_threads)(ThreadingOptions*, int count) = at(147);
  Status* (*set_global_inter_op_threads)(ThreadingOptions*, int count) = at(148);
  Status* (*set_global_spinning)(ThreadingOptions*, int allowed) = at(149);
  Status* (*set_global_start_thread)(ThreadingOptions*, StartThread) = at(199);
  Status* (*set_global_join_thread)(ThreadingOptions*, JoinThread) = at(201);
  Status* (*create_env)(LogFunction, void* context, int severity, const char* id,
                        const ThreadingOptions*, Env**) = at(151);
  Status* (*disable_telemetry)(const Env*) = at(6);
  Status* (*register_allocator)(Env*, Allocator*) = at(176);

  Status* (*create_session_options)(SessionOptions**) = at(10);
  Status* (*disable_memory_pattern)(SessionOptions*) = at(17);
  Status* (*disable_cpu_arena)(SessionOptions*) = at(19);
  Status* (*set_optimization_level)(SessionOptions*, int level) = at(23);
  Status* (*disable_per_session_threads)(SessionOptions*) = at(120);
  Status* (*fix_dimension)(SessionOptions*, const char* name, std::int64_t size) = at(124);
  Status* (*add_session_config)(SessionOptions*, const char* key, const char* value) = at(130);

  Status* (*create_cuda_options)(CudaOptions**) = at(205);
  Status* (*update_cuda_options)(CudaOptions*, const char* const* keys, const char* const* values,
                                 std::size_t count) = at(206);
  Status* (*set_cuda_option_pointer)(CudaOptions*, const char* key, void* value) = at(263);
  Status* (*append_cuda_provider)(SessionOptions*, const CudaOptions*) = at(204);

  Status* (*create_session)(const Env*, const void* model, std::size_t bytes, const SessionOptions*,
                            Session**) = at(8);
  Status* (*input_count)(const Session*, std::size_t*) = at(30);
  Status* (*output_count)(const Session*, std::size_t*) = at(31);
  Status* (*input_type)(const Session*, std::size_t index, TypeInfo**) = at(33);
  Status* (*output_type)(const Session*, std::size_t index, TypeInfo**) = at(34);
  Status* (*input_name)(const Session*, std::size_t index, Allocator*, char**) = at(36);
  Status* (*output_name)(const Session*, std::size_t index, Allocator*, char**) = at(37);
  Status* (*metadata)(const Session*, Metadata**) = at(111);
  Status* (*metadata_keys)(const Metadata*, Allocator*, char*** keys, std::int64_t*) = at(123);
  Status* (*metadata_value)(const Metadata*, Allocator*, const char* key, char**) = at(116);

  Status* (*create_memory_info)(const char* name, int allocator_type, int device, int memory_type,
                                MemoryInfo**) = at(68);
  Status* (*create_tensor)(const MemoryInfo*, void* data, std::size_t bytes,
                           const std::int64_t* shape, std::size_t rank, int type, Value**) = at(49);
  Status* (*tensor_data)(Value*, void** elements) = at(51);
  Status* (*value_type)(const Value*, TypeInfo**) = at(66);
  Status* (*tensor_info)(const TypeInfo*, const TensorInfo**) = at(55);  // Null for other types.
  Status* (*element_type)(const TensorInfo*, int*) = at(60);
  Status* (*rank)(const TensorInfo*, std::size_t*) = at(61);
  Status* (*dimensions)(const TensorInfo*, std::int64_t* sizes, std::size_t rank) = at(62);
  Status* (*dimension_names)(const TensorInfo*, const char** names, std::size_t rank) = at(63);

  Status* (*create_run_options)(RunOptions**) = at(39);
  Status* (*add_run_config)(RunOptions*, const char* key, const char* value) = at(165);
  Status* (*terminate_runs)(RunOptions*) = at(46);
  Status* (*create_binding)(Session*, IoBinding**) = at(134);
  Status* (*bind_input)(IoBinding*, const char* name, const Value*) = at(136);
  Status* (*bind_output)(IoBinding*, const char* name, const Value*) = at(137);
  Status* (*run_with_binding)(Session*, const RunOptions*, const IoBinding*) = at(133);
  Status* (*run)(Session*, const RunOptions*, const char* const* input_names,
                 const Value* const* inputs, std::size_t input_count,
                 const char* const* output_names, std::size_t output_count,
                 Value** outputs) = at(9);
};

// Loads the library on first use. Throws Error, which says what to install, if that fails; the next
// call then tries again.
const Api& api();

// These two throw as api() does.
std::filesystem::path library_path();
// Such as "CUDAExecutionProvider": those that the library was built with, and that are installed.
std::vector<std::string> available_providers();

// Throws Error with the status's message, less the library's source locations, and releases it.
void check(Status* status);

struct Release {
  void operator()(Env* object) const { release(92, object); }
  void operator()(Status* object) const { release(93, object); }
  void operator()(MemoryInfo* object) const { release(94, object); }
  void operator()(Session* object) const { release(95, object); }
  void operator()(Value* object) const { release(96, object); }
  void operator()(RunOptions* object) const { release(97, object); }
  void operator()(TypeInfo* object) const { release(98, object); }
  void operator()(SessionOptions* object) const { release(100, object); }
  void operator()(Metadata* object) const { release(118, object); }
  void operator()(ThreadingOptions* object) const { release(122, object); }
  void operator()(IoBinding* object) const { release(135, object); }
  void operator()(CudaOptions* object) const { release(208, object); }

 private:
  static void release(int position, void* object);
};

template <typename T>
using Handle = std::unique_ptr<T, Release>;

// Calls a function whose last parameter receives a new object, as in
// create<IoBinding>(api().create_binding, session).
template <typename T, typename Function, typename... Arguments>
Handle<T> create(Function* function, Arguments... arguments) {
  T* object = nullptr;
  check(function(arguments..., &object));
  return Handle<T>(object);
}

}  // namespace fovea::ort
