// What the sessions of every provider have in common.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/onnx/network.hpp"
#include "pipeline/libraries/onnx/ort_api.hpp"

namespace fovea::ort {

// ONNX Runtime's one environment in a process, which lasts as long as the process. All sessions
// share its threads. A run may use at least `threads` from now on, with the calling one among them.
std::shared_ptr<Env> environment(int threads);

// They use the environment's threads.
Handle<SessionOptions> make_session_options();

// `network` is from load_network().
Handle<Session> open_session(Env& environment, const Network& network,
                             const SessionOptions& options);
Handle<Session> open_session(Env& environment, std::string_view model,
                             const SessionOptions& options);

// For all sessions that are opened later with "session.use_env_allocators". It is never destroyed.
void register_allocator(Env& environment, Allocator& allocator);

// `name` is "Cpu" or "Cuda".
Handle<MemoryInfo> make_memory_info(const char* name, int device = 0);

// A tensor whose elements are at `data`, which stays the caller's.
Handle<Value> wrap_tensor(const MemoryInfo& memory, const TensorSpec& tensor, void* data);

}  // namespace fovea::ort
