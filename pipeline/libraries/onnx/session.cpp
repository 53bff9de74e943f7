#include "pipeline/libraries/onnx/session.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>

#include "pipeline/libraries/onnx/load_network.hpp"

namespace fovea::ort {
namespace {

void log_message(void* /*context*/, int /*severity*/, const char* /*category*/, const char* /*id*/,
                 const char* /*location*/, const char* message) {
  spdlog::debug("ONNX Runtime: {}", message);
}

Handle<Env> make_environment(int threads) {
  const auto options = create<ThreadingOptions>(api().create_threading_options);
  check(api().set_global_intra_op_threads(options.get(), threads));
  check(api().set_global_inter_op_threads(options.get(), 1));
  check(api().set_global_spinning(options.get(), 0));
  auto env =
      create<Env>(api().create_env, log_message, nullptr, kLogWarnings, "fovea", options.get());
  check(api().disable_telemetry(env.get()));
  return env;
}

}  // namespace

std::shared_ptr<Env> environment(int threads) {
  static std::mutex mutex;
  static auto& kept = *new std::shared_ptr<Env>;
  static int kept_threads = 0;
  const std::scoped_lock lock(mutex);
  if (!kept || (threads > 0 && threads != kept_threads && kept.use_count() == 1)) {
    kept.reset();
    kept_threads = std::max(threads, 1);
    kept = make_environment(kept_threads);
  }
  return kept;
}

Handle<SessionOptions> make_session_options() {
  auto options = create<SessionOptions>(api().create_session_options);
  check(api().disable_per_session_threads(options.get()));
  check(api().add_session_config(options.get(), "session.load_model_format", "ONNX"));
  return options;
}

Handle<Session> open_session(Env& environment, const Network& network,
                             const SessionOptions& options) {
  const std::string_view model = model_bytes(network);
  return create<Session>(api().create_session, &environment, model.data(), model.size(), &options);
}

Handle<MemoryInfo> make_memory_info(const char* name, int device) {
  return create<MemoryInfo>(api().create_memory_info, name, kDeviceAllocator, device,
                            kDefaultMemory);
}

Handle<Value> wrap_tensor(const MemoryInfo& memory, const TensorSpec& tensor, void* data) {
  constexpr int kFloat32 = 1;
  constexpr int kUint8 = 2;
  constexpr int kFloat16 = 10;
  const int type = tensor.type == TensorType::float32   ? kFloat32
                   : tensor.type == TensorType::float16 ? kFloat16
                                                        : kUint8;
  return create<Value>(api().create_tensor, &memory, data, tensor.bytes(), tensor.shape.data(),
                       tensor.shape.size(), type);
}

}  // namespace fovea::ort
