#include "pipeline/libraries/onnx/session.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cstddef>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "pipeline/libraries/onnx/host_arena.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"

namespace fovea::ort {
namespace {

// How an operator rounds depends on the parts that its work is split into, and those on the size of
// the pool. So the pool always has this size, and only as many of its threads are started as the
// limit allows. A run does every part itself that no thread has taken, as when all are busy.
constexpr int kPoolSize = 16;

class PoolThreads {
 public:
  static PoolThreads& instance() {
    static PoolThreads& threads = *new PoolThreads;  // Its threads outlive main().
    return threads;
  }

  static const void* add(void* /*context*/, ThreadFunction function, void* argument) {
    PoolThreads& self = instance();
    const std::scoped_lock lock(self.mutex_);
    self.loops_.push_back({function, argument});
    return &self;
  }

  // Some releases end their pool as the process exits. Its threads wait for each other then.
  static void join_all(const void* /*thread*/) {
    instance().start(kPoolSize);
    for (std::thread& thread : instance().threads_) {
      if (thread.joinable()) thread.join();
    }
  }

  void start(int count) {
    const std::scoped_lock lock(mutex_);
    while (std::ssize(threads_) < count && threads_.size() < loops_.size()) {
      const Loop& loop = loops_[threads_.size()];
      threads_.emplace_back(loop.function, loop.argument);
      pthread_setname_np(threads_.back().native_handle(), "fovea-onnx");
    }
  }

 private:
  struct Loop {
    ThreadFunction function;
    void* argument;
  };

  std::mutex mutex_;
  std::vector<Loop> loops_;
  std::vector<std::thread> threads_;  // For the first of the loops.
};

// A session that is being opened reads the environment's allocators without a lock.
std::shared_mutex& allocators_mutex() {
  static std::shared_mutex mutex;
  return mutex;
}

void log_message(void* /*context*/, int /*severity*/, const char* /*category*/, const char* /*id*/,
                 const char* /*location*/, const char* message) {
  spdlog::debug("ONNX Runtime: {}", message);
}

Handle<Env> make_environment() {
  const auto options = create<ThreadingOptions>(api().create_threading_options);
  check(api().set_global_intra_op_threads(options.get(), kPoolSize));
  check(api().set_global_inter_op_threads(options.get(), 1));
  check(api().set_global_spinning(options.get(), 0));
  check(api().set_global_start_thread(options.get(), PoolThreads::add));
  check(api().set_global_join_thread(options.get(), PoolThreads::join_all));
  auto env =
      create<Env>(api().create_env, log_message, nullptr, kLogWarnings, "fovea", options.get());
  check(api().disable_telemetry(env.get()));
  register_allocator(*env, *HostArena::allocator());
  return env;
}

}  // namespace

std::shared_ptr<Env> environment(int threads) {
  static const auto& env = *new std::shared_ptr<Env>(make_environment());
  PoolThreads::instance().start(threads - 1);
  return env;
}

Handle<SessionOptions> make_session_options() {
  auto options = create<SessionOptions>(api().create_session_options);
  check(api().disable_per_session_threads(options.get()));
  check(api().add_session_config(options.get(), "session.load_model_format", "ONNX"));
  return options;
}

Handle<Session> open_session(Env& environment, const Network& network,
                             const SessionOptions& options) {
  return open_session(environment, model_bytes(network), options);
}

Handle<Session> open_session(Env& environment, std::string_view model,
                             const SessionOptions& options) {
  const std::shared_lock lock(allocators_mutex());
  return create<Session>(api().create_session, &environment, model.data(), model.size(), &options);
}

void register_allocator(Env& environment, Allocator& allocator) {
  const std::scoped_lock lock(allocators_mutex());
  check(api().register_allocator(&environment, &allocator));
}

Handle<MemoryInfo> make_memory_info(const char* name, int device) {
  return create<MemoryInfo>(api().create_memory_info, name, kDeviceAllocator, device,
                            kDefaultMemory);
}

Handle<Value> wrap_tensor(const MemoryInfo& memory, const TensorSpec& tensor, void* data) {
  // By TensorType, the numbers in onnx.proto.
  constexpr std::array kElementTypes{1, 10, 2, 9, 6, 7, 0};
  const int type = kElementTypes.at(static_cast<std::size_t>(tensor.type));
  return create<Value>(api().create_tensor, &memory, data, tensor.bytes(), tensor.shape.data(),
                       tensor.shape.size(), type);
}

}  // namespace fovea::ort
